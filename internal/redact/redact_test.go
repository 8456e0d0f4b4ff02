package redact

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"mvdan.cc/sh/v3/shell"
)

func TestLine(t *testing.T) {
	for text, want := range map[string]string{
		"https://a:2379,https://u:p@b:2379":          "https://a:2379,https://REDACTED@b:2379",
		"https://u:p@a:2379,https://u:p@b:2379":      "https://REDACTED@a:2379,https://REDACTED@b:2379",
		"http://u:p@ss@proxy:3128":                   "http://REDACTED@proxy:3128",
		"http://u:p/w,d@proxy:3128":                  "http://REDACTED@proxy:3128",
		"HTTPS_PROXY=u:p@proxy:3128":                 "HTTPS_PROXY=REDACTED@proxy:3128",
		`password="p" x`:                             `password="REDACTED" x`,
		`password = p`:                               `password = REDACTED`,
		`{"initial-cluster-token":"t","name":"a"}`:   `{"initial-cluster-token":"REDACTED","name":"a"}`,
		`CORP\u:p;w@proxy:3128`:                      "REDACTED@proxy:3128",
		"via http://u:p w@proxy:3128":                "via http://REDACTED@proxy:3128",
		"http://a:2379 as root@host":                 "http://a:2379 as root@host",
		"{Username:root Password:p Auth:1}":          "{Username:root Password:REDACTED Auth:1}",
		`password='p w' x`:                           `password='REDACTED' x`,
		`{\"password\":\"p w\"}`:                     `{\"password\":\"REDACTED\"}`,
		"-e AWS_SECRET_ACCESS_KEY=k":                 "-e AWS_SECRET_ACCESS_KEY=REDACTED",
		"invalid auth token: expired":                "invalid auth token: expired",
		"Authorization: Bearer abc":                  "Authorization: Bearer REDACTED",
		"-----BEGIN EC PRIVATE KEY-----\nabc":        "REDACTED",
		"--token-auth-file=/etc/tokens root@host:~#": "--token-auth-file=/etc/tokens root@host:~#",
		"a\x1b[2J\u202eé":                            `a\x1b[2J\u202eé`,
	} {
		assert.Equal(t, want, Line(text))
		assert.Equal(t, want, Line(want), "a second pass changes nothing")
	}
}

func FuzzCommand(f *testing.F) {
	f.Add("--name=a b", "$(reboot)'\n")
	f.Fuzz(func(t *testing.T, first, second string) {
		if strings.Contains(first+second, "\x00") {
			return
		}
		words, err := shell.Fields(Command("x", first, second), nil)
		require.NoError(t, err)
		require.Equal(t, []string{"x", first, second}, words)
	})
}
