package rules

import (
	"testing"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
)

func TestEndpointProxy(t *testing.T) {
	const proxy = "Environment=HTTPS_PROXY=http://proxy.test:3128\n"
	testRule(t, endpointProxy, []ruleTest{
		{
			name: "a proxy that gives no tunnel",
			change: func(s *sitetest.Site) {
				s.Files[sitetest.APIUnit] += proxy
				s.Fail(sitetest.ClientURL(1), probe.Proxy)
			},
			want:    leading{diag.Error, diag.EndpointProxied, "kube-apiserver.service:3"},
			says:    "through proxy.test:3128",
			verdict: rank.Unusable,
		},
		{
			name:    "a proxy that reaches etcd",
			change:  func(s *sitetest.Site) { s.Files[sitetest.APIUnit] += proxy },
			want:    leading{diag.Warning, diag.EndpointProxied, "kube-apiserver.service:3"},
			verdict: rank.Usable,
		},
		{
			name: "offline, it may",
			change: func(s *sitetest.Site) {
				s.Offline = true
				s.Files[sitetest.APIUnit] += proxy
			},
			want:    leading{diag.Warning, diag.EndpointProxied, "kube-apiserver.service:3"},
			verdict: rank.Unknown,
		},
		{
			name: "an exempt endpoint",
			change: func(s *sitetest.Site) {
				s.Files[sitetest.APIUnit] += proxy + "Environment=no_proxy=192.0.2.0/24\n"
			},
			verdict: rank.Usable,
		},
	})
}
