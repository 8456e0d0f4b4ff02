package configparse_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/configparse"
)

func TestGroupsOfAUnit(t *testing.T) {
	const start = "ExecStart=/bin/etcd"
	tests := []struct {
		name string
		unit string
		want []string
	}{
		{"none", unit("User=etcd", start), nil},
		{
			"the primary group is first",
			unit("SupplementaryGroups=ssl-cert 4", "Group=etcd", "SupplementaryGroups=adm", start),
			[]string{"etcd", "ssl-cert", "4", "adm"},
		},
		{
			"an empty list resets",
			unit("SupplementaryGroups=a", "SupplementaryGroups=", "SupplementaryGroups=b", start),
			[]string{"b"},
		},
		{"a container has its own", unit("Group=docker", "ExecStart=/bin/docker run etcd:v3.5.9 etcd"), nil},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			cfg := files{"etcd.service": tt.unit}.parse()
			require.Len(t, cfg.Etcd, 1)
			assert.Equal(t, tt.want, cfg.Etcd[0].Groups)
		})
	}
}

func TestUnsetEnvironment(t *testing.T) {
	cfg := files{"f": unit(
		"UnsetEnvironment=ETCD_NAME ETCD_MAX_WALS=1 ETCD_MAX_SNAPSHOTS=1",
		"Environment=ETCD_NAME=b ETCD_MAX_WALS=1 ETCD_MAX_SNAPSHOTS=2",
		"ExecStart=/bin/etcd --name=a",
	)}.parse()
	assert.Equal(t, []string{"max-snapshots=2 f:3", "name=a f:4"}, stated(cfg))
	assert.Empty(t, verdicts(cfg))
}

func TestDiscoversEnabledInstances(t *testing.T) {
	const template = "/lib/systemd/system/etcd@.service"
	cfg, err := configparse.Discover(files{
		template: unit("ExecStart=/bin/etcd --name=%i --listen-client-urls=http://127.0.0.1:${PORT}"),

		units + "multi-user.target.wants/etcd@a.service": "-> " + template,
		units + "multi-user.target.wants/etcd@b.service": "-> " + template,
		units + "etcd@.service.d/port.conf":              unit("Environment=PORT=1"),
		units + "etcd@b.service.d/port.conf":             unit("Environment=PORT=2"),
	}.tree(t))
	require.NoError(t, err)
	var got []string
	for _, p := range cfg.Etcd {
		got = append(got, p.Get("name").Value+" "+p.Get("listen-client-urls").Value)
	}
	assert.Equal(t, []string{"a http://127.0.0.1:1", "b http://127.0.0.1:2"}, got)
}

func TestBracesAreAdvisedOnlyWhereSystemdExpands(t *testing.T) {
	inUnit := findings(files{"f": unit("Environment=N=a", "ExecStart=/bin/etcd --name=$N")}.parse())
	require.Len(t, inUnit, 1)
	assert.Contains(t, inUnit[0].Fix, "Write ${N}")

	inPod := findings(files{"f": pod("etcd", "command: [etcd, --name=$N]")}.parse())
	require.Len(t, inPod, 1)
	assert.NotContains(t, inPod[0].Fix, "${N}")
}
