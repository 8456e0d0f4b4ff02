package configparse_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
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
