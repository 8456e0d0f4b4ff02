package tlsutil

import (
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

var errNoALPN = errors.New("the server selected no application protocol (ALPN), and gRPC requires h2")

// http2Suites are the TLS 1.2 suites that gRPC leaves enabled.
var http2Suites = []uint16{
	tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,
	tls.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384, tls.TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384,
	tls.TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256, tls.TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256,
}

// Connect runs a client handshake over conn as the API server's gRPC client
// does: config may be nil, host is the name that is verified, and the server
// must select h2 unless config names NextProtos of its own. A server that fails
// verification is recorded, and is sent neither a certificate nor data.
//
// The Conn is never nil, so that [Conn.Handshake] can tell what went wrong. On
// an error, conn is closed.
func Connect(ctx context.Context, conn net.Conn, config *tls.Config, host string) (*Conn, error) {
	if config = config.Clone(); config == nil {
		config = &tls.Config{}
	}
	c := &Conn{}
	grpc := len(config.NextProtos) == 0
	if grpc {
		config.NextProtos, config.CipherSuites = []string{"h2"}, http2Suites
	}
	config.ServerName = host
	skipVerify, clientCert, static := config.InsecureSkipVerify, config.GetClientCertificate, config.Certificates
	// Verification moves to VerifyConnection, which also sees a chain that fails it.
	config.InsecureSkipVerify = true
	config.VerifyConnection = func(state tls.ConnectionState) error {
		for _, cert := range state.PeerCertificates {
			c.seen.Chain = append(c.seen.Chain, cert.Raw)
		}
		var err error
		if !skipVerify {
			c.seen.Root, err = verifyServer(state.PeerCertificates, config)
		}
		c.seen.Verified = err == nil
		return err
	}
	config.GetClientCertificate = func(request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
		c.seen.CertRequested, c.seen.AcceptableCAs = true, slices.Clone(request.AcceptableCAs)
		switch {
		case clientCert != nil:
			return clientCert(request)
		case len(static) > 0:
			return &static[0], nil
		}
		return &tls.Certificate{}, nil
	}
	client := tls.Client(conn, config)
	c.Conn = client
	err := client.HandshakeContext(ctx)
	if err == nil && grpc && client.ConnectionState().NegotiatedProtocol == "" {
		err = errNoALPN
	}
	if err != nil {
		c.seen.Error = err.Error()
		_ = conn.Close() // the handshake's error is the one that matters
	}
	return c, err
}

func verifyServer(chain []*x509.Certificate, config *tls.Config) (root []byte, err error) {
	options := x509.VerifyOptions{Roots: config.RootCAs, Intermediates: pool(chain[1:]), DNSName: config.ServerName}
	if config.Time != nil {
		options.CurrentTime = config.Time()
	}
	paths, err := chain[0].Verify(options)
	if err != nil {
		// Learn whether trust is the fault, for when the roots are the system's and cannot be listed.
		options.DNSName, options.KeyUsages = "", []x509.ExtKeyUsage{x509.ExtKeyUsageAny}
		if errors.As(err, &x509.CertificateInvalidError{}) {
			options.CurrentTime = chain[0].NotAfter
		}
		paths, _ = chain[0].Verify(options)
	}
	if len(paths) > 0 {
		root = paths[0][len(paths[0])-1].Raw
	}
	return root, err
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

const alertWait = 50 * time.Millisecond
