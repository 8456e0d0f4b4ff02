package rules

import (
	"testing"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/facts"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

func TestPortInUse(t *testing.T) {
	testRule(t, portInUse, []ruleTest{
		{
			name: "another program on the client port",
			change: func(s *sitetest.Site) {
				s.Stop(1)
				s.Fail(sitetest.ClientURL(1), probe.NotEtcd)
			},
			want:    leading{diag.Error, diag.ConfigPortInUse, "etcd.env:3"},
			says:    "sport = :2379",
			verdict: rank.Unusable,
		},
		{
			name: "another program on the peer port",
			change: func(s *sitetest.Site) {
				s.Stop(1)
				s.Fail(sitetest.PeerURL(1), probe.NotEtcd)
			},
			want:    leading{diag.Error, diag.ConfigPortInUse, "etcd.env:5"},
			says:    "sport = :2380",
			verdict: rank.Unusable,
		},
		{
			name: "another etcd, with another name and other data",
			change: func(s *sitetest.Site) {
				s.Answer(sitetest.ClientURL(1), func(r *probe.Result) { r.View.ID = "a2" })
				s.Edit = func(n *facts.Node) { n.Members[0].Data = &membership.DataDir{ID: "a1", ClusterID: "c1"} }
			},
			want:    leading{diag.Error, diag.ConfigPortInUse, "etcd.env:3"},
			says:    "member a2",
			verdict: rank.Usable,
		},
		{
			name:    "the member itself, frozen",
			change:  func(s *sitetest.Site) { s.Fail(sitetest.ClientURL(1), probe.Silent) },
			verdict: rank.Unusable,
		},
	})
}
