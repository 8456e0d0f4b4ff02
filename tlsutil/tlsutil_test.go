package tlsutil_test

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/client/pkg/v3/transport"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/checktest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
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
	return tlsutil.Files{CA: name("ca", s.ca), Cert: name("crt", s.cert), Key: name("key", s.key), ReadFile: func(path string) ([]byte, error) { return content[path], nil }}
}

func (s *side) use(pair checktest.Pair, chain ...[]byte) {
	s.cert, s.key = slices.Concat(append([][]byte{pair.Cert}, chain...)...), pair.Key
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
	config := &tls.Config{Certificates: []tls.Certificate{pair}, NextProtos: []string{"h2"}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool()}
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
	der, err := x509.CreateCertificate(rand.Reader, old.Leaf, issuer.Leaf, old.PrivateKey.(*ecdsa.PrivateKey).Public(), issuer.PrivateKey)
	require.NoError(w, err)
	return checktest.Pair{Cert: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), Key: leaf.Key}
}

func days(n int) time.Time { return time.Now().AddDate(0, 0, n) }

func TestExplainsFromFilesFromAHandshakeAndFromBoth(t *testing.T) {
	type spec = checktest.Spec
	server := func(s spec) func(*world) { return func(w *world) { w.server.use(w.issue(w.ca, s)) } }
	client := func(s spec) func(*world) { return func(w *world) { w.client.use(w.issue(w.ca, s)) } }
	usage := func(u x509.ExtKeyUsage) spec { return spec{Usage: []x509.ExtKeyUsage{u}} }
	tests := []struct {
		name     string
		change   func(*world)
		want     diag.Code
		mention  string
		liveOnly bool
	}{
		{name: "sound", change: func(*world) {}},
		{name: "sound under TLS 1.2", change: func(w *world) { w.tune = func(c *tls.Config) { c.MaxVersion = tls.VersionTLS12 } }},
		{name: "a sent intermediate", change: func(w *world) {
			mid := w.ca.Issue(w, spec{Name: "mid", CA: true})
			w.server.use(w.issue(mid, spec{}), mid.Cert)
		}},
		{name: "an expired CA beside the good one", change: func(w *world) {
			w.client.ca = slices.Concat(checktest.Pair{}.Issue(w, spec{Name: "ca", CA: true, NotAfter: days(-1)}).Cert, w.ca.Cert)
		}},
		{"another CA", func(w *world) { w.client.ca = checktest.NewCA(w, "kubernetes").Cert }, diag.TLSServerUntrusted, `"kubernetes"`, false},
		{"two CAs with one name", func(w *world) { w.client.ca = checktest.NewCA(w, "ca").Cert }, diag.TLSServerUntrusted, "same name", false},
		{"a self-signed server", func(w *world) { w.server.use(w.issue(checktest.Pair{}, spec{Name: "self"})) }, diag.TLSServerUntrusted, "self-signed", false},
		{"an issuer that is no CA", func(w *world) {
			mid := w.ca.Issue(w, spec{Name: "leaf"})
			w.server.use(w.issue(mid, spec{}), mid.Cert)
		}, diag.TLSServerUntrusted, "does not verify", false},
		{"a missing intermediate", func(w *world) {
			mid := w.ca.Issue(w, spec{Name: "mid", CA: true})
			w.server.use(w.issue(mid, spec{}))
			w.nearby = mid.Cert
		}, diag.TLSChainIncomplete, `"mid"`, false},
		{"another name", server(spec{Hosts: []string{"etcd.test"}}), diag.TLSNameMismatch, "only for etcd.test", false},
		{"no SANs", server(spec{Name: "127.0.0.1", Hosts: []string{}}), diag.TLSNameMismatch, "common name", false},
		{"server usage", server(usage(x509.ExtKeyUsageClientAuth)), diag.TLSKeyUsage, "needs serverAuth", false},
		{"client usage", client(usage(x509.ExtKeyUsageServerAuth)), diag.TLSKeyUsage, "client.crt allows only serverAuth", false},
		{"an issuer's usage", func(w *world) {
			w.trust(checktest.Pair{}.Issue(w, spec{Name: "ca", CA: true, Usage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}}))
		}, diag.TLSKeyUsage, `the CA "ca"`, false},
		{"server expired", server(spec{NotAfter: days(-1)}), diag.TLSExpired, "expired on", false},
		{"client expired", client(spec{NotAfter: days(-1)}), diag.TLSExpired, "client.crt", false},
		{"client not yet valid", client(spec{NotBefore: days(1)}), diag.TLSNotYetValid, "valid from", false},
		{"CA expired", func(w *world) { w.trust(checktest.Pair{}.Issue(w, spec{Name: "ca", CA: true, NotAfter: days(-1)})) }, diag.TLSExpired, "client.ca", false},
		{"CA expiring", func(w *world) { w.trust(checktest.Pair{}.Issue(w, spec{Name: "ca", CA: true, NotAfter: days(7)})) }, diag.TLSExpiring, "in 7 days", false},
		{"SHA-1", func(w *world) { w.server.use(w.signedWithSHA1(w.issue(w.ca, spec{}))) }, diag.TLSWeakSignature, "SHA1", false},
		{"no client certificate", func(w *world) { w.client.cert, w.client.key = nil, nil }, diag.TLSClientMissing, "has none", false},
		{"no client certificate under TLS 1.2", func(w *world) {
			w.client.cert, w.client.key, w.tune = nil, nil, func(c *tls.Config) { c.MaxVersion = tls.VersionTLS12 }
		}, diag.TLSClientMissing, "has none", false},
		{"a client of another CA", func(w *world) { w.client.use(w.issue(checktest.NewCA(w, "other"), spec{})) }, diag.TLSClientUntrusted, `"other"`, false},
		{"a client of a CA with the same name", func(w *world) { w.client.use(w.issue(checktest.NewCA(w, "ca"), spec{})) }, diag.TLSClientUntrusted, "same name", false},
		{"a name that is not allowed", func(w *world) { w.allowedCN = "admin" }, diag.TLSClientNameDenied, "client.crt", false},
		{"an old protocol", func(w *world) {
			w.tune = func(c *tls.Config) { c.MinVersion, c.MaxVersion = tls.VersionTLS10, tls.VersionTLS11 }
		}, diag.TLSProtocolMismatch, "TLS version", true},
		{"a cipher that HTTP/2 forbids", func(w *world) {
			w.tune = func(c *tls.Config) {
				c.MaxVersion, c.CipherSuites = tls.VersionTLS12, []uint16{tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA}
			}
		}, diag.TLSProtocolMismatch, "cipher suite", true},
		{"no ALPN", func(w *world) { w.tune = func(c *tls.Config) { c.NextProtos = nil } }, diag.TLSProtocolMismatch, "ALPN", true},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			w := newWorld(t)
			tt.change(w)
			handshake, received := w.shake()
			works := tt.want == "" || tt.want == diag.TLSExpiring
			require.Equal(t, works, handshake.Accepted, handshake.Error)
			assert.Equal(t, works, received > 0, "only a server that both sides accept is sent data")

			party := tlsutil.Inspect("etcd", w.server.files("server."))
			if w.allowedCN != "" {
				party.AllowedCNs = []string{w.allowedCN}
			}
			links := map[string]tlsutil.Link{"handshake": {Handshake: &handshake}, "both": {Handshake: &handshake, Server: &party}}
			if !tt.liveOnly {
				links["files"] = tlsutil.Link{Server: &party}
			}
			for from, link := range links {
				link.URL, link.Client = "https://127.0.0.1:2379", tlsutil.Inspect("the client", w.client.files("client."))
				link.Nearby = []tlsutil.File{tlsutil.Inspect("", side{ca: w.nearby}.files("nearby.")).CA}
				found := link.Explain()
				if tt.want == "" {
					assert.Empty(t, found, from)
					continue
				}
				require.NotEmpty(t, found, from)
				for _, f := range found {
					assert.Equal(t, tt.want, f.Code, "from %s: %v", from, found)
				}
				assert.Contains(t, found[0].Summary, tt.mention, from)
			}
		})
	}
}

func TestCheckNamesWhatAFileHolds(t *testing.T) {
	w := newWorld(t)
	good := w.client
	block, _ := pem.Decode(good.ca)
	tests := []struct {
		name    string
		side    side
		want    diag.Code
		mention string
	}{
		{"DER", side{ca: block.Bytes}, diag.TLSFileInvalid, "DER"},
		{"BOM", side{ca: append([]byte("\ufeff"), good.ca...)}, diag.TLSFileInvalid, "byte order mark"},
		{"base64", side{ca: []byte(base64.StdEncoding.EncodeToString(good.ca))}, diag.TLSFileInvalid, "base64"},
		{"cut short", side{ca: good.ca[:200]}, diag.TLSFileInvalid, "cut short"},
		{"a key in the CA file", side{ca: slices.Concat(good.ca, good.key)}, diag.TLSFileInvalid, "private key"},
		{"swapped", side{cert: good.key, key: good.cert}, diag.TLSFileInvalid, "swapped"},
		{"encrypted", side{cert: good.cert, key: bytes.ReplaceAll(good.key, []byte("PRIVATE"), []byte("ENCRYPTED PRIVATE"))}, diag.TLSFileInvalid, "encrypted"},
		{"another key", side{cert: good.cert, key: w.server.key}, diag.TLSKeyMismatch, "is not the key of"},
		{name: "CRLF", side: side{ca: bytes.ReplaceAll(good.ca, []byte("\n"), []byte("\r\n"))}},
		{name: "certificate and key in one file", side: side{cert: slices.Concat(good.key, good.cert), key: slices.Concat(good.cert, good.key)}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			found := tlsutil.Inspect("x", tt.side.files("")).Check()
			if tt.want == "" {
				assert.Empty(t, found)
				return
			}
			require.NotEmpty(t, found)
			assert.Equal(t, tt.want, found[0].Code)
			assert.Contains(t, found[0].Summary, tt.mention)
		})
	}
	missing := tlsutil.Inspect("x", tlsutil.Files{CA: filepath.Join(t.TempDir(), "gone")}).Check()
	require.Len(t, missing, 1)
	assert.Equal(t, diag.TLSFileUnreadable, missing[0].Code)
}

// The API server calls TLSInfo.ClientConfig, and uses no config when all three flags are empty.
func TestClientConfigIsTheAPIServers(t *testing.T) {
	w, dir := newWorld(t), t.TempDir()
	write := func(name string, data []byte) string {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
		return filepath.Join(dir, name)
	}
	gone, empty, cert, key := filepath.Join(dir, "gone"), write("empty", nil), write("crt", w.client.cert), write("key", w.client.key)
	cas := []string{"", gone, empty, write("ca", w.client.ca), write("text", slices.Concat([]byte("x\n"), w.client.ca)), write("mixed", slices.Concat(w.client.ca, w.client.key))}
	type shape struct {
		Failed, HasRoots, SkipVerify bool
		Min, Max                     uint16
		Static                       int
		Sent                         [][]byte
	}
	describe := func(config *tls.Config, err error) shape {
		if err != nil {
			return shape{Failed: true}
		}
		s := shape{HasRoots: config.RootCAs != nil, SkipVerify: config.InsecureSkipVerify, Min: config.MinVersion, Max: config.MaxVersion, Static: len(config.Certificates)}
		if config.GetClientCertificate != nil {
			pair, err := config.GetClientCertificate(&tls.CertificateRequestInfo{AcceptableCAs: [][]byte{{1}}})
			require.NoError(t, err)
			s.Sent = pair.Certificate
		}
		return s
	}
	for _, ca := range cas {
		for _, certFile := range []string{"", gone, empty, cert, key} {
			for _, keyFile := range []string{"", gone, key, write("other", w.server.key)} {
				name := strings.ReplaceAll(strings.Join([]string{ca, certFile, keyFile}, " | "), dir, "")
				ours, err := tlsutil.ClientConfig(tlsutil.Files{CA: ca, Cert: certFile, Key: keyFile})
				if ca+certFile+keyFile == "" {
					assert.Nil(t, ours)
					continue
				}
				theirs, theirErr := transport.TLSInfo{TrustedCAFile: ca, CertFile: certFile, KeyFile: keyFile}.ClientConfig()
				assert.Empty(t, cmp.Diff(describe(theirs, theirErr), describe(ours, err)), name)
				assert.True(t, err != nil || theirErr != nil || ours.RootCAs.Equal(theirs.RootCAs), name)
			}
		}
	}

	ours, err := tlsutil.ClientConfig(tlsutil.Files{Cert: cert, Key: key})
	require.NoError(t, err)
	theirs, err := transport.TLSInfo{CertFile: cert, KeyFile: key}.ClientConfig()
	require.NoError(t, err)
	before := describe(ours, nil)
	write("crt", w.server.cert)
	write("key", w.server.key)
	assert.NotEqual(t, before.Sent, describe(ours, nil).Sent, "the pair is read again")
	assert.Equal(t, describe(theirs, nil), describe(ours, nil))
}

func FuzzInspect(f *testing.F) {
	ca := checktest.NewCA(f, "ca")
	leaf := ca.Issue(f, checktest.Spec{})
	f.Add(ca.Cert, leaf.Cert, leaf.Key)
	f.Add([]byte{0x30, 0x82}, leaf.Key, ca.Key)
	f.Fuzz(func(t *testing.T, ca, cert, key []byte) {
		files := side{ca, cert, key}.files("")
		party := tlsutil.Inspect("x", files)
		if _, err := tlsutil.ClientConfig(files); err != nil && (cert == nil) == (key == nil) {
			require.NotEmpty(t, party.Check(), "a refusal needs an explanation: %v", err)
		}
		tlsutil.Link{URL: "https://a:1", Client: party, Server: &party}.Explain()
	})
}
