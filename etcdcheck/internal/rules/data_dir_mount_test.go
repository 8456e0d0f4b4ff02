package rules

import (
	"testing"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
)

func TestDataDirMount(t *testing.T) {
	const docker = "docker run --net=host --env-file=/etc/etcd.env -v /pki:/pki "
	testRule(t, dataDirMount, []ruleTest{
		{
			name:    "outside the mounts",
			change:  func(s *sitetest.Site) { s.Replace(sitetest.EtcdUnit, "/usr/bin/etcd", docker+"etcd") },
			want:    leading{diag.Warning, diag.MemberDataLost, "etcd.env:2"},
			says:    "go with the container",
			verdict: rank.Usable,
		},
		{
			name: "on a mount",
			change: func(s *sitetest.Site) {
				s.Replace(sitetest.EtcdUnit, "/usr/bin/etcd", docker+"-v /var/lib:/var/lib etcd")
			},
			verdict: rank.Usable,
		},
	})
}
