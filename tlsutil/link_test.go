package tlsutil_test

import (
	"crypto/tls"
	"crypto/x509"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/checktest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/tlsutil"
)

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
		{
			name:   "sound",
			change: func(*world) {},
		},
		{
			name: "sound under TLS 1.2",
			change: func(w *world) {
				w.tune = func(c *tls.Config) { c.MaxVersion = tls.VersionTLS12 }
			},
		},
		{
			name: "a sent intermediate",
			change: func(w *world) {
				mid := w.ca.Issue(w, spec{Name: "mid", CA: true})
				w.server.use(w.issue(mid, spec{}), mid.Cert)
			},
		},
		{
			name: "an expired CA beside the good one",
			change: func(w *world) {
				w.client.ca = slices.Concat(checktest.Pair{}.Issue(w, spec{
					Name:     "ca",
					CA:       true,
					NotAfter: days(-1),
				}).Cert, w.ca.Cert)
			},
		},
		{
			name:    "another CA",
			change:  func(w *world) { w.client.ca = checktest.NewCA(w, "kubernetes").Cert },
			want:    diag.TLSServerUntrusted,
			mention: `"kubernetes"`,
		},
		{
			name:    "two CAs with one name",
			change:  func(w *world) { w.client.ca = checktest.NewCA(w, "ca").Cert },
			want:    diag.TLSServerUntrusted,
			mention: "same name",
		},
		{
			name:    "a self-signed server",
			change:  func(w *world) { w.server.use(w.issue(checktest.Pair{}, spec{Name: "self"})) },
			want:    diag.TLSServerUntrusted,
			mention: "self-signed",
		},
		{
			name: "an issuer that is no CA",
			change: func(w *world) {
				mid := w.ca.Issue(w, spec{Name: "leaf"})
				w.server.use(w.issue(mid, spec{}), mid.Cert)
			},
			want:    diag.TLSServerUntrusted,
			mention: "does not verify",
		},
		{
			name: "a missing intermediate",
			change: func(w *world) {
				mid := w.ca.Issue(w, spec{Name: "mid", CA: true})
				w.server.use(w.issue(mid, spec{}))
				w.nearby = mid.Cert
			},
			want:    diag.TLSChainIncomplete,
			mention: `"mid"`,
		},
		{
			name:    "another name",
			change:  server(spec{Hosts: []string{"etcd.test"}}),
			want:    diag.TLSNameMismatch,
			mention: "only for etcd.test",
		},
		{
			name:    "no SANs",
			change:  server(spec{Name: "127.0.0.1", Hosts: []string{}}),
			want:    diag.TLSNameMismatch,
			mention: "common name",
		},
		{
			name:    "server usage",
			change:  server(usage(x509.ExtKeyUsageClientAuth)),
			want:    diag.TLSKeyUsage,
			mention: "needs serverAuth",
		},
		{
			name:    "client usage",
			change:  client(usage(x509.ExtKeyUsageServerAuth)),
			want:    diag.TLSKeyUsage,
			mention: "client.crt allows only serverAuth",
		},
		{
			name: "an issuer's usage",
			change: func(w *world) {
				w.trust(checktest.Pair{}.Issue(w, spec{
					Name:  "ca",
					CA:    true,
					Usage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
				}))
			},
			want:    diag.TLSKeyUsage,
			mention: `the CA "ca"`,
		},
		{
			name:    "server expired",
			change:  server(spec{NotAfter: days(-1)}),
			want:    diag.TLSExpired,
			mention: "expired on",
		},
		{
			name:    "client expired",
			change:  client(spec{NotAfter: days(-1)}),
			want:    diag.TLSExpired,
			mention: "client.crt",
		},
		{
			name:    "client not yet valid",
			change:  client(spec{NotBefore: days(1)}),
			want:    diag.TLSNotYetValid,
			mention: "valid from",
		},
		{
			name: "CA expired",
			change: func(w *world) {
				w.trust(checktest.Pair{}.Issue(w, spec{Name: "ca", CA: true, NotAfter: days(-1)}))
			},
			want:    diag.TLSExpired,
			mention: "client.ca",
		},
		{
			name: "CA expiring",
			change: func(w *world) {
				w.trust(checktest.Pair{}.Issue(w, spec{Name: "ca", CA: true, NotAfter: days(7)}))
			},
			want:    diag.TLSExpiring,
			mention: "in 7 days",
		},
		{
			name:    "SHA-1",
			change:  func(w *world) { w.server.use(w.signedWithSHA1(w.issue(w.ca, spec{}))) },
			want:    diag.TLSWeakSignature,
			mention: "SHA1",
		},
		{
			name:    "no client certificate",
			change:  func(w *world) { w.client.cert, w.client.key = nil, nil },
			want:    diag.TLSClientMissing,
			mention: "has none",
		},
		{
			name: "no client certificate under TLS 1.2",
			change: func(w *world) {
				w.client.cert, w.client.key = nil, nil
				w.tune = func(c *tls.Config) {
					c.MaxVersion = tls.VersionTLS12
				}
			},
			want:    diag.TLSClientMissing,
			mention: "has none",
		},
		{
			name:    "a client of another CA",
			change:  func(w *world) { w.client.use(w.issue(checktest.NewCA(w, "other"), spec{})) },
			want:    diag.TLSClientUntrusted,
			mention: `"other"`,
		},
		{
			name:    "a client of a CA with the same name",
			change:  func(w *world) { w.client.use(w.issue(checktest.NewCA(w, "ca"), spec{})) },
			want:    diag.TLSClientUntrusted,
			mention: "same name",
		},
		{
			name:    "a name that is not allowed",
			change:  func(w *world) { w.allowedCN = "admin" },
			want:    diag.TLSClientNameDenied,
			mention: "client.crt",
		},
		{
			name: "an old protocol",
			change: func(w *world) {
				w.tune = func(c *tls.Config) {
					c.MinVersion, c.MaxVersion = tls.VersionTLS10, tls.VersionTLS11
				}
			},
			want:     diag.TLSProtocolMismatch,
			mention:  "TLS version",
			liveOnly: true,
		},
		{
			name: "a cipher that HTTP/2 forbids",
			change: func(w *world) {
				w.tune = func(c *tls.Config) {
					c.MaxVersion = tls.VersionTLS12
					c.CipherSuites = []uint16{
						tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA,
					}
				}
			},
			want:     diag.TLSProtocolMismatch,
			mention:  "cipher suite",
			liveOnly: true,
		},
		{
			name:     "no ALPN",
			change:   func(w *world) { w.tune = func(c *tls.Config) { c.NextProtos = nil } },
			want:     diag.TLSProtocolMismatch,
			mention:  "ALPN",
			liveOnly: true,
		},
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
			links := map[string]tlsutil.Link{
				"handshake": {Handshake: &handshake},
				"both":      {Handshake: &handshake, Server: &party},
			}
			if !tt.liveOnly {
				links["files"] = tlsutil.Link{Server: &party}
			}
			for from, link := range links {
				link.URL = "https://127.0.0.1:2379"
				link.Client = tlsutil.Inspect("the client", w.client.files("client."))
				link.Nearby = []tlsutil.File{
					tlsutil.Inspect("", side{ca: w.nearby}.files("nearby.")).CA,
				}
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
