package rules

import (
	"testing"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
)

func TestMemberCertificateFiles(t *testing.T) {
	testRule(t, memberCertificateFiles, []ruleTest{
		{
			name: "the server's key is junk",
			change: func(s *sitetest.Site) {
				s.Offline = true
				s.Files["/pki/server-key.pem"] = "junk"
			},
			want:    leading{diag.Error, diag.TLSFileInvalid, "etcd.env:10"},
			verdict: rank.Unusable,
		},
		{
			name:    "the peer key is another's, and the member still runs",
			change:  func(s *sitetest.Site) { s.Replace(sitetest.EnvFile, "peer-key.pem", "server-key.pem") },
			want:    leading{diag.Error, diag.TLSKeyMismatch, "etcd.env:12"},
			verdict: rank.Usable,
		},
	})
}
