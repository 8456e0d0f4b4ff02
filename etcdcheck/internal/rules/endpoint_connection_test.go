package rules

import (
	"testing"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
)

func TestEndpointConnection(t *testing.T) {
	const balancer = "https://192.0.2.9:2379"
	atBalancer := func(failure probe.Failure) func(*sitetest.Site) {
		return func(s *sitetest.Site) {
			delete(s.Files, sitetest.EnvFile)
			delete(s.Files, sitetest.EtcdUnit)
			s.Dial(balancer)
			s.Fail(balancer, failure)
		}
	}
	testRule(t, endpointConnection, []ruleTest{
		{
			name:    "no such name",
			change:  atBalancer(probe.DNS),
			want:    leading{diag.Error, diag.EndpointDNS, "kube-apiserver.service:3"},
			verdict: rank.Unusable,
		},
		{
			name:    "refused",
			change:  atBalancer(probe.Refused),
			want:    leading{diag.Error, diag.EndpointRefused, "kube-apiserver.service:3"},
			says:    "Start etcd on 192.0.2.9",
			verdict: rank.Unusable,
		},
		{
			name:    "no route",
			change:  atBalancer(probe.Unreachable),
			want:    leading{diag.Error, diag.EndpointUnreachable, "kube-apiserver.service:3"},
			verdict: rank.Unusable,
		},
		{
			name:    "dropped packets",
			change:  atBalancer(probe.ConnectTimeout),
			want:    leading{diag.Error, diag.EndpointTimeout, "kube-apiserver.service:3"},
			says:    "firewalls",
			verdict: rank.Unusable,
		},
		{
			name:    "silence",
			change:  atBalancer(probe.Silent),
			want:    leading{diag.Error, diag.EndpointTimeout, "kube-apiserver.service:3"},
			says:    "frozen",
			verdict: rank.Unusable,
		},
		{
			name:    "another server",
			change:  atBalancer(probe.NotEtcd),
			want:    leading{diag.Error, diag.EndpointNotEtcd, "kube-apiserver.service:3"},
			verdict: rank.Unusable,
		},
		{
			name:    "etcd 2",
			change:  atBalancer(probe.V2),
			want:    leading{diag.Error, diag.ClusterVersionUnsupported, "kube-apiserver.service:3"},
			verdict: rank.Unusable,
		},
		{
			name: "a load balancer whose only member is stopped",
			change: func(s *sitetest.Site) {
				s.Dial(balancer)
				s.Fail(balancer, probe.Closed)
				s.Stop(1, 2, 3)
			},
			want:    leading{diag.Error, diag.EndpointRefused, "kube-apiserver.service:3"},
			says:    "Start etcd on this node",
			verdict: rank.Unusable,
		},
	})
}
