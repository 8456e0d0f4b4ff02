package configparse_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/configparse"
)

func TestIgnoredSettingsAreNamed(t *testing.T) {
	tests := []struct {
		name    string
		files   files
		verdict string
		flags   []string
	}{
		{
			name: "flags and variables beside a config file",
			files: files{
				units + "etcd.service": unit(
					"Environment=ETCD_CORS=a",
					"ExecStart=/bin/etcd --config-file=/e.yml -wal-dir=/w --data-dir=/d"),
				"/e.yml": "data-dir: /d",
			},
			verdict: "warning config-ignored " + units + "etcd.service:2",
			flags:   []string{"cors", "wal-dir"},
		},
		{
			name:    "a misspelt variable",
			files:   files{"/etc/etcd.env": "ETCD_NAME=a\nETCD_LISTEN_CLIENT_URL=http://a:1"},
			verdict: "info config-ignored /etc/etcd.env:2",
			flags:   []string{"listen-client-urls"},
		},
		{
			name:    "a misspelt key",
			files:   files{"/etc/etcd/etcd.yml": "data-dir: /d\nwal_dir: /w"},
			verdict: "warning config-ignored /etc/etcd/etcd.yml:2",
			flags:   []string{"wal-dir"},
		},
		{
			name: "a shadowed variable",
			files: files{
				manifests + "etcd.yaml": pod("etcd",
					"image: etcd:3.3.1\nargs: [--name=a]\nenv: [{name: ETCD_NAME, value: b}]"),
			},
			verdict: "warning config-ignored " + manifests + "etcd.yaml:7",
			flags:   []string{"name"},
		},
		{
			name: "exported variables",
			files: files{
				units + "etcd.service": unit("EnvironmentFile=/env", "ExecStart=/bin/etcd"),
				"/env":                 "export ETCD_NAME=a\nexport ETCD_DATA_DIR=/d",
			},
			verdict: "error config-ignored /env:1",
			flags:   []string{"name", "data-dir"},
		},
		{
			name: "a leftover file",
			files: files{
				units + "etcd.service": unit("ExecStart=/bin/etcd --name=a --data-dir=/new"),
				"/etc/etcd.env":        "ETCD_NAME=a\nETCD_DATA_DIR=/old\nETCD_WAL_DIR=/w",
			},
			verdict: "info config-ignored " + units + "etcd.service:2",
			flags:   []string{"data-dir", "wal-dir"},
		},
		{
			name:    "a key that kubeadm does not know",
			files:   files{"/etc/kubernetes/kubeadm.yaml": kubeadm("v1beta4", "etcd: {owner: a}")},
			verdict: "warning config-ignored /etc/kubernetes/kubeadm.yaml:3",
			flags:   []string{"owner"},
		},
		{
			name:    "tls-insecure that is not exactly true",
			files:   files{"/etc/kubernetes/cloud.conf": "[Global]\nauth-url=https://k\ntls-insecure=1"},
			verdict: "warning config-ignored /etc/kubernetes/cloud.conf:3",
			flags:   []string{"tls-insecure"},
		},
		{
			name:    "a cloud certificate without its key",
			files:   files{"/etc/kubernetes/cloud.conf": "[Global]\nauth-url=https://k\ncert-file=/c"},
			verdict: "warning config-ignored /etc/kubernetes/cloud.conf:3",
			flags:   []string{"cert-file"},
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			cfg, err := configparse.Discover(tt.files.tree(t))
			require.NoError(t, err)
			require.Equal(t, []string{tt.verdict}, verdicts(cfg))
			assert.Equal(t, tt.flags, findings(cfg)[0].Flags)
		})
	}
}
