package rules

import (
	"testing"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
)

func TestLogMessages(t *testing.T) {
	const noSpace = "etcdserver: mvcc: database space exceeded"
	testRule(t, logMessages, []ruleTest{
		{
			name: "a fault in a log",
			change: func(s *sitetest.Site) {
				s.Offline = true
				s.Log = noSpace
			},
			want:    leading{diag.Error, diag.ClusterNoSpace, "log:1"},
			verdict: rank.Unknown,
		},
		{
			name:    "one that the live cluster no longer has",
			change:  func(s *sitetest.Site) { s.Log = noSpace },
			want:    leading{diag.Info, diag.ClusterNoSpace, "log:1"},
			says:    "in an earlier log",
			verdict: rank.Usable,
		},
		{
			name: "one that it still has becomes evidence",
			change: func(s *sitetest.Site) {
				s.Log = noSpace
				s.Answer(sitetest.ClientURL(1), func(r *probe.Result) { r.View.Alarms = []string{"NOSPACE"} })
			},
			want:    leading{diag.Error, diag.ClusterNoSpace, "log:1"},
			says:    "though the API server's health check passes",
			verdict: rank.Unusable,
		},
		{
			name:    "nothing known",
			change:  func(s *sitetest.Site) { s.Log = "all is well" },
			skips:   "no known message",
			verdict: rank.Usable,
		},
	})
}
