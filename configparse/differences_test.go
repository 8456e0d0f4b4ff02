package configparse_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCaseCountsInPathsAlone(t *testing.T) {
	tests := []struct {
		variable string
		a, b     string
		differ   bool
	}{
		{variable: "DATA_DIR", a: "/srv/etcd", b: "/srv/Etcd", differ: true},
		{variable: "WAL_DIR", a: "wal", b: "WAL", differ: true},
		{variable: "TRUSTED_CA_FILE", a: "/ca.pem", b: "/CA.pem", differ: true},
		{variable: "LOG_OUTPUTS", a: "stderr,/log/etcd", b: "stderr,/log/Etcd", differ: true},
		{variable: "LISTEN_PEER_URLS", a: "unix://peer:1", b: "unix://Peer:1", differ: true},
		{variable: "DISCOVERY_PROXY", a: "http://a/path", b: "http://a/Path", differ: true},
		{variable: "DISCOVERY_PROXY", a: "http://a/Path", b: "HTTP://A/Path"},
		{variable: "CLIENT_CERT_AUTH", a: "true", b: "True"},
		{variable: "ADVERTISE_CLIENT_URLS", a: "http://a:1,http://b:1", b: "HTTP://B:1,http://A:1"},
		{variable: "INITIAL_CLUSTER", a: "a=http://host:1", b: "a=http://HOST:1"},
	}
	for _, tt := range tests {
		t.Run(tt.a+" and "+tt.b, func(t *testing.T) {
			cfg := files{
				"a.env": "ETCD_" + tt.variable + "=" + tt.a,
				"b.env": "ETCD_" + tt.variable + "=" + tt.b,
			}.parse()
			if !tt.differ {
				assert.Empty(t, cfg.Findings)
				return
			}
			require.NotEmpty(t, cfg.Findings)
			assert.Equal(t, "warning config-conflict a.env:1", verdicts(cfg)[0])
		})
	}
}

func TestCaseDoesNotCountInTheHostsOfAnOverride(t *testing.T) {
	const command = "kube-apiserver --etcd-servers=http://a:1 --etcd-servers-overrides="
	cfg := files{
		"a.sh": command + "'/events#http://a:2;http://b:2'",
		"b.sh": command + "'/events#http://A:2;http://B:2'",
	}.parse()
	assert.Empty(t, findings(cfg))
}
