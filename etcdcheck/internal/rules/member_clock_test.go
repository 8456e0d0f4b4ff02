package rules

import (
	"testing"
	"time"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
)

func TestMemberClock(t *testing.T) {
	offBy := func(offset time.Duration) func(*sitetest.Site) {
		return func(s *sitetest.Site) {
			s.Answer(sitetest.ClientURL(2), func(r *probe.Result) {
				r.Clock = &probe.Clock{Offset: offset, Margin: time.Second}
			})
		}
	}
	testRule(t, memberClock, []ruleTest{
		{
			name:    "a minute behind",
			change:  offBy(-time.Minute),
			want:    leading{diag.Warning, diag.ClusterClockSkew, ""},
			says:    "1m0s behind",
			verdict: rank.Usable,
		},
		{
			name:    "within the margin",
			change:  offBy(2 * time.Second),
			verdict: rank.Usable,
		},
	})
}
