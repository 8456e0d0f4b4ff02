package tlsutil

import (
	"bytes"
	"crypto/x509"
	"slices"
	"time"
)

const maxChainLength = 10

// parse leaves out whatever is no certificate.
func parse(ders [][]byte) []*x509.Certificate {
	var certs []*x509.Certificate
	for _, der := range ders {
		if cert, err := x509.ParseCertificate(der); err == nil {
			certs = append(certs, cert)
		}
	}
	return certs
}

func toDER(certs []*x509.Certificate) [][]byte {
	var ders [][]byte
	for _, cert := range certs {
		ders = append(ders, cert.Raw)
	}
	return ders
}

func containsDER(ders [][]byte, der []byte) bool {
	return slices.ContainsFunc(ders, func(other []byte) bool { return bytes.Equal(other, der) })
}

func pool(certs []*x509.Certificate) *x509.CertPool {
	p := x509.NewCertPool()
	for _, cert := range certs {
		p.AddCert(cert)
	}
	return p
}

func last(path []*x509.Certificate) *x509.Certificate { return path[len(path)-1] }

// namesAsIssuer compares names alone, which two different CAs may share.
func namesAsIssuer(cert, issuer *x509.Certificate) bool {
	return bytes.Equal(cert.RawIssuer, issuer.RawSubject)
}

// signedBy accepts a weak signature, so that it is not mistaken for another CA's.
func signedBy(cert, issuer *x509.Certificate) bool {
	if !namesAsIssuer(cert, issuer) {
		return false
	}
	if cert.SignatureAlgorithm == x509.MD5WithRSA {
		return true // Go cannot check it, so the name has to do
	}
	err := issuer.CheckSignature(cert.SignatureAlgorithm, cert.RawTBSCertificate, cert.Signature)
	return err == nil
}

func selfSigned(cert *x509.Certificate) bool { return signedBy(cert, cert) }

// followIssuers follows signatures up from the leaf, whatever the dates and
// usages, and reports whether it arrived at one of the roots.
func followIssuers(chain, roots []*x509.Certificate) (path []*x509.Certificate, trusted bool) {
	path = []*x509.Certificate{chain[0]}
	for len(path) < maxChainLength {
		top := last(path)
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
		lastsLonger := best == nil || candidate.NotAfter.After(best.NotAfter)
		if lastsLonger && signedBy(cert, candidate) {
			best = candidate
		}
	}
	return best
}

// longestLasting returns the path that stays valid longest.
func longestLasting(paths [][]*x509.Certificate) []*x509.Certificate {
	return slices.MaxFunc(paths, func(a, b []*x509.Certificate) int {
		return firstExpiry(a).Compare(firstExpiry(b))
	})
}

func firstExpiry(path []*x509.Certificate) time.Time {
	first := slices.MinFunc(path, func(a, b *x509.Certificate) int {
		return a.NotAfter.Compare(b.NotAfter)
	})
	return first.NotAfter
}

// allowsUsage follows crypto/x509, for which a certificate that lists no usage allows all.
func allowsUsage(cert *x509.Certificate, usage x509.ExtKeyUsage) bool {
	if len(cert.ExtKeyUsage) == 0 && len(cert.UnknownExtKeyUsage) == 0 {
		return true
	}
	return slices.Contains(cert.ExtKeyUsage, usage) ||
		slices.Contains(cert.ExtKeyUsage, x509.ExtKeyUsageAny)
}

func weaklySigned(cert *x509.Certificate) bool {
	switch cert.SignatureAlgorithm {
	case x509.MD5WithRSA, x509.SHA1WithRSA, x509.DSAWithSHA1, x509.ECDSAWithSHA1:
		return true
	default:
		return false
	}
}

func validFor(cert *x509.Certificate, host string) bool { return cert.VerifyHostname(host) == nil }
