package gather_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/gather"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

var offline = gather.Options{Offline: true, Now: time.Now}

func ExampleNode() {
	node := gather.Node(context.Background(), sitetest.New(1).Config(), offline)
	fmt.Println(node.API.Cert.Flag, "at", node.API.Cert.Source, "holds", len(node.API.Cert.Certificates))
	// Output: --etcd-certfile at /etc/systemd/system/kube-apiserver.service:5 holds 1
}

func TestFilesAreReadAsTheProgramSeesThem(t *testing.T) {
	root := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(root, "host"), 0o750))
	for _, name := range []string{"host/ca.pem", "unmounted.pem"} {
		require.NoError(t, os.WriteFile(filepath.Join(root, name), sitetest.NewCA("ca").Cert, 0o600))
	}
	require.NoError(t, os.Symlink("ca.pem", filepath.Join(root, "host/near.pem")))
	require.NoError(t, os.Symlink("/unmounted.pem", filepath.Join(root, "host/far.pem")))

	tests := []struct {
		name, path string
		// fault is in the reason why the file is of no use.
		fault   string
		skipped bool
	}{
		{name: "through a mount", path: "/pod/ca.pem"},
		{name: "a link within the mount", path: "/pod/near.pem"},
		{name: "a link that leaves it", path: "/pod/far.pem", fault: "links to /unmounted.pem"},
		{name: "on the host alone", path: "/unmounted.pem", fault: "outside the mounts"},
		{name: "missing", path: "/pod/gone.pem", fault: "no such file"},
		{name: "in a volume that is not the host's", path: "/secret/ca.pem", skipped: true},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			api := configparse.NewAPIServer("--etcd-cafile=" + tt.path)
			api.Source.File = "/pod.yaml"
			api.Container = &configparse.Container{Mounts: map[string]string{"/pod": "/host", "/secret": ""}}
			node := gather.Node(t.Context(), &configparse.Config{APIServer: api, Root: root}, offline)

			ca := node.API.CA
			assert.Contains(t, ca.Reason, tt.fault)
			assert.Equal(t, tt.fault != "", ca.Fault == diag.TLSFileUnreadable)
			assert.Equal(t, tt.fault != "", node.APIRefuses)
			assert.Equal(t, tt.fault == "" && !tt.skipped, len(ca.Certificates) == 1)
			assert.Equal(t, tt.skipped, len(node.Skipped) == 1, node.Skipped)
		})
	}
}

func TestEndpointsAreDialledAsTheAPIServerDialsThem(t *testing.T) {
	site := sitetest.New(1)
	site.Dial("etcd.test:2379", "http://192.0.2.2:2379")
	site.Replace(sitetest.APIUnit, "--etcd-cafile", "--etcd-prefix=other --etcd-cafile")
	cfg := site.Config()
	cfg.Etcd = nil
	cfg.APIServer.Container = &configparse.Container{Hosts: map[string]string{"etcd.test": "192.0.2.1"}}

	prober := &recorder{}
	node := gather.Node(t.Context(), cfg, gather.Options{Timeout: time.Minute, Now: time.Now, Prober: prober})
	assert.Subset(t, prober.dialled, []string{
		"https://192.0.2.1:2379 as etcd.test for /other/health",
		"https://192.0.2.2:2379 as 192.0.2.2 for /other/health",
	})
	assert.Equal(t, []string{"endpoint etcd.test:2379", "endpoint http://192.0.2.2:2379"}, results(&node))
}

// recorder notes how each client port is dialled.
type recorder struct {
	probe.Prober
	mu      sync.Mutex
	dialled []string
}

func (r *recorder) Endpoint(_ context.Context, target probe.Target) probe.Result {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.dialled = append(r.dialled, fmt.Sprintf("%s as %s for %s", target.URL, target.TLS.ServerName, target.Key))
	return probe.Result{View: membership.View{Health: membership.Healthy}}
}
