package rules

import (
	"testing"
	"time"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/facts"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
)

func TestNodesClock(t *testing.T) {
	anHourAhead := func(s *sitetest.Site) {
		s.Offline = true
		s.Edit = func(n *facts.Node) { n.Time = n.Time.Add(time.Hour) }
	}
	testRule(t, nodesClock, []ruleTest{
		{
			name:    "with the caller's word on when they were read",
			change:  func(s *sitetest.Site) { s.Offline = true },
			second:  anHourAhead,
			options: func(o *model.Options) { o.Thresholds.GatherSpread = time.Minute },
			want:    leading{diag.Warning, diag.ClusterClockSkew, ""},
			says:    "node2 is about 1h0m",
			verdict: rank.Unknown,
		},
		{
			name:    "without it",
			change:  func(s *sitetest.Site) { s.Offline = true },
			second:  anHourAhead,
			skips:   "only if the time between the observations is stated",
			verdict: rank.Unknown,
		},
	})
}
