package rules

import (
	"testing"
	"time"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
)

func TestMemberLatency(t *testing.T) {
	measures := func(metrics probe.Metrics) func(*sitetest.Site) {
		return func(s *sitetest.Site) {
			s.Answer(sitetest.ClientURL(2), func(r *probe.Result) { r.Metrics = &metrics })
		}
	}
	testRule(t, memberLatency, []ruleTest{
		{
			name:    "a follower's slow disk",
			change:  measures(probe.Metrics{Fsync: time.Second}),
			want:    leading{diag.Warning, diag.ClusterSlow, ""},
			says:    "member a2 is slow: over 1% of its WAL fsyncs",
			verdict: rank.Usable,
		},
		{
			name:    "leader churn",
			change:  measures(probe.Metrics{LeaderChanges: 40, Uptime: time.Hour}),
			want:    leading{diag.Warning, diag.ClusterSlow, ""},
			says:    "40 leader changes",
			verdict: rank.Usable,
		},
		{
			name:    "as many changes in a day",
			change:  measures(probe.Metrics{LeaderChanges: 40, Uptime: 24 * time.Hour}),
			verdict: rank.Usable,
		},
	})
}
