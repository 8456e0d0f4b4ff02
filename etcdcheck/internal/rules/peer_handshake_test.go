package rules

import (
	"testing"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/facts"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
	"github.com/etcdpreflight/etcdpreflight/membership"
	"github.com/etcdpreflight/etcdpreflight/tlsutil"
)

func TestPeerHandshake(t *testing.T) {
	testRule(t, peerHandshake, []ruleTest{
		{
			name: "a peer in plaintext, while the member is down",
			change: func(s *sitetest.Site) {
				s.Stop(1)
				s.Fail(sitetest.PeerURL(2), probe.WantsPlain)
			},
			want:    leading{diag.Error, diag.MemberPeerURLMismatch, "etcd.env:7"},
			says:    "same scheme",
			verdict: rank.Unusable,
		},
		{
			name: "a peer that rejects a member that still serves",
			change: func(s *sitetest.Site) {
				s.Stop(2)
				s.Answer(sitetest.PeerURL(2), func(r *probe.Result) {
					*r = sitetest.Failed(*r, probe.TLS)
					r.Handshake = &tlsutil.Handshake{
						CertRequested: true,
						Error:         "remote error: tls: unknown certificate authority",
					}
				})
			},
			want:    leading{diag.Warning, diag.TLSClientUntrusted, "etcd.env:12"},
			verdict: rank.Usable,
		},
		{
			name: "an entry of initial-cluster that a joined member no longer reads",
			change: func(s *sitetest.Site) {
				s.Stop(1)
				s.Replace(sitetest.EnvFile, "m3=https://192.0.2.3", "m3=https://192.0.2.7")
				s.Fail("https://192.0.2.7:2380", probe.WantsPlain)
				s.Edit = func(n *facts.Node) { n.Members[0].Data = &membership.DataDir{ID: "a1", ClusterID: "c1"} }
			},
			verdict: rank.Unusable,
		},
	})
}
