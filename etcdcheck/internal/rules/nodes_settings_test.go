package rules

import (
	"testing"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
)

func TestNodesSettings(t *testing.T) {
	offline := func(s *sitetest.Site) { s.Offline = true }
	testRule(t, nodesSettings, []ruleTest{
		{
			name:   "one name twice",
			change: offline,
			second: func(s *sitetest.Site) {
				s.Offline = true
				s.Replace(sitetest.EnvFile, "m1=", "m0=")
				s.Replace(sitetest.EnvFile, "m2", "m1")
			},
			want:    leading{diag.Error, diag.ConfigConflict, "etcd.env:1"},
			says:    "both call their member \"m1\"",
			verdict: rank.Unknown,
		},
		{
			name:   "another initial-cluster",
			change: offline,
			second: func(s *sitetest.Site) {
				s.Offline = true
				s.Replace(sitetest.EnvFile, "192.0.2.3", "192.0.2.7")
			},
			want:    leading{diag.Error, diag.ConfigConflict, "etcd.env:7"},
			says:    "would found different clusters",
			verdict: rank.Unknown,
		},
		{
			name:   "another token",
			change: offline,
			second: func(s *sitetest.Site) {
				s.Offline = true
				s.Replace(sitetest.EnvFile, "hunter2", "hunter3")
			},
			want:    leading{diag.Error, diag.ConfigConflict, "etcd.env:8"},
			says:    "initial-cluster-token",
			verdict: rank.Unknown,
		},
		{
			name:    "another token, which members that run no longer read",
			change:  unchanged,
			second:  func(s *sitetest.Site) { s.Replace(sitetest.EnvFile, "hunter2", "hunter3") },
			verdict: rank.Usable,
		},
	})
}
