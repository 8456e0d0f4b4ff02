package rules

import (
	"testing"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/facts"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
	"github.com/etcdpreflight/etcdpreflight/tlsutil"
)

func TestCloudIdentity(t *testing.T) {
	const keystone = "https://192.0.2.9:5000"
	const cloudConfig = "[Global]\nauth-url=" + keystone + "/v3\n"
	testRule(t, cloudIdentity, []ruleTest{
		{
			name: "a CA that is on the node, and not named",
			change: func(s *sitetest.Site) {
				s.Files["/cloud.conf"] = cloudConfig
				s.Fail(keystone, probe.TLS)
				s.Edit = func(n *facts.Node) {
					n.Nearby = []tlsutil.File{n.API.CA}
					for i, p := range n.Probes {
						if p.Role == facts.Cloud {
							n.Probes[i].Handshake = &tlsutil.Handshake{
								Chain: n.API.Cert.Certificates,
								Error: "x509: unknown",
							}
						}
					}
				}
			},
			want:    leading{diag.Error, diag.TLSServerUntrusted, "cloud.conf"},
			edit:    "ca-file=\"/pki/ca.pem\"",
			verdict: rank.Usable,
		},
		{
			name:    "no verification",
			change:  func(s *sitetest.Site) { s.Files["/cloud.conf"] = cloudConfig + "tls-insecure=true\n" },
			want:    leading{diag.Warning, diag.TLSInsecure, "cloud.conf:2"},
			verdict: rank.Usable,
		},
		{
			name:    "a service that is down",
			change:  func(s *sitetest.Site) { s.Files["/cloud.conf"] = cloudConfig },
			skips:   "it gave no certificate",
			verdict: rank.Usable,
		},
	})
}
