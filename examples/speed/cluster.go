package main

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/etcdtest"
	"github.com/etcdpreflight/etcdpreflight/examples/internal/node"
)

// cluster takes its ports and certificates from etcdtest, and runs each member as a process.
type cluster struct {
	*etcdtest.Cluster
	processes []*exec.Cmd
}

// start puts the first member's data under root, where the check looks for them.
func start(ctx context.Context, etcd, root string) (*cluster, error) {
	embedded, err := etcdtest.Start(etcdtest.Options{Members: 3, TLS: true})
	if err != nil {
		return nil, err
	}
	c := &cluster{Cluster: embedded}
	for _, m := range c.Members {
		err = errors.Join(err, m.Wipe())
	}
	for i, m := range c.Members {
		flags := m.Flags()
		if i == 0 {
			flags = append(flags, "--data-dir="+filepath.Join(root, node.DataDir))
		}
		process := exec.CommandContext(ctx, etcd, flags...)
		if err == nil {
			err = process.Start()
		}
		c.processes = append(c.processes, process)
	}
	for _, m := range c.Members {
		if err == nil {
			waiting, cancel := context.WithTimeout(ctx, time.Minute)
			_, err = etcdcheck.WaitReady(waiting, c.Config(), etcdcheck.Options{CaughtUp: m.Name}, nil)
			cancel()
		}
	}
	if err != nil {
		return nil, errors.Join(err, c.close())
	}
	return c, nil
}

func (c *cluster) stop(member int) {
	if process := c.processes[member]; process.Process != nil && process.ProcessState == nil {
		_ = process.Process.Kill() // it may have ended by itself
		_ = process.Wait()         // which reports the kill
	}
}

func (c *cluster) close() error {
	for i := range c.processes {
		c.stop(i)
	}
	return c.Close()
}
