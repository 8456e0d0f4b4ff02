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
		m.CertFile, m.KeyFile = m.DataDir+".crt", m.DataDir+".key"
		certErr = errors.Join(writePair(c.ca, m.spec(), m.CertFile, m.KeyFile), writePair(c.ca, m.spec(), m.DataDir+"-peer.crt", m.DataDir+"-peer.key"))
	}
	if err := errors.Join(clientErr, peerErr, certErr); err != nil {
		return nil, err
	}
	for _, other := range c.running() {
		m.initialCluster += other.Name + "=" + other.PeerURL + ","
	}
	m.initialCluster += m.Name + "=" + m.PeerURL
	c.Members = append(c.Members, m)
	return m, nil
}

func (m *Member) spec() certs.Spec {
	return certs.Spec{Name: m.Name, Hosts: []string{"127.0.0.1", "localhost"}}
}

// Flags returns the member's settings as etcd's command line, for rendering an installer's files.
func (m *Member) Flags() []string {
	flags := []string{
		"--name=" + m.Name, "--data-dir=" + m.DataDir,
		"--listen-client-urls=" + m.ClientURL, "--advertise-client-urls=" + m.ClientURL,
		"--listen-peer-urls=" + m.PeerURL, "--initial-advertise-peer-urls=" + m.PeerURL,
		"--initial-cluster=" + m.initialCluster, "--initial-cluster-state=" + m.state,
	}
	if ca := m.cluster.CAFile; ca != "" {
		flags = append(flags,
			"--cert-file="+m.CertFile, "--key-file="+m.KeyFile, "--trusted-ca-file="+ca, "--client-cert-auth=true",
			"--peer-cert-file="+m.DataDir+"-peer.crt", "--peer-key-file="+m.DataDir+"-peer.key", "--peer-trusted-ca-file="+ca, "--peer-client-cert-auth=true")
	}
	return flags
}

// Config is [Cluster.Config] for the node that runs this member.
func (m *Member) Config(flags ...string) *configparse.Config {
	cfg := m.cluster.Config(flags...)
	cfg.Etcd = []*configparse.Program{configparse.NewEtcd(m.Flags()...)}
	return cfg
}

// launch starts the server, and does not wait for it.
func (m *Member) launch() (err error) {
	if m.etcd != nil {
		return fmt.Errorf("%s is already running", m.Name)
	}
	cfg := embed.NewConfig()
	// embed's own flag set is of no use here: defining it writes to globals that running servers read.
	cfg.Name, cfg.Dir, cfg.InitialCluster = m.Name, m.DataDir, m.initialCluster
	if ca := m.cluster.CAFile; ca != "" {
		cfg.ClientTLSInfo = transport.TLSInfo{CertFile: m.CertFile, KeyFile: m.KeyFile, TrustedCAFile: ca, ClientCertAuth: true}
		cfg.PeerTLSInfo = transport.TLSInfo{CertFile: m.DataDir + "-peer.crt", KeyFile: m.DataDir + "-peer.key", TrustedCAFile: ca, ClientCertAuth: true}
	}
	client, clientErr := url.Parse(m.ClientURL)
	peer, peerErr := url.Parse(m.PeerURL)
	if err := errors.Join(clientErr, peerErr); err != nil {
		return err
	}
	cfg.ListenClientUrls, cfg.AdvertiseClientUrls = []url.URL{*client}, []url.URL{*client}
	cfg.ListenPeerUrls, cfg.AdvertisePeerUrls = []url.URL{*peer}, []url.URL{*peer}
	cfg.ClusterState, cfg.QuotaBackendBytes, cfg.StrictReconfigCheck = m.state, m.cluster.opts.Quota, m.cluster.opts.Strict
	cfg.TickMs, cfg.ElectionMs, cfg.UnsafeNoFsync, cfg.EnableGRPCGateway = 25, 250, true, false
	// etcd logs some refusals to start as fatal, which must not end the caller's process.
	cfg.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.NewNop().WithOptions(zap.WithFatalHook(zapcore.WriteThenPanic)))
	defer func() {
		if reason := recover(); reason != nil {
			err = fmt.Errorf("start %s: %v", m.Name, reason)
		}
	}()
	etcd, err := embed.StartEtcd(cfg)
	if err != nil {
		return fmt.Errorf("start %s: %w", m.Name, err)
	}
	m.etcd, m.ID = etcd, membership.FormatID(uint64(etcd.Server.MemberID()))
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
	raw, err := (&net.Dialer{}).DialContext(ctx, "tcp", strings.TrimPrefix(m.ClientURL, "https://"))
	if err != nil {
		return err
	}
	// With no roots, the handshake ends at the server's certificate.
	if conn, err := tlsutil.Connect(ctx, raw, &tls.Config{RootCAs: x509.NewCertPool()}, ""); len(conn.Handshake().Chain) == 0 {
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

// Join starts a member that has been added, with initial-cluster-state=existing, and waits until it serves.
func (m *Member) Join(initialCluster string) error {
	m.initialCluster, m.state, m.stranger = initialCluster, "existing", false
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
	running := m.cluster.running()
	voters, alive := 0, 0
	for _, listed := range m.etcd.Server.Cluster().Members() {
		if !listed.IsLearner {
			voters++
			if slices.ContainsFunc(append(running, m), func(other *Member) bool { return other.etcd.Server.MemberID() == listed.ID }) {
				alive++
			}
		}
	}
	if voters > 0 && alive <= voters/2 {
		return nil
	}
	for _, other := range append(running, m) {
		if err := other.waitReady(); err != nil {
			return err
		}
	}
	return nil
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
