package rules

import (
	"testing"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/facts"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

func TestNodesData(t *testing.T) {
	holds := func(member, cluster membership.ID) func(*sitetest.Site) {
		return func(s *sitetest.Site) {
			s.Offline = true
			s.Edit = func(n *facts.Node) {
				n.Members[0].Data = &membership.DataDir{Path: "/var/lib/etcd", ID: member, ClusterID: cluster}
			}
		}
	}
	testRule(t, nodesData, []ruleTest{
		{
			name:    "two clusters",
			change:  holds("a1", "c1"),
			second:  holds("a2", "c2"),
			want:    leading{diag.Error, diag.ClusterSplit, "etcd"},
			says:    "those of node2 to cluster c2",
			verdict: rank.Unknown,
		},
		{
			name:    "one cluster",
			change:  holds("a1", "c1"),
			second:  holds("a2", "c1"),
			verdict: rank.Unknown,
		},
	})
}
