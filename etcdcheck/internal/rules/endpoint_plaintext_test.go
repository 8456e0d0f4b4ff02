package rules

import (
	"testing"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
)

func TestEndpointPlaintext(t *testing.T) {
	offlineAt := func(url string) func(*sitetest.Site) {
		return func(s *sitetest.Site) {
			s.Offline = true
			delete(s.Files, sitetest.EnvFile)
			delete(s.Files, sitetest.EtcdUnit)
			s.Dial(url)
		}
	}
	testRule(t, endpointPlaintext, []ruleTest{
		{
			name:    "to another host",
			change:  offlineAt("http://192.0.2.2:2379"),
			want:    leading{diag.Warning, diag.TLSInsecure, "kube-apiserver.service:3"},
			verdict: rank.Unknown,
		},
		{
			name:    "on loopback",
			change:  offlineAt("http://127.0.0.1:2379"),
			want:    leading{diag.Info, diag.TLSInsecure, "kube-apiserver.service:3"},
			verdict: rank.Unknown,
		},
	})
}
