package rules

import (
	"testing"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
)

func TestAPIServerSettings(t *testing.T) {
	const kubeadmConfig = `apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
etcd:
  external:
    endpoints:
    - 192.0.2.1:2379
    caFile: /pki/ca.pem
    certFile: /pki/client.pem
    keyFile: /pki/client-key.pem
`
	testRule(t, apiServerSettings, []ruleTest{
		{
			name: "a flag that it lacks stops it, though etcd serves",
			change: func(s *sitetest.Site) {
				s.Replace(sitetest.APIUnit, "--etcd-cafile", "--etcd-ca-file")
			},
			want:    leading{diag.Error, diag.ConfigFlagUnsupported, "kube-apiserver.service:4"},
			edit:    "--etcd-cafile",
			verdict: rank.Unusable,
		},
		{
			name:    "after a lost backslash, its flags are in doubt",
			change:  func(s *sitetest.Site) { s.Files[sitetest.APIUnit] += "  --etcd-prefix=/other\n" },
			want:    leading{diag.Error, diag.ConfigSyntax, "kube-apiserver.service:6"},
			edit:    "client-key.pem \\",
			verdict: rank.Unknown,
		},
		{
			name: "kubeadm refuses an endpoint that the API server can use",
			change: func(s *sitetest.Site) {
				delete(s.Files, sitetest.APIUnit)
				s.Files["/kubeadm.yaml"] = kubeadmConfig
			},
			want:    leading{diag.Error, diag.ConfigInvalid, "kubeadm.yaml:6"},
			says:    "has no scheme",
			verdict: rank.Usable,
		},
		{
			name: "offline, kubeadm's refusal decides",
			change: func(s *sitetest.Site) {
				s.Offline = true
				delete(s.Files, sitetest.APIUnit)
				s.Files["/kubeadm.yaml"] = kubeadmConfig
			},
			want:    leading{diag.Error, diag.ConfigInvalid, "kubeadm.yaml:6"},
			verdict: rank.Unusable,
		},
		{
			name:    "a host with etcd alone",
			change:  func(s *sitetest.Site) { delete(s.Files, sitetest.APIUnit) },
			skips:   "no settings of one were found",
			verdict: rank.Unknown,
		},
	})
}
