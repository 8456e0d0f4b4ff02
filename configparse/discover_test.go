package configparse_test

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/configparse"
)

// tree writes the files under a new root. Content that starts with "-> " is a symlink's target.
func (f files) tree(t *testing.T) string {
	t.Helper()
	root := t.TempDir()
	for path, text := range f {
		path = filepath.Join(root, path)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o750))
		if target, ok := strings.CutPrefix(text, "-> "); ok {
			require.NoError(t, os.Symlink(target, path))
		} else {
			require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		}
	}
	return root
}

const (
	manifests = "/etc/kubernetes/manifests/"
	units     = "/etc/systemd/system/"
)

func TestDiscoversEachLayout(t *testing.T) {
	api := func(url string) string {
		return pod("kube-apiserver", "command: [kube-apiserver, --etcd-servers="+url+"]")
	}
	external := kubeadm("v1beta4", "etcd: {external: {endpoints: [http://k:1]}}")
	debianUnit := unit(
		"Environment=ETCD_NAME=a",
		"EnvironmentFile=-/etc/default/%p",
		"#ExecStart=/bin/false",
		"ExecStart=/usr/bin/etcd $DAEMON_ARGS",
	)
	tests := []struct {
		name            string
		files           files
		want, verdicts  []string
		skippedMentions string
	}{
		{
			name: "kubeadm, beside pods and files that are none of our business",
			files: files{
				manifests + "etcd.yaml":               pod("etcd", "command: [etcd, --name=a]"),
				manifests + "kube-apiserver.yaml":     api("http://m:1"),
				manifests + "kube-scheduler.yaml":     "{broken",
				manifests + ".etcd.yaml.swp":          "\x00",
				"/etc/kubernetes/kubeadm-config.yaml": kubeadm("v1beta4", ""),
			},
			want: []string{
				"name=a " + manifests + "etcd.yaml:6",
				"etcd-servers=http://m:1 " + manifests + "kube-apiserver.yaml:6",
			},
		},
		{
			name: "a manifest outranks the kubeadm config",
			files: files{
				manifests + "kube-apiserver.yaml": api("http://m:1"),
				"/etc/kubernetes/kubeadm.yaml":    external,
			},
			want:     []string{"etcd-servers=http://m:1 " + manifests + "kube-apiserver.yaml:6"},
			verdicts: []string{"warning config-conflict " + manifests + "kube-apiserver.yaml:6"},
		},
		{
			name: "a backup beside a manifest",
			files: files{
				manifests + "kube-apiserver.yaml":     api("http://m:1"),
				manifests + "kube-apiserver.yaml.bak": api("http://old:1"),
			},
			want:     []string{"etcd-servers=http://m:1 " + manifests + "kube-apiserver.yaml:6"},
			verdicts: []string{"error config-conflict " + manifests + "kube-apiserver.yaml:6"},
		},
		{
			name: "the kubelet's own manifest directory",
			files: files{
				"/var/lib/kubelet/config.yaml": "staticPodPath: /pods",
				"/pods/a.yaml":                 api("http://m:1"),
			},
			want: []string{"etcd-servers=http://m:1 /pods/a.yaml:6"},
		},
		{
			name: "kubespray on the host, with events",
			files: files{
				units + "etcd.service": unit(
					"EnvironmentFile=-/etc/etcd.env",
					"ExecStart=/usr/local/bin/etcd",
				),
				"/etc/etcd.env": "ETCD_NAME=a\nETCD_PROXY=off",
				units + "etcd-events.service": unit(
					"EnvironmentFile=-/etc/etcd-events.env",
					"ExecStart=/usr/local/bin/etcd",
				),
				"/etc/etcd-events.env": "" +
					"ETCD_LISTEN_CLIENT_URLS=http://0.0.0.0:2383\n" +
					"ETCD_ADVERTISE_CLIENT_URLS=http://a:2383",
				units + "etcd-backup.service":         unit("ExecStart=/usr/bin/etcdctl snapshot save /b"),
				"/etc/kubernetes/kubeadm-config.yaml": external,
			},
			want: []string{
				"name=a /etc/etcd.env:1",
				"proxy=off /etc/etcd.env:2",
				"advertise-client-urls=http://a:2383 /etc/etcd-events.env:2",
				"listen-client-urls=http://0.0.0.0:2383 /etc/etcd-events.env:1",
				"etcd-servers=http://k:1 /etc/kubernetes/kubeadm-config.yaml:3",
			},
		},
		{
			name: "kubespray in docker, where quotes stay",
			files: files{
				units + "etcd.service": unit(
					"EnvironmentFile=-/etc/etcd.env",
					"ExecStart=/usr/local/bin/etcd",
				),
				"/etc/etcd.env": `ETCD_NAME="a"`,
				"/usr/local/bin/etcd": "" +
					"#!/bin/bash\n" +
					"/usr/bin/docker run \\\n" +
					" --env-file=/etc/etcd.env \\\n" +
					" --net=host \\\n" +
					" --name=etcd1 \\\n" +
					" quay.io/coreos/etcd:v3.5.16 \\\n" +
					" /usr/local/bin/etcd \\\n" +
					" \"$@\"",
			},
			want: []string{`name="a" /etc/etcd.env:1`},
		},
		{
			name: "StarlingX on Debian, with a stale file",
			files: files{
				"/lib/systemd/system/etcd.service": debianUnit,
				units + "etcd2.service":            "-> /lib/systemd/system/etcd.service",
				units + "etcd.service.d/etcd-override.conf": unit(
					"ExecStart=",
					`ExecStart=-/bin/bash -c "GOMAXPROCS=$(nproc) /usr/bin/etcd"`,
				),
				"/etc/default/etcd":   `ETCD_NAME="controller"`,
				"/etc/etcd/etcd.conf": `ETCD_NAME="old"`,
			},
			want:     []string{"name=controller /etc/default/etcd:1"},
			verdicts: []string{"info config-ignored /etc/default/etcd:1"},
		},
		{
			name:  "StarlingX on CentOS, with no unit",
			files: files{"/etc/etcd/etcd.conf": `ETCD_NAME="controller"`},
			want:  []string{"name=controller /etc/etcd/etcd.conf:1"},
		},
		{
			name: "Debian's package",
			files: files{
				"/lib/systemd/system/etcd.service": debianUnit,
				"/etc/default/etcd":                "## ETCD_NAME=x",
			},
			want: []string{"name=a /lib/systemd/system/etcd.service:2"},
		},
		{
			name: "RHEL's package passes its variables as flags too",
			files: files{
				"/usr/lib/systemd/system/etcd.service": unit(
					"EnvironmentFile=-/etc/etcd/etcd.conf",
					`ExecStart=/bin/bash -c "GOMAXPROCS=$(nproc) /usr/bin/etcd --name=\"${ETCD_NAME}\""`,
				),
				"/etc/etcd/etcd.conf": `ETCD_NAME="a"`,
			},
			want:     []string{"name=a /etc/etcd/etcd.conf:1"},
			verdicts: []string{"error config-conflict /usr/lib/systemd/system/etcd.service:3"},
		},
		{
			name: "a masked unit",
			files: files{
				units + "etcd.service":             "-> /dev/null",
				"/lib/systemd/system/etcd.service": debianUnit,
				manifests + "a.yaml":               api("http://m:1"),
			},
			want: []string{"etcd-servers=http://m:1 " + manifests + "a.yaml:6"},
		},
		{
			name: "a missing environment file",
			files: files{
				units + "etcd.service": unit("EnvironmentFile=/gone", "ExecStart=/bin/etcd"),
			},
			verdicts: []string{"error config-unreadable " + units + "etcd.service:2"},
		},
		{
			name: "kops, through an absolute symlink",
			files: files{
				manifests + "etcd.manifest": "-> /mnt/v/etcd.manifest",
				"/mnt/v/etcd.manifest": pod(
					"etcd",
					"command: [/bin/sh, -c, etcd >/log]\nenv: [{name: ETCD_NAME, value: a}]",
				),
			},
			want: []string{"name=a " + manifests + "etcd.manifest:7"},
		},
		{
			name: "kops' etcd-manager",
			files: files{
				manifests + "etcd-main.manifest": pod(
					"m",
					"command: [/bin/sh, -c, exec /etcd-manager --v=2]",
				),
				manifests + "a.manifest": api("http://m:1"),
			},
			want:            []string{"etcd-servers=http://m:1 " + manifests + "a.manifest:6"},
			skippedMentions: "no file holds",
		},
		{
			name: "RKE2",
			files: files{
				"/var/lib/rancher/rke2/agent/pod-manifests/etcd.yaml": pod(
					"etcd",
					"command: [etcd, --config-file=/c/config]\n"+
						"volumeMounts: [{name: c, mountPath: /c}]",
				) +
					"  volumes: [{name: c, hostPath: {path: /var/lib/rancher/rke2/server/db/etcd}}]",
				"/var/lib/rancher/rke2/server/db/etcd/config": "name: a",
			},
			want: []string{
				"config-file=/c/config /var/lib/rancher/rke2/agent/pod-manifests/etcd.yaml:6",
				"name=a /var/lib/rancher/rke2/server/db/etcd/config:1",
			},
		},
		{
			name: "a cloud's CA outside the pod's mounts",
			files: files{
				manifests + "kube-controller-manager.yaml": pod(
					"c",
					"command: [kube-controller-manager, --cloud-config=/c]\n"+
						"volumeMounts: [{name: c, mountPath: /c}]",
				) +
					"  volumes: [{name: c, hostPath: {path: /cloud}}]",
				"/cloud": "[Global]\nauth-url=https://k\nca-file=/ca",
			},
			want:     []string{"auth-url=https://k /cloud:2", "ca-file=/ca /cloud:3"},
			verdicts: []string{"error tls-file-unreadable /cloud:3"},
		},
		{
			name: "kubespray's Secret for the external provider",
			files: files{
				"/etc/kubernetes/external-openstack-cloud-config-secret.yml": "" +
					"kind: Secret\n" +
					"data:\n" +
					"  cloud.conf: " +
					base64.StdEncoding.EncodeToString([]byte("[Global]\n\n\nauth-url=https://k")),
			},
			want: []string{
				"auth-url=https://k /etc/kubernetes/external-openstack-cloud-config-secret.yml:3",
			},
		},
		{
			name:     "a symlink loop",
			files:    files{"/etc/etcd.env": "-> /etc/etcd.env"},
			verdicts: []string{"error config-unreadable /etc/etcd.env"},
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			cfg, err := configparse.Discover(tt.files.tree(t))
			require.NoError(t, err)
			assert.Empty(t, cmp.Diff(tt.want, stated(cfg)))
			assert.Empty(t, cmp.Diff(tt.verdicts, verdicts(cfg)), findings(cfg))
			if tt.skippedMentions != "" {
				require.Len(t, cfg.Skipped, 1)
				assert.Contains(t, cfg.Skipped[0].Reason, tt.skippedMentions)
			}
		})
	}
}

func TestNothingToDiscover(t *testing.T) {
	_, err := configparse.Discover(files{"/var/lib/rancher/k3s/server/token": "x"}.tree(t))
	require.ErrorIs(t, err, configparse.ErrNotFound)
	require.ErrorContains(t, err, "k3s")

	_, err = configparse.Discover(filepath.Join(t.TempDir(), "absent"))
	require.ErrorIs(t, err, os.ErrNotExist)
}

func TestNoPathLeavesTheRoot(t *testing.T) {
	outside := filepath.Join(files{"env": "ETCD_NAME=outside"}.tree(t), "env")
	for _, target := range []string{outside, "../../../../../../.." + outside} {
		root := files{
			units + "etcd.service": unit(
				"EnvironmentFile=-/link",
				"EnvironmentFile=-/"+target,
				"ExecStart=/bin/etcd",
			),
			"/link": "-> " + target,
		}.tree(t)
		cfg, err := configparse.Discover(root)
		require.NoError(t, err)
		assert.Empty(t, stated(cfg))
		assert.Empty(t, stated(configparse.Load(root, outside)))
	}
}

func TestLoadNamesFilesAsTheNodeDoes(t *testing.T) {
	root := files{"/etc/e.conf": "ETCD_NAME=a"}.tree(t)
	for _, name := range []string{"/etc/e.conf", "etc/e.conf", filepath.Join(root, "etc/e.conf")} {
		assert.Equal(t, []string{"name=a /etc/e.conf:1"}, stated(configparse.Load(root, name)), name)
	}
}
