package rules

import (
	"crypto/x509"
	"testing"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
	"github.com/etcdpreflight/etcdpreflight/internal/certs"
)

func TestPeerCertificate(t *testing.T) {
	serverOnly := certs.Spec{Usage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}}
	testRule(t, peerCertificate, []ruleTest{
		{
			name: "without clientAuth, it explains the lost quorum",
			change: func(s *sitetest.Site) {
				s.Issue("peer", serverOnly)
				s.Stop(2, 3)
				s.Fail(sitetest.ClientURL(1), probe.NoLeader)
			},
			want:    leading{diag.Error, diag.TLSKeyUsage, "etcd.env:12"},
			says:    "peer to peer",
			verdict: rank.Unusable,
		},
		{
			name: "a lone member does without",
			change: func(s *sitetest.Site) {
				s.Offline = true
				s.Issue("peer", serverOnly)
				s.Replace(sitetest.EnvFile, ",m2=https://192.0.2.2:2380,m3=https://192.0.2.3:2380", "")
			},
			want:    leading{diag.Warning, diag.TLSKeyUsage, "etcd.env:12"},
			says:    "no second member can join",
			verdict: rank.Unknown,
		},
	})
}
