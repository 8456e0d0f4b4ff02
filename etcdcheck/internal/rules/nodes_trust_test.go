package rules

import (
	"testing"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
)

func TestNodesTrust(t *testing.T) {
	testRule(t, nodesTrust, []ruleTest{
		{
			name:   "each node made a CA of its own",
			change: func(s *sitetest.Site) { s.Offline = true },
			second: func(s *sitetest.Site) {
				s.Offline = true
				s.UseCA(sitetest.NewCA("etcd-ca"))
			},
			want:    leading{diag.Error, diag.TLSServerUntrusted, "etcd.env:14"},
			says:    "(node1 dialling node2)",
			verdict: rank.Unknown,
		},
	})
}
