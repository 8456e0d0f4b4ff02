// Kubeadm passes upstream's typed ClusterConfiguration to the library. It is a
// module of its own, so that importers of the library do not inherit k8s.io/kubernetes.
package main

import (
	"context"
	"io"
	"log"
	"os"

	"k8s.io/kubernetes/cmd/kubeadm/app/apis/kubeadm/v1beta4"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck"
)

func main() {
	if err := check(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func check(ctx context.Context, out io.Writer) error {
	cfg, err := configparse.FromKubeadm(&v1beta4.ClusterConfiguration{
		KubernetesVersion: "v1.36.3",
		Etcd: v1beta4.Etcd{External: &v1beta4.ExternalEtcd{
			Endpoints: []string{"https://192.0.2.2:2379"},
			CAFile:    "/etc/etcd/ca.crt",
			CertFile:  "/etc/etcd/client.crt",
			KeyFile:   "/etc/etcd/client.key",
		}},
	})
	if err != nil {
		return err
	}
	// The installer is about to start etcd on another address, and has written no certificate yet.
	cfg.Detached = true
	cfg.Etcd = append(cfg.Etcd, configparse.NewEtcd(
		"--listen-client-urls=https://192.0.2.1:2379",
		"--advertise-client-urls=https://192.0.2.1:2379",
		"--cert-file=/etc/etcd/server.crt",
		"--key-file=/etc/etcd/server.key",
		"--trusted-ca-file=/etc/etcd/ca.crt",
	))
	report, err := etcdcheck.Run(ctx, cfg, etcdcheck.Options{Offline: true})
	if err != nil {
		return err
	}
	return report.WriteText(out)
}
