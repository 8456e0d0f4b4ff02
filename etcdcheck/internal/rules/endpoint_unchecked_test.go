package rules

import (
	"testing"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/facts"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
)

func TestEndpointUnchecked(t *testing.T) {
	testRule(t, endpointUnchecked, []ruleTest{
		{
			name:    "offline",
			change:  func(s *sitetest.Site) { s.Offline = true },
			skips:   "the check is offline",
			verdict: rank.Unknown,
		},
		{
			name:    "certificates that are not at hand",
			change:  func(s *sitetest.Site) { delete(s.Files, "/pki/client.pem") },
			want:    leading{diag.Error, diag.ConfigUnreadable, "kube-apiserver.service:3"},
			skips:   "it was not dialled",
			verdict: rank.Unknown,
		},
		{
			name: "a server that stops during the check",
			change: func(s *sitetest.Site) {
				const balancer = "https://192.0.2.9:2379"
				s.Dial(balancer)
				failure := probe.Closed
				s.Answer(balancer, func(r *probe.Result) {
					*r = sitetest.Failed(*r, failure)
					failure = probe.Refused
				})
			},
			skips:   "it changed during the check, from closed to refused",
			want:    leading{diag.Warning, diag.EndpointTimeout, "kube-apiserver.service:3"},
			verdict: rank.Unknown,
		},
		{
			name: "an observation without the proofs keeps its verdict",
			change: func(s *sitetest.Site) {
				s.Edit = func(n *facts.Node) { n.Probes[0].Proven = nil }
			},
			skips:   "a release that did not prove them",
			verdict: rank.Usable,
		},
		{
			name: "a prober that gives no proof",
			change: func(s *sitetest.Site) {
				s.Answer(sitetest.ClientURL(1), func(r *probe.Result) { r.Proven = nil })
			},
			skips:   "the prober gave no proof",
			verdict: rank.Unknown,
		},
		{
			name: "a status that is denied",
			change: func(s *sitetest.Site) {
				s.Answer(sitetest.ClientURL(1), func(r *probe.Result) {
					r.Unchecked = []probe.Skip{{Check: "status", Reason: "denied"}}
				})
			},
			skips:   "status of https://192.0.2.1:2379: denied",
			verdict: rank.Usable,
		},
	})
}
