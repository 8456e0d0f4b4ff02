package rules

import (
	"testing"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/facts"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
)

func TestListenAddress(t *testing.T) {
	testRule(t, listenAddress, []ruleTest{
		{
			name: "an address that the host lacks explains the refusal",
			change: func(s *sitetest.Site) {
				s.Stop(1)
				s.Edit = func(n *facts.Node) {
					n.Addresses = []string{"192.0.2.8"}
					n.Members[0].Unbindable = []string{"192.0.2.1"}
				}
			},
			want:    leading{diag.Error, diag.ConfigAddressNotLocal, "etcd.env:5"},
			says:    "has only 192.0.2.8",
			verdict: rank.Unusable,
		},
	})
}
