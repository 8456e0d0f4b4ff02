package rules

import (
	"testing"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
)

func TestEndpointWatch(t *testing.T) {
	testRule(t, endpointWatch, []ruleTest{
		{
			name:    "refused",
			change:  func(s *sitetest.Site) { s.Fail(sitetest.ClientURL(1), probe.WatchRefused) },
			want:    leading{diag.Error, diag.EndpointWatchRefused, "kube-apiserver.service:3"},
			verdict: rank.Unusable,
		},
		{
			name: "neither served nor refused",
			change: func(s *sitetest.Site) {
				s.Answer(sitetest.ClientURL(1), func(r *probe.Result) { r.Proven.Watch = false })
			},
			verdict: rank.Unknown,
		},
	})
}
