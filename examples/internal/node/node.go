// Package node writes an installer's files for a member of a test cluster, as the examples need them.
package node

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/etcdtest"
)

// KubeadmConfig is where [Install] writes the endpoints.
const KubeadmConfig = "/etc/kubernetes/kubeadm-config.yaml"

// Install writes, under root, kubespray's files for member m of a TLS cluster.
// The data dir stays where it is, outside the root.
func Install(root string, c *etcdtest.Cluster, m *etcdtest.Member, endpoints []string) error {
	var errs []error
	// onNode copies a certificate or key under the root.
	onNode := func(file string) string {
		data, err := os.ReadFile(file)
		path := "/etc/ssl/etcd/ssl/" + filepath.Base(file)
		errs = append(errs, err, Write(root, path, string(data)))
		return path
	}
	var env strings.Builder
	for _, flag := range m.Flags() {
		name, value, _ := strings.Cut(strings.TrimPrefix(flag, "--"), "=")
		if strings.HasSuffix(name, "-file") {
			value = onNode(value)
		} else if name == "data-dir" {
			value = "/var/lib/etcd"
		}
		fmt.Fprintf(&env, "ETCD_%s=%s\n", strings.ToUpper(strings.ReplaceAll(name, "-", "_")), value)
	}
	kubeadm := fmt.Sprintf(`apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v1.34.3
etcd:
  external:
    endpoints:
    - %s
    caFile: %s
    certFile: %s
    keyFile: %s
`, strings.Join(endpoints, "\n    - "), onNode(c.CAFile), onNode(c.CertFile), onNode(c.KeyFile))
	return errors.Join(append(errs,
		Write(root, "/etc/etcd.env", env.String()),
		Write(root, "/etc/systemd/system/etcd.service", "[Service]\nEnvironmentFile=/etc/etcd.env\nExecStart=/usr/local/bin/etcd\n"),
		Write(root, KubeadmConfig, kubeadm))...)
}

// Write creates a file of the node, and its directories.
func Write(root, path, content string) error {
	path = filepath.Join(root, path)
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o600)
}
