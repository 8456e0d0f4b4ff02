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
		{"all as strings", `"endpoints":"URL, URL","offline":"no","timeout":"60","wait":"","ignore":null,"_ansible_check_mode":true`, false, "usable"},
		{"all typed", `"endpoints":["URL"],"offline":true,"timeout":0.5,"load_balancers":["a:1"]`, false, "unknown"},
		{"waiting", `"endpoints":"URL","wait":"1m"`, false, "usable"},
		{"a fault", `"endpoints":"http://127.0.0.1:1"`, true, "nothing listens there. Fix: Start etcd"},
		{"waiting in vain", `"endpoints":"http://127.0.0.1:1","wait":0.5`, true, "gave up waiting"},
		{"an unknown parameter", `"endpoint":"URL"`, true, `unsupported parameter "endpoint"`},
		{"a bad boolean", `"offline":"maybe"`, true, "parameter offline"},
		{"files without endpoints", `"ca_file":"/ca"`, true, "need endpoints"},
		{"no observations", `"observations":[]`, true, "each node"},
		{"nothing found", `"offline":false`, true, "no etcd or kube-apiserver configuration"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "args")
			require.NoError(t, os.WriteFile(file, fmt.Appendf(nil, `{"root":%q,%s}`, empty, strings.ReplaceAll(tt.parameters, "URL", url)), 0o600))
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
	build := exec.CommandContext(t.Context(), "go", "build", "-o", filepath.Join(work, "library", "etcd_preflight"), ".")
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
		require.NoError(t, os.Link(roots[0]+"/etc/ssl/etcd/ssl/client"+ext, roots[0]+"/etc/kubernetes/pki/apiserver-etcd-client"+ext))
	}
	type vars = map[string]any
	kubespray := func(keyFile string) vars {
		return vars{
			"etcd_access_addresses": strings.Join(c.Endpoints(), ","), "etcd_events_access_addresses": c.Endpoints()[0], "etcd_events_cluster_enabled": true,
			"etcd_cert_dir": "/etc/ssl/etcd/ssl", "kube_etcd_cacert_file": "ca.crt", "kube_etcd_cert_file": "client.crt", "kube_etcd_key_file": keyFile, "etcd_deployment_type": "host",
		}
	}
	starlingx := func(endpoint string) vars {
		return vars{"etcd_endpoint": endpoint, "kubeadm_pki_dir": "/etc/kubernetes/pki", "etcd_preflight_wait": 20}
	}
	tests := []struct {
		name, tasks string
		hosts       []string
		vars        vars
		failure     string
	}{
		{"kubespray, healthy", "kubespray", roots[:1], kubespray("client.key"), ""},
		{"kubespray, with another key", "kubespray", roots[:1], kubespray("etcd1.key"), "tls-key-mismatch"},
		{"StarlingX, healthy", "starlingx", roots[:1], starlingx(c.Endpoints()[0]), ""},
		{"StarlingX, with the peer port", "starlingx", roots[:1], starlingx(c.Members[0].PeerURL), "endpoint-wrong-port"},
		{"a control plane, healthy", "control-plane", roots, vars{}, ""},
		{"a control plane with one name twice", "control-plane", []string{roots[0], roots[0]}, vars{"etcd_preflight_offline": "yes"}, "both call their member"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			tasks, err := filepath.Abs("tasks/" + tt.tasks + ".yml")
			require.NoError(t, err)
			playbook, err := json.Marshal([]vars{{"hosts": "all", "gather_facts": false, "vars": tt.vars, "tasks": []vars{
				{"import_tasks": tasks},
				{"assert": vars{"that": "etcd_preflight.report.verdict == 'usable'"}},
			}}})
			require.NoError(t, err)
			var inventory strings.Builder
			for i, root := range tt.hosts {
				fmt.Fprintf(&inventory, "node%d ansible_connection=local etcd_preflight_root=%s\n", i, root)
			}
			require.NoError(t, node.Write(work, "play.yml", string(playbook)))
			require.NoError(t, node.Write(work, "hosts", inventory.String()))

			play := exec.CommandContext(t.Context(), "ansible-playbook", "--check", "-i", "hosts", "play.yml")
			play.Dir, play.Env = work, append(os.Environ(), "LC_ALL=C.UTF-8", "ANSIBLE_HOME="+work, "ANSIBLE_REMOTE_TMP="+work)
			output, err := play.CombinedOutput()
			assert.Equal(t, tt.failure != "", err != nil, string(output))
			assert.Contains(t, string(output), tt.failure)
			assert.Contains(t, string(output), "changed=0")
		})
	}
}
