// Package etcdtest runs real etcd clusters inside the process, on free loopback
// ports with throwaway certificates, and breaks them in named ways.
//
// Tests call [New], and programs [Start]. Clusters are quiet and independent of
// each other, so tests may run in parallel. One cluster's methods must not be
// called concurrently.
package etcdtest

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/internal/certs"
	"github.com/etcdpreflight/etcdpreflight/internal/task"
)

// patience bounds every wait, so that a broken test fails rather than hangs.
const patience = time.Minute

// Options describe a cluster. The zero value is one member, in plaintext.
type Options struct {
	Members int
	// TLS turns on mutual TLS for clients and peers.
	TLS bool
	// Quota is each member's quota in bytes. The default is 32 MiB.
	Quota int64
	// Strict turns on strict-reconfig-check, as in production. etcd then refuses
	// member changes for five seconds after a start, so it is off by default.
	Strict bool
}

// Cluster is a running cluster.
type Cluster struct {
	// Members has the founding members, and then each from [Cluster.NewMember].
	Members []*Member
	// CAFile, CertFile and KeyFile are for a client, and empty without TLS.
	CAFile, CertFile, KeyFile string

	opts     Options
	dir      string
	ca       certs.Pair
	reserved []io.Closer
}

// New starts a cluster that is closed when the test ends.
func New(tb testing.TB, opts Options) *Cluster {
	tb.Helper()
	c, err := Start(opts)
	if err != nil {
		tb.Fatalf("start etcd: %v", err)
	}
	tb.Cleanup(func() {
		if err := c.Close(); err != nil {
			tb.Errorf("close etcd: %v", err)
		}
	})
	return c
}

// Start starts a cluster, and waits until all members serve. The caller must close it.
func Start(opts Options) (*Cluster, error) {
	dir, err := os.MkdirTemp("", "etcdtest")
	if err != nil {
		return nil, err
	}
	opts.Members = max(opts.Members, 1)
	opts.Quota = cmp.Or(opts.Quota, 32<<20)
	c := &Cluster{opts: opts, dir: dir}
	if err := c.bootstrap(); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

var clientSpec = certs.Spec{
	Name:  "kube-apiserver-etcd-client",
	Usage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
}

// issueClientFiles makes the cluster's CA, and a client's pair from it.
func (c *Cluster) issueClientFiles() error {
	ca, err := certs.Issue(certs.Pair{}, certs.Spec{Name: "etcd-ca", CA: true})
	if err != nil {
		return err
	}
	c.ca = ca
	c.CAFile = filepath.Join(c.dir, "ca.crt")
	c.CertFile = filepath.Join(c.dir, "client.crt")
	c.KeyFile = filepath.Join(c.dir, "client.key")
	return errors.Join(
		os.WriteFile(c.CAFile, ca.Cert, 0o600),
		writePair(ca, clientSpec, c.CertFile, c.KeyFile),
	)
}

// bootstrap starts the founding members. All are launched before any is waited
// for, since none is ready without quorum.
func (c *Cluster) bootstrap() error {
	if c.opts.TLS {
		if err := c.issueClientFiles(); err != nil {
			return err
		}
	}
	var entries []string
	for range c.opts.Members {
		m, err := c.NewMember()
		if err != nil {
			return err
		}
		entries = append(entries, m.entry())
	}
	for _, m := range c.Members {
		m.initialCluster = strings.Join(entries, ",")
		m.state = "new"
		if err := m.launch(); err != nil {
			return err
		}
	}
	for _, m := range c.Members {
		if err := m.waitReady(); err != nil {
			return err
		}
	}
	return c.settle()
}

// settle waits until every running member has a leader and has applied all that is committed.
func (c *Cluster) settle() error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	for _, m := range c.running() {
		read := func() error { return m.etcd.Server.LinearizableReadNotify(ctx) }
		if err := retry(ctx, read); err != nil {
			return fmt.Errorf("%s does not catch up: %w", m.Name, err)
		}
	}
	return nil
}

// running returns the members that serve in this cluster.
func (c *Cluster) running() []*Member {
	var found []*Member
	for _, m := range c.Members {
		if m.serves() {
			found = append(found, m)
		}
	}
	return found
}

func retry(ctx context.Context, attempt func() error) error {
	for {
		err := attempt()
		if err == nil || ctx.Err() != nil {
			return err
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// Close stops all members and removes their files.
func (c *Cluster) Close() error {
	// Stopping all servers first spares each the handing over of leadership,
	// and the wait for its peers' streams.
	for _, m := range c.Members {
		if m.etcd != nil {
			m.etcd.Server.HardStop()
		}
	}
	var stopping task.Group
	for _, m := range c.Members {
		stopping.Go(m.Stop)
	}
	stopping.Wait()
	var errs []error
	for _, socket := range c.reserved {
		errs = append(errs, socket.Close())
	}
	c.reserved = nil
	return errors.Join(append(errs, os.RemoveAll(c.dir))...)
}

// Endpoints returns the client URLs of the founding members.
func (c *Cluster) Endpoints() []string {
	var urls []string
	for _, m := range c.Members[:c.opts.Members] {
		urls = append(urls, m.ClientURL)
	}
	return urls
}

// Config returns a node whose API server is set up rightly for the cluster, and
// that runs no member itself. Further flags, such as "--etcd-servers=...",
// replace those of the same name.
func (c *Cluster) Config(flags ...string) *configparse.Config {
	args := []string{"--etcd-servers=" + strings.Join(c.Endpoints(), ",")}
	if c.opts.TLS {
		args = append(args,
			"--etcd-cafile="+c.CAFile,
			"--etcd-certfile="+c.CertFile,
			"--etcd-keyfile="+c.KeyFile,
		)
	}
	api := configparse.NewAPIServer(args...)
	maps.Copy(api.Settings, configparse.NewAPIServer(flags...).Settings)
	return &configparse.Config{APIServer: api}
}

// freeURL picks a port below the ephemeral range, so that no outgoing
// connection takes it while its member is stopped.
func (c *Cluster) freeURL() (string, error) {
	scheme := "http"
	if c.opts.TLS {
		scheme = "https"
	}
	var err error
	for range 100 {
		port := 10_000 + rand.IntN(20_000)
		err = c.reserve(port)
		if err == nil {
			return fmt.Sprintf("%s://127.0.0.1:%d", scheme, port), nil
		}
	}
	return "", fmt.Errorf("find a free port: %w", err)
}

// reserve checks that a TCP port is free. Holding the UDP port of the same
// number keeps other clusters, in any process, from picking it too.
func (c *Cluster) reserve(port int) error {
	loopback := net.IPv4(127, 0, 0, 1)
	lock, err := net.ListenUDP("udp", &net.UDPAddr{IP: loopback, Port: port})
	if err != nil {
		return err
	}
	c.reserved = append(c.reserved, lock)
	trial, err := net.ListenTCP("tcp", &net.TCPAddr{IP: loopback, Port: port})
	if err != nil {
		return err
	}
	return trial.Close()
}

func writePair(issuer certs.Pair, spec certs.Spec, certFile, keyFile string) error {
	pair, err := certs.Issue(issuer, spec)
	if err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(certFile, pair.Cert, 0o600),
		os.WriteFile(keyFile, pair.Key, 0o600),
	)
}
