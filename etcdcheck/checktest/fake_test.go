package checktest_test

import (
	"context"
	"fmt"
	"log"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/checktest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
)

func ExampleFakeCluster() {
	cluster := checktest.NewFakeCluster()
	cluster.Members[1].Stop()
	cluster.Members[2].Stop()

	report, err := etcdcheck.WaitReady(context.Background(), cluster.Config(), cluster.Options(),
		func(waiting *etcdcheck.Report) {
			fmt.Println(waiting.Verdict, waiting.Findings[0].Code)
			cluster.Members[1].Start()
		})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Verdict, report.Findings[0].Code)
	// Output:
	// unusable cluster-no-quorum
	// usable member-unreachable
}

func TestFakeCluster(t *testing.T) {
	stop := func(n int) func(*checktest.FakeCluster) {
		return func(c *checktest.FakeCluster) {
			for _, m := range c.Members[:n] {
				m.Stop()
			}
		}
	}
	tests := []struct {
		name    string
		change  func(*checktest.FakeCluster)
		verdict etcdcheck.Verdict
		want    []diag.Code
	}{
		{"healthy", stop(0), etcdcheck.Usable, nil},
		{"a dead member", stop(1), etcdcheck.Usable, []diag.Code{diag.MemberUnreachable}},
		{"no quorum", stop(2), etcdcheck.Unusable, []diag.Code{diag.ClusterNoQuorum}},
		{"all stopped", stop(3), etcdcheck.Unusable, []diag.Code{diag.EndpointRefused}},
		{"NOSPACE", (*checktest.FakeCluster).FillQuota, etcdcheck.Unusable, []diag.Code{diag.ClusterNoSpace}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			cluster := checktest.NewFakeCluster()
			tt.change(cluster)
			assert.Equal(t, tt.verdict, checktest.Finds(t, cluster.Config(), cluster.Options(), tt.want...).Verdict)
		})
	}
}

func TestWaitingEndsAtNoSpaceUntilItIsFreed(t *testing.T) {
	cluster := checktest.NewFakeCluster()
	cluster.FillQuota()
	_, err := etcdcheck.WaitReady(t.Context(), cluster.Config(), cluster.Options(), nil)
	require.ErrorContains(t, err, "cluster-nospace")

	cluster.FreeQuota()
	_, err = etcdcheck.WaitReady(t.Context(), cluster.Config(), cluster.Options(), nil)
	require.NoError(t, err)
}

func TestRenderedTemplatesAgainstAFakeCluster(t *testing.T) {
	tests := []struct {
		endpoint string
		verdict  etcdcheck.Verdict
		want     []diag.Code
	}{
		{"https://etcd.test:2379", etcdcheck.Usable, nil},
		{"http://etcd.test:2379", etcdcheck.Unusable, []diag.Code{diag.EndpointSchemeMismatch}},
		{"https://etcd.test:4001", etcdcheck.Unusable, []diag.Code{diag.EndpointRefused}},
	}
	for _, tt := range tests {
		t.Run(tt.endpoint, func(t *testing.T) {
			cluster := checktest.NewFakeCluster("https://etcd.test:2379")
			cfg := checktest.Rendered(map[string]string{"/start.sh": "kube-apiserver --etcd-servers=" + tt.endpoint})
			assert.Equal(t, tt.verdict, checktest.Finds(t, cfg, cluster.Options(), tt.want...).Verdict)
		})
	}
}

func BenchmarkFakeCluster(b *testing.B) {
	cluster := checktest.NewFakeCluster()
	cluster.Members[1].Stop()
	cluster.Members[2].Stop()
	for b.Loop() {
		checktest.Finds(b, cluster.Config(), cluster.Options(), diag.ClusterNoQuorum)
	}
}

func TestAFakeMemberOnLoopbackToo(t *testing.T) {
	const loopback = "https://127.0.0.1:2379"
	cluster := checktest.NewFakeCluster()
	cluster.Members[0].OtherURLs = []string{loopback}
	cfg := checktest.Rendered(map[string]string{"/start.sh": "kube-apiserver --etcd-servers=" + loopback})
	checktest.Usable(t, cfg, cluster.Options())

	cluster.Members[1].Stop()
	cluster.Members[2].Stop()
	checktest.Finds(t, cfg, cluster.Options(), diag.ClusterNoQuorum)
}
