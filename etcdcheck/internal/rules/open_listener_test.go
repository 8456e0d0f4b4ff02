package rules

import (
	"testing"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
)

func TestOpenListener(t *testing.T) {
	testRule(t, openListener, []ruleTest{
		{
			name: "TLS without a client certificate",
			change: func(s *sitetest.Site) {
				s.Replace(sitetest.EnvFile, "ETCD_TRUSTED_CA_FILE=/pki/ca.pem\n", "")
			},
			want:    leading{diag.Info, diag.TLSInsecure, "etcd.env:3"},
			says:    "without asking",
			verdict: rank.Usable,
		},
		{
			name: "plaintext on a wildcard",
			change: func(s *sitetest.Site) {
				s.Replace(sitetest.EnvFile, "LISTEN_CLIENT_URLS=", "LISTEN_CLIENT_URLS=http://0.0.0.0:4001,")
			},
			want:    leading{diag.Info, diag.TLSInsecure, "etcd.env:3"},
			says:    "in plaintext",
			verdict: rank.Usable,
		},
		{
			name: "plaintext on loopback",
			change: func(s *sitetest.Site) {
				s.Replace(sitetest.EnvFile, "LISTEN_CLIENT_URLS=", "LISTEN_CLIENT_URLS=http://127.0.0.1:4001,")
			},
			verdict: rank.Usable,
		},
	})
}
