package rules

import (
	"testing"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
)

func TestEndpointScheme(t *testing.T) {
	testRule(t, endpointScheme, []ruleTest{
		{
			name: "http against TLS",
			change: func(s *sitetest.Site) {
				s.Offline = true
				s.Dial("http://192.0.2.1:2379")
			},
			want:    leading{diag.Error, diag.EndpointSchemeMismatch, "kube-apiserver.service:3"},
			edit:    "https://192.0.2.1:2379",
			verdict: rank.Unusable,
		},
		{
			name: "https against plaintext is never edited",
			change: func(s *sitetest.Site) {
				s.Dial(sitetest.ClientURL(2))
				s.Fail(sitetest.ClientURL(2), probe.WantsPlain)
			},
			want:    leading{diag.Error, diag.EndpointSchemeMismatch, "kube-apiserver.service:3"},
			says:    "etcd serves plaintext",
			verdict: rank.Unusable,
		},
		{
			name:    "a mixed list whose first endpoint is right",
			change:  func(s *sitetest.Site) { s.Dial(sitetest.ClientURL(1), "http://192.0.2.2:2379") },
			want:    leading{diag.Warning, diag.EndpointSchemeMismatch, "kube-apiserver.service:3"},
			says:    "mixes schemes",
			edit:    "https://192.0.2.2:2379",
			verdict: rank.Usable,
		},
	})
}
