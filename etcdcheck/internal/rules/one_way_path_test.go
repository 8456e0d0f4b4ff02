package rules

import (
	"testing"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
)

func TestOneWayPath(t *testing.T) {
	testRule(t, oneWayPath, []ruleTest{
		{
			name:    "only the first node cannot reach the third",
			change:  func(s *sitetest.Site) { s.Stop(3) },
			second:  unchanged,
			want:    leading{diag.Warning, diag.MemberUnreachable, ""},
			says:    "node1 cannot reach https://192.0.2.3:2379",
			verdict: rank.Usable,
		},
		{
			name:    "neither can",
			change:  func(s *sitetest.Site) { s.Stop(3) },
			second:  func(s *sitetest.Site) { s.Stop(3) },
			verdict: rank.Usable,
		},
	})
}
