package rules

import (
	"testing"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
)

func TestConfigFiles(t *testing.T) {
	testRule(t, configFiles, []ruleTest{
		{
			name:    "a file that is no text",
			change:  func(s *sitetest.Site) { s.Files["/kubeadm.yaml"] = "\x00" },
			want:    leading{diag.Error, diag.ConfigUnreadable, "kubeadm.yaml"},
			says:    "binary",
			verdict: rank.Usable,
		},
		{
			name: "two manifests that disagree leave the verdict open",
			change: func(s *sitetest.Site) {
				const pod = "kind: Pod\nspec:\n  containers:\n  - command: [kube-apiserver, '--etcd-servers="
				delete(s.Files, sitetest.APIUnit)
				s.Files["/a.yaml"] = pod + sitetest.ClientURL(1) + "']"
				s.Files["/b.yaml"] = pod + sitetest.ClientURL(2) + "']"
			},
			want:    leading{diag.Error, diag.ConfigConflict, "a.yaml:4"},
			says:    "may run either",
			verdict: rank.Unknown,
		},
		{
			name:    "what reading could not know is skipped",
			change:  unchanged,
			skips:   "data dir of m1",
			verdict: rank.Usable,
		},
	})
}
