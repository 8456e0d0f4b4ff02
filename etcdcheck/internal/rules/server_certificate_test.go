package rules

import (
	"testing"
	"time"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
	"github.com/etcdpreflight/etcdpreflight/internal/certs"
)

func TestServerCertificate(t *testing.T) {
	expired := certs.Spec{NotAfter: time.Now().Add(-time.Hour)}
	testRule(t, serverCertificate, []ruleTest{
		{
			name: "expired, on a host with etcd alone",
			change: func(s *sitetest.Site) {
				delete(s.Files, sitetest.APIUnit)
				s.Issue("server", expired)
			},
			want:    leading{diag.Error, diag.TLSExpired, "etcd.env:9"},
			verdict: rank.Unknown,
		},
		{
			name: "expired, while the API server dials another member",
			change: func(s *sitetest.Site) {
				s.Dial(sitetest.ClientURL(2))
				s.Issue("server", expired)
			},
			want:    leading{diag.Warning, diag.TLSExpired, "etcd.env:9"},
			verdict: rank.Usable,
		},
	})
}
