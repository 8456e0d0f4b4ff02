package rules

import (
	"testing"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
)

func TestEtcdVersion(t *testing.T) {
	runs := func(version string) func(*sitetest.Site) {
		return func(s *sitetest.Site) {
			for n := 1; n <= 3; n++ {
				s.Answer(sitetest.ClientURL(n), func(r *probe.Result) { r.View.Version = version })
			}
		}
	}
	testRule(t, etcdVersion, []ruleTest{
		{
			name:    "older than kubeadm accepts",
			change:  runs("3.4.16"),
			want:    leading{diag.Warning, diag.ClusterVersionUnsupported, ""},
			says:    "3.4.16 is older than 3.5.11",
			verdict: rank.Usable,
		},
		{
			name:    "old enough for its Kubernetes",
			change:  runs("3.4.16"),
			options: func(o *model.Options) { o.KubernetesVersion = "1.30.0" },
			verdict: rank.Usable,
		},
		{
			name:    "a line whose patch release is unknown",
			change:  func(s *sitetest.Site) { s.Offline = true },
			options: func(o *model.Options) { o.EtcdVersion = "3.5" },
			verdict: rank.Unknown,
		},
		{
			name:    "stated for a member that is not running",
			change:  func(s *sitetest.Site) { s.Offline = true },
			options: func(o *model.Options) { o.EtcdVersion = "3.5.1" },
			want:    leading{diag.Warning, diag.ClusterVersionUnsupported, "etcd.service:3"},
			verdict: rank.Unknown,
		},
	})
}
