package rules

import (
	"testing"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
	"github.com/etcdpreflight/etcdpreflight/internal/certs"
)

func TestEndpointListener(t *testing.T) {
	const elsewhere = "https://192.0.2.9:2379"
	testRule(t, endpointListener, []ruleTest{
		{
			name:    "the endpoint, which the certificate contradicts",
			change:  func(s *sitetest.Site) { s.Dial(elsewhere) },
			want:    leading{diag.Error, diag.EndpointNotServed, "kube-apiserver.service:3"},
			edit:    "--etcd-servers=https://192.0.2.1:2379",
			verdict: rank.Unusable,
		},
		{
			name: "the listener, which the certificate contradicts",
			change: func(s *sitetest.Site) {
				s.Offline = true
				s.Replace(sitetest.EnvFile, "192.0.2.1:2379", "192.0.2.9:2379")
			},
			want:    leading{diag.Error, diag.EndpointNotServed, "kube-apiserver.service:3"},
			edit:    "LISTEN_CLIENT_URLS=https://192.0.2.1:2379",
			verdict: rank.Unusable,
		},
		{
			name: "a certificate that fits both sides",
			change: func(s *sitetest.Site) {
				s.Dial(elsewhere)
				s.Issue("server", certs.Spec{Hosts: []string{"192.0.2.1", "192.0.2.9"}})
			},
			want:    leading{diag.Error, diag.EndpointNotServed, "kube-apiserver.service:3"},
			says:    "Make the two agree",
			verdict: rank.Unusable,
		},
		{
			name: "a removed member among live ones",
			change: func(s *sitetest.Site) {
				s.Dial(sitetest.ClientURL(1), sitetest.ClientURL(2), sitetest.ClientURL(3), elsewhere)
			},
			want:    leading{diag.Warning, diag.EndpointNotServed, "kube-apiserver.service:3"},
			says:    "Delete https://192.0.2.9:2379",
			edit:    "192.0.2.3:2379",
			verdict: rank.Usable,
		},
		{
			name:    "a declared load balancer",
			change:  func(s *sitetest.Site) { s.Dial(elsewhere) },
			options: func(o *model.Options) { o.LoadBalancers = []string{"192.0.2.9:2379"} },
			verdict: rank.Unusable,
		},
		{
			name: "offline, a member that only initial-cluster names",
			change: func(s *sitetest.Site) {
				s.Offline = true
				s.Dial(sitetest.ClientURL(2))
			},
			skips:   "listener of https://192.0.2.2:2379",
			verdict: rank.Unknown,
		},
	})
}
