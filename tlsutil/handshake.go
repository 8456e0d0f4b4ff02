package tlsutil

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"slices"
	"sync"
	"time"
)

// Handshake is what a client saw of one TLS connection.
type Handshake struct {
	// Chain is what the server presented, in DER, leaf first.
	Chain [][]byte `json:"chain,omitempty"`
	// Root is the trusted certificate that the chain leads to, if any.
	Root []byte `json:"root,omitempty"`
	// Verified says that the client accepted the server.
	Verified bool `json:"verified,omitempty"`
	// CertRequested says that the server asked for a client certificate, and
	// AcceptableCAs are the issuers that it named, in DER.
	CertRequested bool     `json:"cert_requested,omitempty"`
	AcceptableCAs [][]byte `json:"acceptable_cas,omitempty"`
	// NoALPN says that the server selected no application protocol.
	NoALPN bool `json:"no_alpn,omitempty"`
	// Accepted says that the server went on to send data.
	Accepted bool `json:"accepted,omitempty"`
	// Error is why the connection ended before that.
	Error string `json:"error,omitempty"`
}

// Conn is a TLS connection that records how its handshake went.
type Conn struct {
	net.Conn
	mu   sync.Mutex
	seen Handshake
}

// alertWait is how long a failed write waits for the server's reason.
const alertWait = 50 * time.Millisecond

var errNoName = errors.New("there is no name to verify the server's certificate for")

var errNoALPN = errors.New(
	"the server selected no application protocol (ALPN), and gRPC requires h2")

// http2Suites are the TLS 1.2 suites that gRPC leaves enabled.
var http2Suites = []uint16{
	tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,
	tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,
	tls.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384,
	tls.TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384,
	tls.TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256,
	tls.TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256,
}

// Connect runs a client handshake over conn as the API server's gRPC client
// does: config may be nil, host is the name that is verified (if empty, the
// config's ServerName), and the server must select h2 unless config names NextProtos
// of its own. A server that fails verification, the config's own VerifyConnection
// included, is recorded, and is sent neither a certificate nor data.
//
// The Conn is never nil, so that [Conn.Handshake] can tell what went wrong. On
// an error, conn is closed.
func Connect(ctx context.Context, conn net.Conn, config *tls.Config, host string) (*Conn, error) {
	if config == nil {
		config = &tls.Config{}
	}
	config = config.Clone()
	config.ServerName = cmp.Or(host, config.ServerName)
	asGRPC := len(config.NextProtos) == 0
	if asGRPC {
		config.NextProtos = []string{"h2"}
	}
	if slices.Equal(config.NextProtos, []string{"h2"}) {
		config.CipherSuites = http2Suites
	}
	c := &Conn{}
	c.recordServerChain(config)
	c.recordCertRequest(config)

	client := tls.Client(conn, config)
	c.Conn = client
	err := client.HandshakeContext(ctx)
	c.seen.NoALPN = err == nil && client.ConnectionState().NegotiatedProtocol == ""
	if c.seen.NoALPN && asGRPC {
		err = errNoALPN
	}
	if err != nil {
		c.seen.Error = err.Error()
		_ = conn.Close() // the handshake's error is the one that matters
	}
	return c, err
}

// recordServerChain moves verification to VerifyConnection, because crypto/tls
// shows no callback a chain that fails its own verification.
func (c *Conn) recordServerChain(config *tls.Config) {
	skipVerify := config.InsecureSkipVerify
	callersCheck := config.VerifyConnection
	config.InsecureSkipVerify = true
	config.VerifyConnection = func(state tls.ConnectionState) error {
		c.seen.Chain = append(c.seen.Chain, toDER(state.PeerCertificates)...)
		var err error
		if !skipVerify {
			state.VerifiedChains, err = verifyServer(state.PeerCertificates, config)
		}
		if len(state.VerifiedChains) > 0 {
			path := state.VerifiedChains[0]
			c.seen.Root = path[len(path)-1].Raw
		}
		if err == nil && callersCheck != nil {
			err = callersCheck(state)
		}
		c.seen.Verified = err == nil
		return err
	}
}

// recordCertRequest notes that the server asks for a certificate, and sends the
// config's own whichever issuers the server names.
func (c *Conn) recordCertRequest(config *tls.Config) {
	getCertificate := config.GetClientCertificate
	config.GetClientCertificate = func(req *tls.CertificateRequestInfo) (*tls.Certificate, error) {
		c.seen.CertRequested = true
		c.seen.AcceptableCAs = slices.Clone(req.AcceptableCAs)
		switch {
		case getCertificate != nil:
			return getCertificate(req)
		case len(config.Certificates) > 0:
			return &config.Certificates[0], nil
		}
		return &tls.Certificate{}, nil
	}
}

// verifyServer verifies a chain as crypto/tls does. It returns the paths to
// a trusted root even if the name, the usage or a date is wrong.
func verifyServer(chain []*x509.Certificate, config *tls.Config) ([][]*x509.Certificate, error) {
	leaf := chain[0]
	options := x509.VerifyOptions{
		Roots:         config.RootCAs,
		Intermediates: pool(chain[1:]),
		DNSName:       config.ServerName,
	}
	if config.Time != nil {
		options.CurrentTime = config.Time()
	}
	paths, err := leaf.Verify(options)
	if err != nil {
		// The system's roots cannot be listed, so only a second, lenient
		// verification can tell whether trust is the fault.
		options.DNSName = ""
		options.KeyUsages = []x509.ExtKeyUsage{x509.ExtKeyUsageAny}
		if errors.As(err, &x509.CertificateInvalidError{}) {
			options.CurrentTime = leaf.NotAfter
		}
		paths, _ = leaf.Verify(options)
	}
	if err == nil && config.ServerName == "" {
		err = errNoName
	}
	return paths, err
}

// Handshake returns what has been seen so far. Under TLS 1.3 a server judges
// the client's certificate after the handshake, so its answer is known only
// once Read has returned.
func (c *Conn) Handshake() Handshake {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.seen
}

// Read implements net.Conn.
func (c *Conn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.seen.Accepted || c.seen.Error != "":
		// Only the first outcome tells about the handshake.
	case n > 0:
		c.seen.Accepted = true
	case err != nil && !errors.Is(err, net.ErrClosed):
		c.seen.Error = err.Error()
	}
	return n, err
}

// Write implements net.Conn.
func (c *Conn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	if err != nil && !c.Handshake().Accepted {
		// A broken pipe hides the alert that came before it.
		if c.SetReadDeadline(time.Now().Add(alertWait)) == nil {
			_, _ = c.Read(make([]byte, 1)) // Read records the outcome
		}
	}
	return n, err
}
