package etcdtest

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.etcd.io/etcd/client/pkg/v3/transport"
	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/internal/certs"
	"github.com/etcdpreflight/etcdpreflight/membership"
	"github.com/etcdpreflight/etcdpreflight/tlsutil"
)

// Member is one etcd server, running or not.
type Member struct {
	Name, ClientURL, PeerURL, DataDir string
	// CertFile and KeyFile are the server's pair, and empty without TLS.
	CertFile, KeyFile string
	// ID is set once the member has been added or started.
	ID membership.ID

	cluster               *Cluster
	initialCluster, state string
	stranger              bool
	etcd                  *embed.Etcd
}

// NewMember prepares a member's ports and certificates. It is neither added nor started.
func (c *Cluster) NewMember() (*Member, error) {
	m := &Member{Name: fmt.Sprint("etcd", len(c.Members)+1), cluster: c, state: "existing"}
	m.DataDir = filepath.Join(c.dir, m.Name)
	var clientErr, peerErr, certErr error
	m.ClientURL, clientErr = c.freeURL()
	m.PeerURL, peerErr = c.freeURL()
	if c.opts.TLS {
		certErr = m.issueFiles()
	}
	if err := errors.Join(clientErr, peerErr, certErr); err != nil {
		return nil, err
	}
	for _, other := range c.running() {
		m.initialCluster += other.entry() + ","
	}
	m.initialCluster += m.entry()
	c.Members = append(c.Members, m)
	return m, nil
}

// entry is the member's part of initial-cluster.
func (m *Member) entry() string { return m.Name + "=" + m.PeerURL }

func (m *Member) peerCertFile() string { return m.DataDir + "-peer.crt" }
func (m *Member) peerKeyFile() string  { return m.DataDir + "-peer.key" }

// issueFiles makes the member's pairs: one for clients, and one for peers.
func (m *Member) issueFiles() error {
	m.CertFile = m.DataDir + ".crt"
	m.KeyFile = m.DataDir + ".key"
	return errors.Join(
		writePair(m.cluster.ca, m.spec(), m.CertFile, m.KeyFile),
		writePair(m.cluster.ca, m.spec(), m.peerCertFile(), m.peerKeyFile()),
	)
}

func (m *Member) spec() certs.Spec {
	return certs.Spec{Name: m.Name, Hosts: []string{"127.0.0.1", "localhost"}}
}

// Flags returns the member's settings as etcd's command line, for rendering an installer's files.
func (m *Member) Flags() []string {
	flags := []string{
		"--name=" + m.Name,
		"--data-dir=" + m.DataDir,
		"--listen-client-urls=" + m.ClientURL,
		"--advertise-client-urls=" + m.ClientURL,
		"--listen-peer-urls=" + m.PeerURL,
		"--initial-advertise-peer-urls=" + m.PeerURL,
		"--initial-cluster=" + m.initialCluster,
		"--initial-cluster-state=" + m.state,
	}
	if ca := m.cluster.CAFile; ca != "" {
		flags = append(flags,
			"--cert-file="+m.CertFile,
			"--key-file="+m.KeyFile,
			"--trusted-ca-file="+ca,
			"--client-cert-auth=true",
			"--peer-cert-file="+m.peerCertFile(),
			"--peer-key-file="+m.peerKeyFile(),
			"--peer-trusted-ca-file="+ca,
			"--peer-client-cert-auth=true",
		)
	}
	return flags
}

// Config is [Cluster.Config] for the node that runs this member.
func (m *Member) Config(flags ...string) *configparse.Config {
	cfg := m.cluster.Config(flags...)
	cfg.Etcd = []*configparse.Program{configparse.NewEtcd(m.Flags()...)}
	return cfg
}

// embedConfig says what [Member.Flags] says. embed's own flag set is of no use
// here: defining it writes to globals that running servers read.
func (m *Member) embedConfig() (*embed.Config, error) {
	client, clientErr := url.Parse(m.ClientURL)
	peer, peerErr := url.Parse(m.PeerURL)
	if err := errors.Join(clientErr, peerErr); err != nil {
		return nil, err
	}
	cfg := embed.NewConfig()
	cfg.Name = m.Name
	cfg.Dir = m.DataDir
	cfg.ListenClientUrls = []url.URL{*client}
	cfg.AdvertiseClientUrls = []url.URL{*client}
	cfg.ListenPeerUrls = []url.URL{*peer}
	cfg.AdvertisePeerUrls = []url.URL{*peer}
	cfg.InitialCluster = m.initialCluster
	cfg.ClusterState = m.state
	cfg.QuotaBackendBytes = m.cluster.opts.Quota
	cfg.StrictReconfigCheck = m.cluster.opts.Strict
	if m.cluster.CAFile != "" {
		cfg.ClientTLSInfo = m.cluster.mutualTLS(m.CertFile, m.KeyFile)
		cfg.PeerTLSInfo = m.cluster.mutualTLS(m.peerCertFile(), m.peerKeyFile())
	}

	// A test wants quick elections, and no data that outlive it.
	cfg.TickMs = 25
	cfg.ElectionMs = 250
	cfg.UnsafeNoFsync = true
	cfg.EnableGRPCGateway = false

	// etcd logs some refusals to start as fatal, which must not end the caller's process.
	logger := zap.NewNop().WithOptions(zap.WithFatalHook(zapcore.WriteThenPanic))
	cfg.ZapLoggerBuilder = embed.NewZapLoggerBuilder(logger)
	return cfg, nil
}

func (c *Cluster) mutualTLS(certFile, keyFile string) transport.TLSInfo {
	return transport.TLSInfo{
		CertFile:       certFile,
		KeyFile:        keyFile,
		TrustedCAFile:  c.CAFile,
		ClientCertAuth: true,
	}
}

// launch starts the server, and does not wait for it.
func (m *Member) launch() (err error) {
	if m.etcd != nil {
		return fmt.Errorf("%s is already running", m.Name)
	}
	cfg, err := m.embedConfig()
	if err != nil {
		return err
	}
	defer func() {
		if reason := recover(); reason != nil {
			err = fmt.Errorf("start %s: %v", m.Name, reason)
		}
	}()
	etcd, err := embed.StartEtcd(cfg)
	if err != nil {
		return fmt.Errorf("start %s: %w", m.Name, err)
	}
	m.etcd = etcd
	m.ID = membership.FormatID(uint64(etcd.Server.MemberID()))
	return nil
}

func (m *Member) waitReady() error {
	select {
	case <-m.etcd.Server.ReadyNotify():
		return m.waitHandshake()
	case <-m.etcd.Server.StopNotify():
		m.Stop()
		return fmt.Errorf("%s stopped by itself", m.Name)
	case <-time.After(patience):
		return fmt.Errorf("%s is not ready after %s", m.Name, patience)
	}
}

// waitHandshake covers the moment after "ready" in which etcd still has to load its certificate.
func (m *Member) waitHandshake() error {
	if m.CertFile == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var dialer net.Dialer
	raw, err := dialer.DialContext(ctx, "tcp", strings.TrimPrefix(m.ClientURL, "https://"))
	if err != nil {
		return err
	}
	// With no roots, the handshake ends at the server's certificate.
	conn, err := tlsutil.Connect(ctx, raw, &tls.Config{RootCAs: x509.NewCertPool()}, "")
	if len(conn.Handshake().Chain) == 0 {
		return fmt.Errorf("%s does not shake hands: %w", m.Name, err)
	}
	return nil
}

func (m *Member) serves() bool {
	if m.etcd == nil || m.stranger {
		return false
	}
	select {
	case <-m.etcd.Server.StoppingNotify():
		return false
	default:
		return true
	}
}

// Join starts a member that has been added, with initial-cluster-state=existing,
// and waits until it serves.
func (m *Member) Join(initialCluster string) error {
	m.initialCluster = initialCluster
	m.state = "existing"
	m.stranger = false
	// The joiner may ask any member for the list, so all must have applied the addition.
	if len(m.cluster.running()) > 1 {
		if err := m.cluster.settle(); err != nil {
			return err
		}
	}
	return m.Start()
}

// Start starts a stopped member. If enough voters run for quorum, it waits until they all serve.
func (m *Member) Start() error {
	if err := m.launch(); err != nil {
		return err
	}
	// A stranger is not among the members that run in this cluster.
	running := append(m.cluster.running(), m)
	if m.lacksQuorum(running) {
		return nil
	}
	for _, other := range running {
		if err := other.waitReady(); err != nil {
			return err
		}
	}
	return nil
}

// lacksQuorum reports whether too few of the voters that this member knows are running.
func (m *Member) lacksQuorum(running []*Member) bool {
	voters, alive := 0, 0
	for _, listed := range m.etcd.Server.Cluster().Members() {
		if listed.IsLearner {
			continue
		}
		voters++
		isListed := func(other *Member) bool { return other.etcd.Server.MemberID() == listed.ID }
		if slices.ContainsFunc(running, isListed) {
			alive++
		}
	}
	return voters > 0 && alive <= voters/2
}

// Stop stops the member, if it runs. Its ports then refuse connections.
func (m *Member) Stop() {
	if m.etcd == nil {
		return
	}
	select {
	case <-m.etcd.Server.ReadyNotify():
	default:
		m.etcd.Server.HardStop() // Close would wait for ever for a member that has not joined
	}
	m.etcd.Close()
	m.etcd = nil
}

// Restart stops the member and starts it again.
func (m *Member) Restart() error {
	m.Stop()
	return m.Start()
}
