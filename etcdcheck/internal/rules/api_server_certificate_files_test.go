package rules

import (
	"testing"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/facts"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
)

func TestAPIServerCertificateFiles(t *testing.T) {
	testRule(t, apiServerCertificateFiles, []ruleTest{
		{
			name:    "another certificate's key",
			change:  func(s *sitetest.Site) { s.Replace(sitetest.APIUnit, "client-key.pem", "peer-key.pem") },
			want:    leading{diag.Error, diag.TLSKeyMismatch, "kube-apiserver.service:5"},
			verdict: rank.Unusable,
		},
		{
			name: "a key that the check may not read",
			change: func(s *sitetest.Site) {
				s.Edit = func(n *facts.Node) { n.API.Key.Fault = diag.ConfigUnreadable }
			},
			want:    leading{diag.Error, diag.ConfigUnreadable, "kube-apiserver.service:6"},
			verdict: rank.Unknown,
		},
		{
			name: "a CA file without PEM, which plaintext never uses",
			change: func(s *sitetest.Site) {
				s.Offline = true
				s.Replace(sitetest.APIUnit, "/pki/ca.pem", "/pki/empty.pem")
				s.Files["/pki/empty.pem"] = ""
				s.Replace(sitetest.APIUnit, "https", "http")
				s.Replace(sitetest.EnvFile, "https", "http")
			},
			want:    leading{diag.Warning, diag.TLSFileInvalid, "kube-apiserver.service:4"},
			verdict: rank.Unknown,
		},
	})
}
