// Package node writes an installer's files for a member of a test cluster,
// as the examples need them.
package node

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/etcdtest"
)

const (
	// KubeadmConfig is where [Install] writes the endpoints.
	KubeadmConfig = "/etc/kubernetes/kubeadm-config.yaml"
	// DataDir is the member's data dir in the files that [Install] writes.
	DataDir = "/var/lib/etcd"
)

const etcdUnit = `[Service]
EnvironmentFile=/etc/etcd.env
ExecStart=/usr/local/bin/etcd
`

const kubeadmFormat = `apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v1.34.3
etcd:
  external:
    endpoints:
    - %s
    caFile: %s
    certFile: %s
    keyFile: %s
`

// Install writes, under root, kubespray's files for member m of a TLS cluster.
// The data dir stays where it is, outside the root.
func Install(root string, c *etcdtest.Cluster, m *etcdtest.Member, endpoints []string) error {
	certFiles := []string{c.CAFile, c.CertFile, c.KeyFile}
	var env strings.Builder
	for _, flag := range m.Flags() {
		name, value, _ := strings.Cut(strings.TrimPrefix(flag, "--"), "=")
		switch {
		case strings.HasSuffix(name, "-file"):
			certFiles = append(certFiles, value)
			value = onNode(value)
		case name == "data-dir":
			value = DataDir
		}
		variable := "ETCD_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		fmt.Fprintf(&env, "%s=%s\n", variable, value)
	}
	kubeadm := fmt.Sprintf(kubeadmFormat,
		strings.Join(endpoints, "\n    - "), onNode(c.CAFile), onNode(c.CertFile), onNode(c.KeyFile))

	return errors.Join(
		copyToNode(root, certFiles),
		Write(root, "/etc/etcd.env", env.String()),
		Write(root, "/etc/systemd/system/etcd.service", etcdUnit),
		Write(root, KubeadmConfig, kubeadm),
	)
}

// onNode returns where the node keeps a certificate or key.
func onNode(file string) string { return "/etc/ssl/etcd/ssl/" + filepath.Base(file) }

func copyToNode(root string, files []string) error {
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		if err := Write(root, onNode(file), string(data)); err != nil {
			return err
		}
	}
	return nil
}

// Write creates a file of the node, and its directories.
func Write(root, path, content string) error {
	path = filepath.Join(root, path)
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o600)
}
