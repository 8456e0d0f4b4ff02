package tlsutil_test

import (
	"crypto/tls"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/client/pkg/v3/transport"

	"github.com/etcdpreflight/etcdpreflight/tlsutil"
)

// The API server calls TLSInfo.ClientConfig, and uses no config when all three flags are empty.
func TestClientConfigIsTheAPIServers(t *testing.T) {
	w, dir := newWorld(t), t.TempDir()
	write := func(name string, data []byte) string {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
		return filepath.Join(dir, name)
	}
	gone := filepath.Join(dir, "gone")
	empty := write("empty", nil)
	cert := write("crt", w.client.cert)
	key := write("key", w.client.key)
	cas := []string{
		"",
		gone,
		empty,
		write("ca", w.client.ca),
		write("text", slices.Concat([]byte("x\n"), w.client.ca)),
		write("mixed", slices.Concat(w.client.ca, w.client.key)),
	}
	type shape struct {
		Failed, HasRoots, SkipVerify bool
		Min, Max                     uint16
		Static                       int
		Sent                         [][]byte
	}
	describe := func(config *tls.Config, err error) shape {
		if err != nil {
			return shape{Failed: true}
		}
		s := shape{
			HasRoots:   config.RootCAs != nil,
			SkipVerify: config.InsecureSkipVerify,
			Min:        config.MinVersion,
			Max:        config.MaxVersion,
			Static:     len(config.Certificates),
		}
		if config.GetClientCertificate != nil {
			pair, err := config.GetClientCertificate(&tls.CertificateRequestInfo{
				AcceptableCAs: [][]byte{{1}},
			})
			require.NoError(t, err)
			s.Sent = pair.Certificate
		}
		return s
	}
	for _, ca := range cas {
		for _, certFile := range []string{"", gone, empty, cert, key} {
			for _, keyFile := range []string{"", gone, key, write("other", w.server.key)} {
				name := strings.ReplaceAll(ca+" | "+certFile+" | "+keyFile, dir, "")
				ours, err := tlsutil.ClientConfig(tlsutil.Files{
					CA:   ca,
					Cert: certFile,
					Key:  keyFile,
				})
				if ca+certFile+keyFile == "" {
					assert.Nil(t, ours)
					continue
				}
				theirs, theirErr := transport.TLSInfo{
					TrustedCAFile: ca,
					CertFile:      certFile,
					KeyFile:       keyFile,
				}.ClientConfig()
				assert.Empty(t, cmp.Diff(describe(theirs, theirErr), describe(ours, err)), name)
				if err == nil && theirErr == nil {
					assert.True(t, ours.RootCAs.Equal(theirs.RootCAs), name)
				}
			}
		}
	}

	ours, err := tlsutil.ClientConfig(tlsutil.Files{Cert: cert, Key: key})
	require.NoError(t, err)
	theirs, err := transport.TLSInfo{CertFile: cert, KeyFile: key}.ClientConfig()
	require.NoError(t, err)
	before := describe(ours, nil)
	write("crt", w.server.cert)
	write("key", w.server.key)
	assert.NotEqual(t, before.Sent, describe(ours, nil).Sent, "the pair is read again")
	assert.Equal(t, describe(theirs, nil), describe(ours, nil))
}
