package address

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var examples = map[string]string{
	"https://Etcd.Test:2379/path": "https://etcd.test:2379",
	"https://u:p@a:1":             "https://a:1",
	"a:1":                         "a:1",
	"https://[2001:DB8:0::1]:1":   "https://[2001:db8::1]:1",
	"https://[127.0.0.1]:1":       "https://127.0.0.1:1",
	"unixs:///run/a.sock":         "unixs:///run/a.sock",
	"https://a":                   "no port",
	"https://2001:db8::1:2379":    "brackets",
	"tcp://a:1":                   "scheme",
	"https://a :1":                "white space",
	"a:99999":                     "not a port",
	"":                            "empty",
	"https://a:1;b:1":             "semicolons",
	"'a:1'":                       "quotes",
}

func TestParse(t *testing.T) {
	for raw, want := range examples {
		if a, err := Parse(raw); err != nil {
			assert.Contains(t, err.Error(), want, raw)
		} else {
			assert.Equal(t, want, a.String())
		}
	}
}

func FuzzParse(f *testing.F) {
	for raw := range examples {
		f.Add(raw)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		if a, err := Parse(raw); err == nil {
			require.True(t, a.Socket() || a.Port != "")
			require.True(t, Hosts{}.Among(a, []string{raw}))
		}
	})
}
