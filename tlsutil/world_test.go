package tlsutil_test

import (
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io/fs"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/checktest"
	"github.com/etcdpreflight/etcdpreflight/tlsutil"
)

// side is one party's files. A nil one is not configured.
type side struct{ ca, cert, key []byte }

func (s side) files(prefix string) tlsutil.Files {
	content := map[string][]byte{}
	name := func(base string, data []byte) string {
		if data == nil {
			return ""
		}
		content[prefix+base] = data
		return prefix + base
	}
	return tlsutil.Files{
		CA:       name("ca", s.ca),
		Cert:     name("crt", s.cert),
		Key:      name("key", s.key),
		ReadFile: func(path string) ([]byte, error) { return content[path], nil },
	}
}

func (s *side) use(pair checktest.Pair, chain ...[]byte) {
	s.cert = slices.Concat(pair.Cert, slices.Concat(chain...))
	s.key = pair.Key
}

// world is a correct link, which each case breaks in one way.
type world struct {
	*testing.T
	ca             checktest.Pair
	client, server side
	tune           func(*tls.Config)
	allowedCN      string
	nearby         []byte
}

func (w *world) issue(issuer checktest.Pair, spec checktest.Spec) checktest.Pair {
	if spec.Hosts == nil {
		spec.Hosts = []string{"127.0.0.1"}
	}
	return issuer.Issue(w, spec)
}

func newWorld(t *testing.T) *world {
	t.Helper()
	w := &world{T: t, tune: func(*tls.Config) {}}
	w.trust(checktest.NewCA(t, "ca"))
	return w
}

func (w *world) trust(ca checktest.Pair) {
	w.ca, w.client.ca, w.server.ca = ca, ca.Cert, ca.Cert
	w.client.use(w.issue(ca, checktest.Spec{Name: "client"}))
	w.server.use(w.issue(ca, checktest.Spec{Name: "server"}))
}

// shake runs a real handshake, and returns what the client saw and what the server was sent.
func (w *world) shake() (seen tlsutil.Handshake, received int) {
	pair, err := tls.X509KeyPair(w.server.cert, w.server.key)
	require.NoError(w, err)
	config := &tls.Config{
		Certificates: []tls.Certificate{pair},
		NextProtos:   []string{"h2"},
		ClientAuth:   tls.RequireAndVerifyClientCert,
		ClientCAs:    x509.NewCertPool(),
	}
	config.ClientCAs.AppendCertsFromPEM(w.server.ca)
	config.VerifyConnection = func(state tls.ConnectionState) error {
		if w.allowedCN != "" && state.PeerCertificates[0].Subject.CommonName != w.allowedCN {
			return fs.ErrPermission
		}
		return nil
	}
	w.tune(config)
	listener, err := tls.Listen("tcp", "127.0.0.1:0", config)
	require.NoError(w, err)
	defer listener.Close()
	got := make(chan int, 1)
	go func() {
		conn, err := listener.Accept()
		if !assert.NoError(w, err) {
			got <- 0
			return
		}
		defer conn.Close()
		n, _ := conn.Read(make([]byte, 1))
		_, _ = conn.Write(make([]byte, n))
		got <- n
	}()

	clientConfig, err := tlsutil.ClientConfig(w.client.files("client."))
	require.NoError(w, err)
	raw, err := (&net.Dialer{}).DialContext(w.Context(), "tcp", listener.Addr().String())
	require.NoError(w, err)
	conn, err := tlsutil.Connect(w.Context(), raw, clientConfig, "127.0.0.1")
	if err == nil {
		defer conn.Close()
		_, _ = conn.Write([]byte{1})
		_, _ = conn.Read(make([]byte, 1))
	}
	return conn.Handshake(), <-got
}

// signedWithSHA1 issues the certificate again, as Go will sign what it refuses to verify.
func (w *world) signedWithSHA1(leaf checktest.Pair) checktest.Pair {
	issuer, err := tls.X509KeyPair(w.ca.Cert, w.ca.Key)
	require.NoError(w, err)
	old, err := tls.X509KeyPair(leaf.Cert, leaf.Key)
	require.NoError(w, err)
	old.Leaf.SignatureAlgorithm = x509.ECDSAWithSHA1
	public := old.PrivateKey.(*ecdsa.PrivateKey).Public()
	der, err := x509.CreateCertificate(rand.Reader, old.Leaf, issuer.Leaf, public, issuer.PrivateKey)
	require.NoError(w, err)
	return checktest.Pair{
		Cert: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}),
		Key:  leaf.Key,
	}
}

func days(n int) time.Time { return time.Now().AddDate(0, 0, n) }
