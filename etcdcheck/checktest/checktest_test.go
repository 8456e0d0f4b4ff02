package checktest_test

import (
	"context"
	"fmt"
	"log"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/checktest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
)

func Example() {
	cfg := checktest.Rendered(map[string]string{"/etc/etcd.env": "ETCD_NAME={{ etcd_member_name }}"})

	// In a test: checktest.Finds(t, cfg, etcdcheck.Options{}, diag.ConfigUnresolved)
	report, err := etcdcheck.Run(context.Background(), cfg, etcdcheck.Options{Offline: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Findings[0])
	// Output: error config-unresolved: --name holds {{ etcd_member_name }}, which nothing fills in
}

// recorder keeps a failure that would otherwise fail this test.
type recorder struct {
	testing.TB
	failure string
}

func (r *recorder) Errorf(format string, args ...any) { r.failure = fmt.Sprintf(format, args...) }

func TestAssertions(t *testing.T) {
	ca := checktest.NewCA(t, "ca")
	client := ca.Issue(t, checktest.Spec{})
	render := func(key []byte) map[string]string {
		return map[string]string{
			"/start.sh": "kube-apiserver --etcd-servers=https://192.0.2.1:2379 " +
				"--etcd-cafile=/absent --etcd-certfile=/crt --etcd-keyfile=/key",
			"/crt": string(client.Cert), "/key": string(key),
		}
	}
	good, bad, opts := checktest.Rendered(render(client.Key)), checktest.Rendered(render(ca.Key)), etcdcheck.Options{}
	tests := []struct {
		name    string
		assert  func(testing.TB)
		failure string
	}{
		{"usable", func(tb testing.TB) { checktest.Usable(tb, good, opts) }, ""},
		{"not usable", func(tb testing.TB) { checktest.Usable(tb, bad, opts) }, "fix: Set --etcd-keyfile"},
		{"a template that rendered empty", func(tb testing.TB) {
			files := map[string]string{"/etcd.env": "ETCD_NAME=a", "/kubeadm.yaml": ""}
			checktest.Usable(tb, checktest.Rendered(files), opts)
		}, "it is empty"},
		{"exactly these", func(tb testing.TB) { checktest.Finds(tb, bad, opts, diag.TLSKeyMismatch) }, ""},
		{"a surplus finding", func(tb testing.TB) { checktest.Finds(tb, bad, opts) }, "got [tls-key-mismatch]"},
		{"a missing finding", func(tb testing.TB) {
			checktest.Finds(tb, good, opts, diag.TLSExpired)
		}, "want the findings [tls-expired]"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			r := &recorder{TB: t}
			tt.assert(r)
			assert.Equal(t, tt.failure == "", r.failure == "", r.failure)
			assert.Contains(t, r.failure, tt.failure)
		})
	}
}
