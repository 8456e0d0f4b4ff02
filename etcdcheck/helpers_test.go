package etcdcheck_test

import (
	"context"
	"maps"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/checktest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/etcdtest"
	"github.com/etcdpreflight/etcdpreflight/internal/task"
	"github.com/etcdpreflight/etcdpreflight/tlsutil"
)

// patient keeps a busy test machine from looking like a slow or silent cluster.
var patient = etcdcheck.Options{
	Timeout:    30 * time.Second,
	Thresholds: etcdcheck.Thresholds{Read: time.Minute, Connect: time.Minute, ClockSkew: time.Minute},
}

var offline = etcdcheck.Options{Offline: true}

type files map[string]string

func (f files) with(more files) files {
	out := maps.Clone(f)
	maps.Copy(out, more)
	return out
}

// replace changes text in one file.
func (f files) replace(t *testing.T, path, from, to string) files {
	t.Helper()
	require.Contains(t, f[path], from)
	return f.with(files{path: strings.ReplaceAll(f[path], from, to)})
}

func (f files) tree(t *testing.T) string {
	t.Helper()
	root := t.TempDir()
	for path, text := range f {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, path)), 0o750))
		require.NoError(t, os.WriteFile(filepath.Join(root, path), []byte(text), 0o600))
	}
	return root
}

func discover(t *testing.T, root string) *configparse.Config {
	t.Helper()
	cfg, err := configparse.Discover(root)
	require.NoError(t, err)
	return cfg
}

func run(t *testing.T, cfg *configparse.Config, opts etcdcheck.Options) *etcdcheck.Report {
	t.Helper()
	report, err := etcdcheck.Run(t.Context(), cfg, opts)
	require.NoError(t, err)
	return report
}

func gather(t *testing.T, cfg *configparse.Config, opts etcdcheck.Options) *etcdcheck.Observation {
	t.Helper()
	observation, err := etcdcheck.Gather(t.Context(), cfg, opts)
	require.NoError(t, err)
	return observation
}

// findsOnly wants one fault to lead and no other beside it or, with no code, no fault at all.
func findsOnly(t *testing.T, cfg *configparse.Config, opts etcdcheck.Options, code diag.Code) *etcdcheck.Report {
	t.Helper()
	if code == "" {
		return checktest.Finds(t, cfg, opts)
	}
	report := checktest.Finds(t, cfg, opts, code)
	require.NotEmpty(t, report.Findings, report)
	require.Equal(t, code, report.Findings[0].Code, report)
	return report
}

// firstLine returns the first file and line in a finding's evidence.
func firstLine(f diag.Finding) diag.Source {
	for _, at := range f.Evidence {
		if at.File != "" {
			return diag.Source{File: at.File, Line: at.Line}
		}
	}
	return diag.Source{}
}

func apiServer(flags ...string) *configparse.Config {
	return &configparse.Config{APIServer: configparse.NewAPIServer(flags...)}
}

func admin(t *testing.T, c *etcdtest.Cluster) *clientv3.Client {
	t.Helper()
	config, err := tlsutil.ClientConfig(tlsutil.Files{CA: c.CAFile, Cert: c.CertFile, Key: c.KeyFile})
	require.NoError(t, err)
	client, err := clientv3.New(clientv3.Config{Endpoints: c.Endpoints()[:1], TLS: config, Logger: zap.NewNop()})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, client.Close()) })
	return client
}

// serve runs handle on each connection to a loopback port until the test ends, and returns the address.
func serve(t *testing.T, address string, handle func(context.Context, net.Conn)) string {
	t.Helper()
	listener, err := (&net.ListenConfig{}).Listen(t.Context(), "tcp", address)
	require.NoError(t, err)
	var handlers task.Group
	handlers.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			handlers.Go(func() {
				defer conn.Close()
				defer context.AfterFunc(t.Context(), func() { _ = conn.Close() })()
				handle(t.Context(), conn)
			})
		}
	})
	t.Cleanup(func() {
		assert.NoError(t, listener.Close())
		handlers.Wait()
	})
	return listener.Addr().String()
}

const anyPort = "127.0.0.1:0"

func silence(ctx context.Context, _ net.Conn) { <-ctx.Done() }

// forwardTo is a TCP load balancer that holds each chunk from the server for a while.
func forwardTo(url string, delay time.Duration) func(context.Context, net.Conn) {
	return func(ctx context.Context, client net.Conn) {
		server, err := (&net.Dialer{}).DialContext(ctx, "tcp", hostPort(url))
		if err != nil {
			return
		}
		pump := func(to, from net.Conn, delay time.Duration) {
			defer to.Close()
			for buf := make([]byte, 64<<10); ; {
				n, err := from.Read(buf)
				time.Sleep(delay)
				if _, writeErr := to.Write(buf[:n]); err != nil || writeErr != nil {
					return
				}
			}
		}
		var back task.Group
		back.Go(func() { pump(client, server, delay) })
		pump(server, client, 0)
		back.Wait()
	}
}

func hostPort(url string) string { return url[strings.Index(url, "://")+3:] }

const (
	envFile     = "/etc/etcd.env"
	unitFile    = "/etc/systemd/system/etcd.service"
	kubeadmFile = "/etc/kubernetes/kubeadm-config.yaml"
	apiManifest = "/etc/kubernetes/manifests/kube-apiserver.yaml"
)

// installed returns the files of a correct node, the nth of a control plane of three.
// Its addresses are for documentation, so it must be checked offline.
func installed(t *testing.T, ca checktest.Pair, n string) files {
	t.Helper()
	member := ca.Issue(t, checktest.Spec{Name: "member", Hosts: []string{"192.0.2." + n}})
	client := ca.Issue(t, checktest.Spec{Name: "client"})
	return files{
		"/pki/ca.pem":         string(ca.Cert),
		"/pki/member.pem":     string(member.Cert),
		"/pki/member-key.pem": string(member.Key),
		"/pki/client.pem":     string(client.Cert),
		"/pki/client-key.pem": string(client.Key),
		unitFile:              "[Service]\nEnvironmentFile=/etc/etcd.env\nExecStart=/usr/bin/etcd\n",
		envFile: strings.ReplaceAll(`# etcd's settings
ETCD_NAME=m{n}
ETCD_DATA_DIR=/var/lib/etcd
ETCD_LISTEN_CLIENT_URLS="https://192.0.2.{n}:2379"
ETCD_ADVERTISE_CLIENT_URLS="https://192.0.2.{n}:2379"
ETCD_LISTEN_PEER_URLS=https://192.0.2.{n}:2380
ETCD_INITIAL_ADVERTISE_PEER_URLS=https://192.0.2.{n}:2380
ETCD_INITIAL_CLUSTER=m1=https://192.0.2.1:2380,m2=https://192.0.2.2:2380,m3=https://192.0.2.3:2380
ETCD_INITIAL_CLUSTER_TOKEN=hunter2
ETCD_CERT_FILE=/pki/member.pem
ETCD_KEY_FILE=/pki/member-key.pem
ETCD_TRUSTED_CA_FILE=/pki/ca.pem
ETCD_PEER_CERT_FILE=/pki/member.pem
ETCD_PEER_KEY_FILE=/pki/member-key.pem
ETCD_PEER_TRUSTED_CA_FILE=/pki/ca.pem
`, "{n}", n),
		kubeadmFile: `apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
etcd:
  external:
    endpoints:
    - https://192.0.2.` + n + `:2379 # this node
    caFile: /pki/ca.pem
    certFile: /pki/client.pem
    keyFile: /pki/client-key.pem
`,
	}
}
