package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/etcdtest"
	"github.com/etcdpreflight/etcdpreflight/examples/internal/node"
)

func TestParameters(t *testing.T) {
	c, empty := etcdtest.New(t, etcdtest.Options{}), t.TempDir()
	url := c.Endpoints()[0]
	tests := []struct {
		name, parameters string
		failed           bool
		msg              string
	}{
		{
			name: "all as strings",
			parameters: `"endpoints":"URL, URL","offline":"no","timeout":"60",` +
				`"wait":"","ignore":null,"_ansible_check_mode":true`,
			msg: "usable",
		},
		{
			name:       "all typed",
			parameters: `"endpoints":["URL"],"offline":true,"timeout":0.5,"load_balancers":["a:1"]`,
			msg:        "unknown",
		},
		{
			name:       "waiting",
			parameters: `"endpoints":"URL","wait":"1m"`,
			msg:        "usable",
		},
		{
			name:       "a fault",
			parameters: `"endpoints":"http://127.0.0.1:1"`,
			failed:     true,
			msg:        "nothing listens there. Fix: Start etcd",
		},
		{
			name:       "waiting in vain",
			parameters: `"endpoints":"http://127.0.0.1:1","wait":0.5`,
			failed:     true,
			msg:        "gave up waiting",
		},
		{
			name:       "an unknown parameter",
			parameters: `"endpoint":"URL"`,
			failed:     true,
			msg:        `unsupported parameter "endpoint"`,
		},
		{
			name:       "a bad boolean",
			parameters: `"offline":"maybe"`,
			failed:     true,
			msg:        "parameter offline",
		},
		{
			name:       "files without endpoints",
			parameters: `"ca_file":"/ca"`,
			failed:     true,
			msg:        "need endpoints",
		},
		{
			name:       "no observations",
			parameters: `"observations":[]`,
			failed:     true,
			msg:        "each node",
		},
		{
			name:       "nothing found",
			parameters: `"offline":false`,
			failed:     true,
			msg:        "no etcd or kube-apiserver configuration",
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "args")
			parameters := strings.ReplaceAll(tt.parameters, "URL", url)
			content := fmt.Appendf(nil, `{"root":%q,%s}`, empty, parameters)
			require.NoError(t, os.WriteFile(file, content, 0o600))
			r := run(t.Context(), []string{file})
			assert.Equal(t, tt.failed, r.Failed, r.Msg)
			assert.Contains(t, r.Msg, tt.msg)
			assert.False(t, r.Changed)
		})
	}
}

func TestTaskFilesUnderRealAnsible(t *testing.T) {
	if _, err := exec.LookPath("ansible-playbook"); err != nil {
		t.Skip("ansible-playbook is not installed; Debian's ansible-core has it")
	}
	work := t.TempDir()
	module := filepath.Join(work, "library", "etcd_preflight")
	build := exec.CommandContext(t.Context(), "go", "build", "-o", module, ".")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	output, err := build.CombinedOutput()
	require.NoError(t, err, string(output))

	c := etcdtest.New(t, etcdtest.Options{Members: 3, TLS: true})
	roots := make([]string, len(c.Members))
	for i, m := range c.Members {
		roots[i] = t.TempDir()
		require.NoError(t, node.Install(roots[i], c, m, c.Endpoints()))
	}
	ca, err := os.ReadFile(c.CAFile)
	require.NoError(t, err)
	require.NoError(t, node.Write(roots[0], "/etc/etcd/ca.crt", string(ca)))
	require.NoError(t, os.MkdirAll(roots[0]+"/etc/kubernetes/pki", 0o750))
	for _, ext := range []string{".crt", ".key"} {
		kubesprayPath := roots[0] + "/etc/ssl/etcd/ssl/client" + ext
		kubeadmPath := roots[0] + "/etc/kubernetes/pki/apiserver-etcd-client" + ext
		require.NoError(t, os.Link(kubesprayPath, kubeadmPath))
	}
	type vars = map[string]any
	kubespray := func(keyFile string) vars {
		return vars{
			"etcd_access_addresses":        strings.Join(c.Endpoints(), ","),
			"etcd_events_access_addresses": c.Endpoints()[0],
			"etcd_events_cluster_enabled":  true,
			"etcd_cert_dir":                "/etc/ssl/etcd/ssl",
			"kube_etcd_cacert_file":        "ca.crt",
			"kube_etcd_cert_file":          "client.crt",
			"kube_etcd_key_file":           keyFile,
			"etcd_deployment_type":         "host",
		}
	}
	starlingx := func(endpoint string) vars {
		return vars{
			"etcd_endpoint":       endpoint,
			"kubeadm_pki_dir":     "/etc/kubernetes/pki",
			"etcd_preflight_wait": 20,
		}
	}
	tests := []struct {
		name, tasks string
		hosts       []string
		vars        vars
		failure     string
	}{
		{
			name:  "kubespray, healthy",
			tasks: "kubespray",
			hosts: roots[:1],
			vars:  kubespray("client.key"),
		},
		{
			name:    "kubespray, with another key",
			tasks:   "kubespray",
			hosts:   roots[:1],
			vars:    kubespray("etcd1.key"),
			failure: "tls-key-mismatch",
		},
		{
			name:  "StarlingX, healthy",
			tasks: "starlingx",
			hosts: roots[:1],
			vars:  starlingx(c.Endpoints()[0]),
		},
		{
			name:    "StarlingX, with the peer port",
			tasks:   "starlingx",
			hosts:   roots[:1],
			vars:    starlingx(c.Members[0].PeerURL),
			failure: "endpoint-wrong-port",
		},
		{
			name:  "a control plane, healthy",
			tasks: "control-plane",
			hosts: roots,
			vars:  vars{},
		},
		{
			name:    "a control plane with one name twice",
			tasks:   "control-plane",
			hosts:   []string{roots[0], roots[0]},
			vars:    vars{"etcd_preflight_offline": "yes"},
			failure: "both call their member",
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			tasks, err := filepath.Abs("tasks/" + tt.tasks + ".yml")
			require.NoError(t, err)
			playbook, err := json.Marshal([]vars{{
				"hosts":        "all",
				"gather_facts": false,
				"vars":         tt.vars,
				"tasks": []vars{
					{"import_tasks": tasks},
					{"assert": vars{"that": "etcd_preflight.report.verdict == 'usable'"}},
				},
			}})
			require.NoError(t, err)
			var inventory strings.Builder
			for i, root := range tt.hosts {
				fmt.Fprintf(&inventory,
					"node%d ansible_connection=local etcd_preflight_root=%s\n", i, root)
			}
			require.NoError(t, node.Write(work, "play.yml", string(playbook)))
			require.NoError(t, node.Write(work, "hosts", inventory.String()))

			play := exec.CommandContext(t.Context(),
				"ansible-playbook", "--check", "-i", "hosts", "play.yml")
			play.Dir = work
			play.Env = append(os.Environ(),
				"LC_ALL=C.UTF-8",
				"ANSIBLE_HOME="+work,
				"ANSIBLE_REMOTE_TMP="+work,
			)
			output, err := play.CombinedOutput()
			assert.Equal(t, tt.failure != "", err != nil, string(output))
			assert.Contains(t, string(output), tt.failure)
			assert.Contains(t, string(output), "changed=0")
		})
	}
}
