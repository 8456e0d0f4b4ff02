package rules

import (
	"testing"
	"time"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/facts"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
)

func TestEndpointLeader(t *testing.T) {
	const balancer = "https://192.0.2.9:2379"
	testRule(t, endpointLeader, []ruleTest{
		{
			name: "a member behind a load balancer that has none",
			change: func(s *sitetest.Site) {
				s.Dial(balancer)
				s.Answer(balancer, func(r *probe.Result) {
					*r = sitetest.Failed(sitetest.Healthy(sitetest.ClientURL(2)), probe.NoLeader)
				})
			},
			want:    leading{diag.Error, diag.EndpointTimeout, "kube-apiserver.service:3"},
			says:    "needs a leader",
			verdict: rank.Unusable,
		},
		{
			name: "a check that was too short for an election",
			change: func(s *sitetest.Site) {
				s.Dial(balancer)
				s.Answer(balancer, func(r *probe.Result) {
					*r = sitetest.Failed(sitetest.Healthy(sitetest.ClientURL(2)), probe.NoLeader)
				})
				s.Edit = func(n *facts.Node) { n.Waited = time.Second }
			},
			want:    leading{diag.Warning, diag.EndpointTimeout, "kube-apiserver.service:3"},
			skips:   "an election can take 2s",
			verdict: rank.Unknown,
		},
		{
			name: "members that answer, and are too slow to read",
			change: func(s *sitetest.Site) {
				for n := 1; n <= 3; n++ {
					s.Fail(sitetest.ClientURL(n), probe.ReadTimeout)
				}
			},
			want:    leading{diag.Warning, diag.EndpointTimeout, "kube-apiserver.service:3"},
			says:    "longer timeout",
			verdict: rank.Unknown,
		},
	})
}
