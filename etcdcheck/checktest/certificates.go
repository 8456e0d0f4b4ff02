package checktest

import (
	"crypto/x509"
	"testing"
	"time"

	"github.com/etcdpreflight/etcdpreflight/internal/certs"
)

// Pair is a certificate and its key, in PEM.
type Pair struct{ Cert, Key []byte }

// Spec describes a certificate. The zero value is good for a year, as server and as client.
type Spec struct {
	// Name is the common name.
	Name string
	// Hosts are the SANs: IP addresses and DNS names.
	Hosts []string
	// Usage replaces serverAuth and clientAuth.
	Usage []x509.ExtKeyUsage
	// NotBefore defaults to ten years before NotAfter.
	NotBefore, NotAfter time.Time
	// CA makes a certificate that can issue others.
	CA bool
}

// NewCA returns a self-signed CA.
func NewCA(tb testing.TB, name string) Pair {
	tb.Helper()
	return Pair{}.Issue(tb, Spec{Name: name, CA: true})
}

// Issue returns a certificate that ca signs. The zero Pair issues a self-signed one.
func (ca Pair) Issue(tb testing.TB, spec Spec) Pair {
	tb.Helper()
	pair, err := certs.Issue(certs.Pair(ca), certs.Spec(spec))
	if err != nil {
		tb.Fatalf("issue the certificate %q: %v", spec.Name, err)
	}
	return Pair(pair)
}
