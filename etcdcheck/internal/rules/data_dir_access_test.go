package rules

import (
	"testing"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/facts"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
)

func TestDataDirAccess(t *testing.T) {
	testRule(t, dataDirAccess, []ruleTest{
		{
			name: "etcd cannot write it",
			change: func(s *sitetest.Site) {
				s.Edit = func(n *facts.Node) { n.Members[0].Unwritable = "it belongs to root" }
			},
			want:    leading{diag.Error, diag.MemberDataUnwritable, "etcd.env:2"},
			says:    "belongs to root",
			verdict: rank.Usable,
		},
		{
			name: "the check cannot read it, which says nothing about etcd",
			change: func(s *sitetest.Site) {
				s.Offline = true
				s.Edit = func(n *facts.Node) { n.Members[0].DataError = "permission denied" }
			},
			want:    leading{diag.Error, diag.ConfigUnreadable, "etcd.env:2"},
			says:    "as root",
			verdict: rank.Unknown,
		},
	})
}
