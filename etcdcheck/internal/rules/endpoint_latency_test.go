package rules

import (
	"testing"
	"time"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
)

func TestEndpointLatency(t *testing.T) {
	readTakes := func(d time.Duration) func(*sitetest.Site) {
		return func(s *sitetest.Site) {
			s.Answer(sitetest.ClientURL(1), func(r *probe.Result) { r.Read = d })
		}
	}
	testRule(t, endpointLatency, []ruleTest{
		{
			name:    "at the threshold",
			change:  readTakes(250 * time.Millisecond),
			verdict: rank.Usable,
		},
		{
			name:    "above it",
			change:  readTakes(300 * time.Millisecond),
			want:    leading{diag.Warning, diag.EndpointSlow, "kube-apiserver.service:3"},
			says:    "a read takes 300ms",
			verdict: rank.Usable,
		},
		{
			name:    "above the readiness timeout",
			change:  readTakes(3 * time.Second),
			want:    leading{diag.Error, diag.EndpointSlow, "kube-apiserver.service:3"},
			says:    "allows 2s",
			verdict: rank.Unusable,
		},
	})
}
