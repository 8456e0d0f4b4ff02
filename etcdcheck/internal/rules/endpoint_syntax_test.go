package rules

import (
	"testing"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
)

func TestEndpointSyntax(t *testing.T) {
	testRule(t, endpointSyntax, []ruleTest{
		{
			name:    "no port",
			change:  func(s *sitetest.Site) { s.Dial("https://192.0.2.1") },
			want:    leading{diag.Error, diag.EndpointInvalid, "kube-apiserver.service:3"},
			edit:    "https://192.0.2.1:2379",
			verdict: rank.Unusable,
		},
		{
			name:    "one of two, which the client goes round",
			change:  func(s *sitetest.Site) { s.Dial(sitetest.ClientURL(1), "https://2001:db8::1:2379") },
			want:    leading{diag.Warning, diag.EndpointInvalid, "kube-apiserver.service:3"},
			says:    "needs brackets",
			verdict: rank.Usable,
		},
	})
}
