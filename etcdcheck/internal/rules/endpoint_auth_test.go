package rules

import (
	"testing"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
)

func TestEndpointAuth(t *testing.T) {
	testRule(t, endpointAuth, []ruleTest{
		{
			name:    "reading",
			change:  func(s *sitetest.Site) { s.Fail(sitetest.ClientURL(1), probe.ReadDenied) },
			want:    leading{diag.Error, diag.ClusterAuthDenied, "kube-apiserver.service:3"},
			says:    "user grant-role -- client root",
			verdict: rank.Unusable,
		},
		{
			name:    "writing",
			change:  func(s *sitetest.Site) { s.Fail(sitetest.ClientURL(1), probe.WriteDenied) },
			want:    leading{diag.Error, diag.ClusterAuthDenied, "kube-apiserver.service:3"},
			says:    "writing under /registry",
			verdict: rank.Unusable,
		},
		{
			name: "no user at all",
			change: func(s *sitetest.Site) {
				s.Answer(sitetest.ClientURL(1), func(r *probe.Result) {
					*r = sitetest.Failed(*r, probe.ReadDenied)
					r.Error = "etcdserver: user name is empty"
				})
			},
			want:    leading{diag.Error, diag.ClusterAuthDenied, "kube-apiserver.service:3"},
			says:    "client-cert-auth=true",
			verdict: rank.Unusable,
		},
		{
			name: "only the compaction key",
			change: func(s *sitetest.Site) {
				s.Answer(sitetest.ClientURL(1), func(r *probe.Result) { r.CompactionDenied = true })
			},
			want:    leading{diag.Warning, diag.ClusterAuthDenied, "kube-apiserver.service:3"},
			says:    "compact_rev_key",
			verdict: rank.Usable,
		},
	})
}
