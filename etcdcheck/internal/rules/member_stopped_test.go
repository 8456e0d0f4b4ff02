package rules

import (
	"testing"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
)

func TestMemberStopped(t *testing.T) {
	testRule(t, memberStopped, []ruleTest{
		{
			name: "on a host with etcd alone",
			change: func(s *sitetest.Site) {
				delete(s.Files, sitetest.APIUnit)
				s.Stop(1, 2, 3)
			},
			want:    leading{diag.Error, diag.EndpointRefused, "etcd.env:3"},
			says:    "the local member m1",
			verdict: rank.Unknown,
		},
		{
			name: "frozen",
			change: func(s *sitetest.Site) {
				delete(s.Files, sitetest.APIUnit)
				s.Stop(2, 3)
				s.Fail(sitetest.ClientURL(1), probe.Silent)
				s.Fail(sitetest.PeerURL(1), probe.Silent)
			},
			want:    leading{diag.Error, diag.MemberUnreachable, "etcd.env:3"},
			verdict: rank.Unknown,
		},
		{
			name: "one that turns the node's certificates away",
			change: func(s *sitetest.Site) {
				delete(s.Files, sitetest.APIUnit)
				s.Fail(sitetest.ClientURL(1), probe.TLS)
			},
			skips:   "no certificate on this node gets through",
			verdict: rank.Unknown,
		},
	})
}
