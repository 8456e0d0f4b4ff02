package rules

import (
	"testing"
	"time"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
	"github.com/etcdpreflight/etcdpreflight/internal/certs"
)

func TestEndpointCertificates(t *testing.T) {
	testRule(t, endpointCertificates, []ruleTest{
		{
			name: "the client's certificate has expired",
			change: func(s *sitetest.Site) {
				s.Offline = true
				s.Dial(sitetest.ClientURL(1), sitetest.ClientURL(2))
				s.Issue("client", certs.Spec{NotAfter: time.Now().Add(-time.Hour)})
			},
			want:    leading{diag.Error, diag.TLSExpired, "kube-apiserver.service:5"},
			says:    "API server to etcd",
			verdict: rank.Unusable,
		},
		{
			name: "the wrong CA, with the right one on the node",
			change: func(s *sitetest.Site) {
				s.Offline = true
				s.Files["/pki/other.pem"] = string(sitetest.NewCA("other").Cert)
				s.Replace(sitetest.APIUnit, "/pki/ca.pem", "/pki/other.pem")
			},
			want:    leading{diag.Error, diag.TLSServerUntrusted, "kube-apiserver.service:4"},
			edit:    "--etcd-cafile=/pki/ca.pem",
			verdict: rank.Unusable,
		},
		{
			name:    "a file that breaks the next start of a member that serves",
			change:  func(s *sitetest.Site) { s.Issue("server", certs.Spec{Hosts: []string{"localhost"}}) },
			want:    leading{diag.Error, diag.TLSNameMismatch, "kube-apiserver.service:3"},
			verdict: rank.Usable,
		},
		{
			name:    "a handshake that fails for no known reason",
			change:  func(s *sitetest.Site) { s.Fail(sitetest.ClientURL(1), probe.TLS) },
			want:    leading{diag.Error, diag.TLSProtocolMismatch, "kube-apiserver.service:3"},
			says:    "Read etcd's log",
			verdict: rank.Unusable,
		},
	})
}
