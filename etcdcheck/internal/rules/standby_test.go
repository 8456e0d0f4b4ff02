package rules

import (
	"testing"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/facts"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
)

func TestStandby(t *testing.T) {
	aloneAmong := func(addresses ...string) func(*sitetest.Site) {
		return func(s *sitetest.Site) {
			s.Replace(sitetest.EnvFile, ",m2=https://192.0.2.2:2380,m3=https://192.0.2.3:2380", "")
			s.Answer(sitetest.ClientURL(1), func(r *probe.Result) { r.View.Members = nil })
			s.Edit = func(n *facts.Node) { n.Addresses = addresses }
		}
	}
	testRule(t, standby, []ruleTest{
		{
			name:    "another host has the address",
			change:  aloneAmong("192.0.2.8"),
			want:    leading{diag.Info, diag.ConfigAddressNotLocal, "etcd.env:3"},
			says:    "standby",
			verdict: rank.Usable,
		},
		{
			name:    "this host has it",
			change:  aloneAmong("192.0.2.1"),
			verdict: rank.Usable,
		},
	})
}
