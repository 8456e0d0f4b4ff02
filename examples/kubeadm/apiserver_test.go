package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	"k8s.io/apiserver/pkg/storage/storagebackend/factory"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/checktest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/etcdtest"
)

type transport = storagebackend.TransportConfig

// healthy runs the API server's own health check.
// A bad set-up costs its whole dial timeout of 20 s.
func healthy(ctx context.Context, config transport) bool {
	prober, err := factory.CreateProber(storagebackend.Config{
		Type:      "etcd3",
		Prefix:    "/registry",
		Transport: config,
	})
	if err != nil {
		return false
	}
	defer prober.Close()
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	return prober.Probe(ctx) == nil
}

func TestSameAsTheAPIServersClient(t *testing.T) {
	write := func(t *testing.T, parts ...[]byte) string {
		t.Helper()
		name := filepath.Join(t.TempDir(), "file")
		require.NoError(t, os.WriteFile(name, slices.Concat(parts...), 0o600))
		return name
	}
	read := func(t *testing.T, name string) []byte {
		t.Helper()
		data, err := os.ReadFile(name)
		require.NoError(t, err)
		return data
	}
	type change func(*testing.T, *etcdtest.Cluster, *transport)
	client := func(fault etcdtest.CertFault) change {
		return func(t *testing.T, c *etcdtest.Cluster, _ *transport) {
			require.NoError(t, c.BreakCert(fault))
		}
	}
	server := func(fault etcdtest.CertFault) change {
		return func(t *testing.T, c *etcdtest.Cluster, _ *transport) {
			require.NoError(t, c.Members[0].BreakCert(fault))
		}
	}
	url := func(from, to string) change {
		return func(_ *testing.T, _ *etcdtest.Cluster, tc *transport) {
			tc.ServerList[0] = strings.Replace(tc.ServerList[0], from, to, 1)
		}
	}
	tests := []struct {
		name   string
		plain  bool
		change change
		works  bool
	}{
		{
			name:   "all three files",
			change: url("", ""),
			works:  true,
		},
		{
			name:   "plaintext",
			plain:  true,
			change: url("", ""),
			works:  true,
		},
		{
			name:   "no scheme, with files",
			change: url("https://", ""),
			works:  true,
		},
		{
			name:   "no scheme, no files",
			plain:  true,
			change: url("http://", ""),
			works:  true,
		},
		{
			name:   "localhost",
			change: url("127.0.0.1", "localhost"),
			works:  true,
		},
		{
			name:   "http against TLS",
			change: url("https", "http"),
		},
		{
			name:   "https against plaintext",
			plain:  true,
			change: url("http", "https"),
		},
		{
			name: "a trailing slash",
			change: func(_ *testing.T, _ *etcdtest.Cluster, tc *transport) {
				tc.ServerList[0] += "/"
			},
			works: true,
		},
		{
			name: "http first, then https",
			change: func(_ *testing.T, _ *etcdtest.Cluster, tc *transport) {
				tc.ServerList = []string{"http://127.0.0.1:1", tc.ServerList[0]}
			},
		},
		{
			name:  "a dead endpoint first",
			works: true,
			change: func(_ *testing.T, _ *etcdtest.Cluster, tc *transport) {
				tc.ServerList = []string{"https://127.0.0.1:1", tc.ServerList[0]}
			},
		},
		{
			name: "no CA",
			change: func(_ *testing.T, _ *etcdtest.Cluster, tc *transport) {
				tc.TrustedCAFile = ""
			},
		},
		{
			name: "no pair",
			change: func(_ *testing.T, _ *etcdtest.Cluster, tc *transport) {
				tc.CertFile, tc.KeyFile = "", ""
			},
		},
		{
			name:   "no key",
			change: func(_ *testing.T, _ *etcdtest.Cluster, tc *transport) { tc.KeyFile = "" },
		},
		{
			name: "swapped pair",
			change: func(_ *testing.T, _ *etcdtest.Cluster, tc *transport) {
				tc.CertFile, tc.KeyFile = tc.KeyFile, tc.CertFile
			},
		},
		{
			name: "empty CA file",
			change: func(t *testing.T, _ *etcdtest.Cluster, tc *transport) {
				tc.TrustedCAFile = write(t)
			},
		},
		{
			name:  "empty CA file with plaintext",
			plain: true,
			works: true,
			change: func(t *testing.T, _ *etcdtest.Cluster, tc *transport) {
				tc.TrustedCAFile = write(t)
			},
		},
		{
			name:  "missing CA file with plaintext",
			plain: true,
			change: func(t *testing.T, _ *etcdtest.Cluster, tc *transport) {
				tc.TrustedCAFile = write(t) + ".gone"
			},
		},
		{
			name: "a key in the CA file",
			change: func(t *testing.T, c *etcdtest.Cluster, tc *transport) {
				tc.TrustedCAFile = write(t, read(t, c.CAFile), read(t, c.KeyFile))
			},
		},
		{
			name:  "text and a second CA in the CA file",
			works: true,
			change: func(t *testing.T, c *etcdtest.Cluster, tc *transport) {
				second := checktest.NewCA(t, "etcd-ca")
				tc.TrustedCAFile = write(t, []byte("subject=x\n"), second.Cert, read(t, c.CAFile))
			},
		},
		{
			name:   "client expired",
			change: client(etcdtest.Expired),
		},
		{
			name:   "client usage",
			change: client(etcdtest.WrongUsage),
		},
		{
			name:   "client CA",
			change: client(etcdtest.WrongCA),
		},
		{
			name:   "client name",
			change: client(etcdtest.WrongName),
			works:  true,
		},
		{
			name:   "server expired",
			change: server(etcdtest.Expired),
		},
		{
			name:   "server usage",
			change: server(etcdtest.WrongUsage),
		},
		{
			name:   "server CA",
			change: server(etcdtest.WrongCA),
		},
		{
			name:   "server name",
			change: server(etcdtest.WrongName),
		},
	}
	// The cases mostly wait, so they all run at once whatever -parallel says.
	var all sync.WaitGroup
	for _, tt := range tests {
		all.Go(func() {
			t.Run(tt.name, func(t *testing.T) {
				c := etcdtest.New(t, etcdtest.Options{TLS: !tt.plain})
				tc := transport{
					ServerList:    c.Endpoints(),
					TrustedCAFile: c.CAFile,
					CertFile:      c.CertFile,
					KeyFile:       c.KeyFile,
				}
				tt.change(t, c, &tc)
				cfg := &configparse.Config{APIServer: configparse.NewAPIServer(
					"--etcd-servers="+strings.Join(tc.ServerList, ","),
					"--etcd-cafile="+tc.TrustedCAFile,
					"--etcd-certfile="+tc.CertFile,
					"--etcd-keyfile="+tc.KeyFile,
				)}
				opts := etcdcheck.Options{Timeout: 30 * time.Second}
				report, err := etcdcheck.Run(t.Context(), cfg, opts)
				require.NoError(t, err)

				assert.Equal(t, tt.works, healthy(t.Context(), tc), "the API server's client")
				want := etcdcheck.Unusable
				if tt.works {
					want = etcdcheck.Usable
				}
				assert.Equal(t, want, report.Verdict, report)
			})
		})
	}
	all.Wait()
}
