package tlsutil_test

import (
	"bytes"
	"encoding/base64"
	"encoding/pem"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/checktest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/tlsutil"
)

func TestCheckNamesWhatAFileHolds(t *testing.T) {
	w := newWorld(t)
	good := w.client
	block, _ := pem.Decode(good.ca)
	tests := []struct {
		name    string
		side    side
		want    diag.Code
		mention string
	}{
		{
			name:    "DER",
			side:    side{ca: block.Bytes},
			want:    diag.TLSFileInvalid,
			mention: "DER",
		},
		{
			name:    "BOM",
			side:    side{ca: append([]byte("\ufeff"), good.ca...)},
			want:    diag.TLSFileInvalid,
			mention: "byte order mark",
		},
		{
			name:    "base64",
			side:    side{ca: []byte(base64.StdEncoding.EncodeToString(good.ca))},
			want:    diag.TLSFileInvalid,
			mention: "base64",
		},
		{
			name:    "cut short",
			side:    side{ca: good.ca[:200]},
			want:    diag.TLSFileInvalid,
			mention: "cut short",
		},
		{
			name:    "a key in the CA file",
			side:    side{ca: slices.Concat(good.ca, good.key)},
			want:    diag.TLSFileInvalid,
			mention: "private key",
		},
		{
			name:    "swapped",
			side:    side{cert: good.key, key: good.cert},
			want:    diag.TLSFileInvalid,
			mention: "swapped",
		},
		{
			name: "encrypted",
			side: side{
				cert: good.cert,
				key:  bytes.ReplaceAll(good.key, []byte("PRIVATE"), []byte("ENCRYPTED PRIVATE")),
			},
			want:    diag.TLSFileInvalid,
			mention: "encrypted",
		},
		{
			name:    "another key",
			side:    side{cert: good.cert, key: w.server.key},
			want:    diag.TLSKeyMismatch,
			mention: "is not the key of",
		},
		{
			name: "CRLF",
			side: side{ca: bytes.ReplaceAll(good.ca, []byte("\n"), []byte("\r\n"))},
		},
		{
			name: "certificate and key in one file",
			side: side{
				cert: slices.Concat(good.key, good.cert),
				key:  slices.Concat(good.cert, good.key),
			},
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			found := tlsutil.Inspect("x", tt.side.files("")).Check()
			if tt.want == "" {
				assert.Empty(t, found)
				return
			}
			require.NotEmpty(t, found)
			assert.Equal(t, tt.want, found[0].Code)
			assert.Contains(t, found[0].Summary, tt.mention)
		})
	}
	missing := tlsutil.Inspect("x", tlsutil.Files{CA: filepath.Join(t.TempDir(), "gone")}).Check()
	require.Len(t, missing, 1)
	assert.Equal(t, diag.TLSFileUnreadable, missing[0].Code)
}

func FuzzInspect(f *testing.F) {
	ca := checktest.NewCA(f, "ca")
	leaf := ca.Issue(f, checktest.Spec{})
	f.Add(ca.Cert, leaf.Cert, leaf.Key)
	f.Add([]byte{0x30, 0x82}, leaf.Key, ca.Key)
	f.Fuzz(func(t *testing.T, ca, cert, key []byte) {
		files := side{ca, cert, key}.files("")
		party := tlsutil.Inspect("x", files)
		halfAPair := (cert == nil) != (key == nil)
		if _, err := tlsutil.ClientConfig(files); err != nil && !halfAPair {
			require.NotEmpty(t, party.Check(), "a refusal needs an explanation: %v", err)
		}
		tlsutil.Link{URL: "https://a:1", Client: party, Server: &party}.Explain()
	})
}
