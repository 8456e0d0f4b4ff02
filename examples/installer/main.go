// Installer shows where the library sits in an install: check the rendered
// files, start etcd, wait for it, and go on.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/etcdtest"
	"github.com/etcdpreflight/etcdpreflight/examples/internal/node"
)

func main() {
	if err := rehearse(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

// install is the part that a real installer would have.
func install(ctx context.Context, root string, startEtcd func() error, out io.Writer) error {
	cfg, err := configparse.Discover(root)
	if err != nil {
		return err
	}
	report, err := etcdcheck.Run(ctx, cfg, etcdcheck.Options{Offline: true})
	if err != nil {
		return err
	}
	if err := report.Err(); err != nil {
		return fmt.Errorf("the rendered files are wrong: %w", err)
	}
	fmt.Fprintln(out, "the rendered files agree; starting etcd")

	started := make(chan error, 1)
	go func() { started <- startEtcd() }()
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	_, err = etcdcheck.WaitReady(ctx, cfg, etcdcheck.Options{}, func(r *etcdcheck.Report) {
		fmt.Fprintln(out, "waiting:", r.Err())
	})
	if err := errors.Join(<-started, err); err != nil {
		return err
	}
	fmt.Fprintln(out, "etcd is usable; kubeadm init can go on")
	return nil
}

// rehearse runs install against a member in this process.
func rehearse(ctx context.Context, out io.Writer) (err error) {
	cluster, err := etcdtest.Start(etcdtest.Options{TLS: true})
	if err != nil {
		return err
	}
	root, err := os.MkdirTemp("", "installer")
	defer func() { err = errors.Join(err, cluster.Close(), os.RemoveAll(root)) }()
	if err != nil {
		return err
	}
	member := cluster.Members[0]
	if err := member.Wipe(); err != nil {
		return err
	}
	if err := node.Install(root, cluster, member, cluster.Endpoints()); err != nil {
		return err
	}
	return install(ctx, root, member.Start, out)
}
