package rules

import (
	"testing"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
)

func TestEndpointLearner(t *testing.T) {
	amongVoters := func(s *sitetest.Site) {
		s.Dial(sitetest.ClientURL(1), sitetest.ClientURL(2))
		s.Fail(sitetest.ClientURL(2), probe.Learner)
	}
	testRule(t, endpointLearner, []ruleTest{
		{
			name: "the only endpoint",
			change: func(s *sitetest.Site) {
				for n := 1; n <= 3; n++ {
					s.Answer(sitetest.ClientURL(n), func(r *probe.Result) {
						r.View.Members[0].Learner = true
						if n == 1 {
							*r = sitetest.Failed(*r, probe.Learner)
						}
					})
				}
			},
			want: leading{diag.Error, diag.EndpointLearner, "kube-apiserver.service:3"},
			says: "etcdctl --endpoints=https://192.0.2.2:2379,https://192.0.2.3:2379 " +
				"--cacert=/pki/ca.pem --cert=/pki/server.pem --key=/pki/server-key.pem member promote a1",
			verdict: rank.Unusable,
		},
		{
			name:    "among voters, with a client that knows its refusal",
			change:  amongVoters,
			want:    leading{diag.Warning, diag.EndpointLearner, "kube-apiserver.service:3"},
			verdict: rank.Usable,
		},
		{
			name:    "among voters, with an older client",
			change:  amongVoters,
			options: func(o *model.Options) { o.KubernetesVersion = "1.33.0" },
			want:    leading{diag.Error, diag.EndpointLearner, "kube-apiserver.service:3"},
			verdict: rank.Unusable,
		},
	})
}
