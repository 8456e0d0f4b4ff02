package rules

import (
	"testing"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
)

func TestEndpointPort(t *testing.T) {
	testRule(t, endpointPort, []ruleTest{
		{
			name: "the local peer port",
			change: func(s *sitetest.Site) {
				s.Offline = true
				s.Dial(sitetest.PeerURL(1))
			},
			want:    leading{diag.Error, diag.EndpointWrongPort, "kube-apiserver.service:3"},
			says:    "peer port",
			edit:    "https://192.0.2.1:2379",
			verdict: rank.Unusable,
		},
		{
			name: "a peer's, known from initial-cluster",
			change: func(s *sitetest.Site) {
				s.Offline = true
				s.Dial(sitetest.PeerURL(2))
			},
			want:    leading{diag.Error, diag.EndpointWrongPort, "kube-apiserver.service:3"},
			says:    "usually 2379",
			verdict: rank.Unusable,
		},
		{
			name: "a port with etcd's HTTP pages alone",
			change: func(s *sitetest.Site) {
				s.Dial("https://192.0.2.2:2381")
				s.Fail("https://192.0.2.2:2381", probe.HTTPOnly)
			},
			want:    leading{diag.Error, diag.EndpointWrongPort, "kube-apiserver.service:3"},
			edit:    "https://192.0.2.2:2379",
			verdict: rank.Unusable,
		},
	})
}
