package tlsutil

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"fmt"
	"slices"
	"time"

	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

const maxChainLength = 10

func parse(ders [][]byte) []*x509.Certificate {
	var certs []*x509.Certificate
	for _, der := range ders {
		if cert, err := x509.ParseCertificate(der); err == nil {
			certs = append(certs, cert)
		}
	}
	return certs
}

func pool(certs []*x509.Certificate) *x509.CertPool {
	p := x509.NewCertPool()
	for _, cert := range certs {
		p.AddCert(cert)
	}
	return p
}

// signedBy accepts SHA-1, so that a weak signature is not mistaken for another CA's.
func signedBy(cert, issuer *x509.Certificate) bool {
	return bytes.Equal(cert.RawIssuer, issuer.RawSubject) &&
		(cert.SignatureAlgorithm == x509.MD5WithRSA || issuer.CheckSignature(cert.SignatureAlgorithm, cert.RawTBSCertificate, cert.Signature) == nil)
}

func selfSigned(cert *x509.Certificate) bool { return signedBy(cert, cert) }

// climb follows signatures from the leaf, whatever the dates and usages, and
// reports whether it arrived at one of the roots.
func climb(chain, roots []*x509.Certificate) (path []*x509.Certificate, trusted bool) {
	path = []*x509.Certificate{chain[0]}
	for len(path) < maxChainLength {
		top := path[len(path)-1]
		if slices.ContainsFunc(roots, top.Equal) {
			return path, true
		}
		issuer := latestIssuer(top, roots)
		if issuer == nil {
			issuer = latestIssuer(top, chain[1:])
		}
		if issuer == nil || slices.ContainsFunc(path, issuer.Equal) {
			break
		}
		path = append(path, issuer)
	}
	return path, false
}

// latestIssuer prefers a renewed CA to the expired copy beside it.
func latestIssuer(cert *x509.Certificate, candidates []*x509.Certificate) *x509.Certificate {
	var best *x509.Certificate
	for _, candidate := range candidates {
		if (best == nil || candidate.NotAfter.After(best.NotAfter)) && signedBy(cert, candidate) {
			best = candidate
		}
	}
	return best
}

// verify returns the valid path that lasts longest.
func verify(chain, roots []*x509.Certificate, usage x509.ExtKeyUsage, now time.Time) ([]*x509.Certificate, error) {
	paths, err := chain[0].Verify(x509.VerifyOptions{Roots: pool(roots), Intermediates: pool(chain[1:]), KeyUsages: []x509.ExtKeyUsage{usage}, CurrentTime: now})
	if err != nil {
		return nil, err
	}
	end := func(path []*x509.Certificate) time.Time {
		return slices.MinFunc(path, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) }).NotAfter
	}
	return slices.MaxFunc(paths, func(a, b []*x509.Certificate) int { return end(a).Compare(end(b)) }), nil
}

func allows(cert *x509.Certificate, usage x509.ExtKeyUsage) bool {
	return len(cert.ExtKeyUsage)+len(cert.UnknownExtKeyUsage) == 0 ||
		slices.Contains(cert.ExtKeyUsage, usage) || slices.Contains(cert.ExtKeyUsage, x509.ExtKeyUsageAny)
}

func weak(cert *x509.Certificate) bool {
	return slices.Contains([]x509.SignatureAlgorithm{x509.MD5WithRSA, x509.SHA1WithRSA, x509.DSAWithSHA1, x509.ECDSAWithSHA1}, cert.SignatureAlgorithm)
}

func name(cert *x509.Certificate) string { return quoteName(cert.Subject) }

func quoteName(n pkix.Name) string {
	return fmt.Sprintf("%q", words.Clip(cmp.Or(n.CommonName, n.String()), 80))
}

func rawNames(ders [][]byte) []string {
	var names []string
	for _, der := range ders {
		var sequence pkix.RDNSequence
		if _, err := asn1.Unmarshal(der, &sequence); err == nil {
			var n pkix.Name
			n.FillFromRDNSequence(&sequence)
			names = append(names, quoteName(n))
		}
	}
	return names
}

func names(certs []*x509.Certificate) string {
	out := make([]string, len(certs))
	for i, cert := range certs {
		out[i] = name(cert)
	}
	return words.List(out)
}

func fingerprint(cert *x509.Certificate) string {
	sum := sha256.Sum256(cert.Raw)
	return fmt.Sprintf("SHA-256 %x...", sum[:6])
}

func sans(cert *x509.Certificate) []string {
	var out []string
	for _, ip := range cert.IPAddresses {
		out = append(out, ip.String())
	}
	return append(out, cert.DNSNames...)
}

func usageName(usage x509.ExtKeyUsage) string {
	switch usage {
	case x509.ExtKeyUsageServerAuth:
		return "serverAuth"
	case x509.ExtKeyUsageClientAuth:
		return "clientAuth"
	default:
		return "another usage"
	}
}
