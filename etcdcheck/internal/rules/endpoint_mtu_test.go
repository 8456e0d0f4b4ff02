package rules

import (
	"testing"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
)

func TestEndpointMTU(t *testing.T) {
	testRule(t, endpointMTU, []ruleTest{
		{
			name:    "a large request is lost",
			change:  func(s *sitetest.Site) { s.Fail(sitetest.ClientURL(1), probe.LargeRequestLost) },
			want:    leading{diag.Error, diag.EndpointTimeout, "kube-apiserver.service:3"},
			says:    "MTU",
			verdict: rank.Unusable,
		},
		{
			name: "it was skipped on a slow path",
			change: func(s *sitetest.Site) {
				s.Answer(sitetest.ClientURL(1), func(r *probe.Result) { r.Proven.LargeRequest = false })
			},
			verdict: rank.Usable,
		},
	})
}
