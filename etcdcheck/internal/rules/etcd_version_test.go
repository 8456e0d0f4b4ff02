package rules

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
	"github.com/etcdpreflight/etcdpreflight/internal/release"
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
			says:    "3.4.16 is older than 3.5.21",
			verdict: rank.Usable,
		},
		{
			name:    "old enough for its Kubernetes",
			change:  runs("3.4.16"),
			options: func(o *model.Options) { o.KubernetesVersion = "1.30.0" },
			verdict: rank.Usable,
		},
		{
			name:    "no Kubernetes version",
			change:  runs("3.4.16"),
			options: func(o *model.Options) { o.KubernetesVersion = "" },
			skips:   "age of etcd 3.4.16: the Kubernetes version is not known",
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

func TestMinimumEtcd(t *testing.T) {
	for kubernetes, want := range map[string]string{
		"1.27.3":  "3.2.18",
		"1.28.15": "3.4.13",
		"1.30.14": "3.4.13",
		"1.31.0":  "3.5.11",
		"1.31.14": "3.5.24",
		"1.32.0":  "3.5.11",
		"1.32.11": "3.5.24",
		"1.33":    "3.5.11",
		"1.33.7":  "3.5.24",
		"1.34.1":  "3.5.21",
		"1.34.2":  "3.5.24",
		"1.35.0":  "3.5.24",
	} {
		assert.Equal(t, want, minimumEtcd(release.Parse(kubernetes)).String(), kubernetes)
	}
}
