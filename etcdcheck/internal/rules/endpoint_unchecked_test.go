package rules

import (
	"testing"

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
			skips:   "it was not dialled",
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
