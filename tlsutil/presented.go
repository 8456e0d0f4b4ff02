package tlsutil

import (
	"cmp"
	"crypto/x509"
	"fmt"
	"time"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

// role is the part that a certificate plays in a link.
type role struct {
	name  string
	usage x509.ExtKeyUsage
	// untrusted is the code for a chain that the other side does not accept.
	untrusted diag.Code
}

var (
	serverRole = role{
		name:      "server",
		usage:     x509.ExtKeyUsageServerAuth,
		untrusted: diag.TLSServerUntrusted,
	}
	clientRole = role{
		name:      "client",
		usage:     x509.ExtKeyUsageClientAuth,
		untrusted: diag.TLSClientUntrusted,
	}
)

// presented is the chain that one side shows, and what the other side checks it against.
type presented struct {
	role role
	// chain starts with the leaf, and is never empty.
	chain []*x509.Certificate
	// file holds the chain. It is empty when the chain was seen only at url.
	file File
	url  string

	// verifier names the other side. It trusts roots, which come from the file ca.
	verifier string
	ca       File
	roots    []*x509.Certificate
	// accepted says that the verifier took the chain in a handshake.
	accepted bool
}

// trace is the way from a leaf up through its issuers.
type trace struct {
	// path starts with the leaf.
	path []*x509.Certificate
	// trusted says that the path ends at a root, whatever its dates and usages.
	trusted bool
	// err is why crypto/x509 refuses the chain.
	err error
}

// trace verifies the chain. If that fails, it finds how far the signatures lead.
func (p presented) trace(now time.Time) trace {
	// A handshake outranks the files: with one possible path, that is the one it accepted.
	onePath := len(p.chain) == 1 && len(p.roots) == 1 && namesAsIssuer(p.leaf(), p.roots[0])
	if p.accepted && onePath {
		return trace{path: []*x509.Certificate{p.leaf(), p.roots[0]}, trusted: true}
	}

	paths, err := p.leaf().Verify(x509.VerifyOptions{
		Roots:         pool(p.roots),
		Intermediates: pool(p.chain[1:]),
		KeyUsages:     []x509.ExtKeyUsage{p.role.usage},
		CurrentTime:   now,
	})
	if err == nil {
		return trace{path: longestLasting(paths), trusted: true}
	}
	path, trusted := followIssuers(p.chain, p.roots)
	return trace{path: path, trusted: trusted, err: err}
}

func (p presented) leaf() *x509.Certificate { return p.chain[0] }

// fileOf returns the file in which a certificate of the path is to be found.
func (p presented) fileOf(cert *x509.Certificate) File {
	if cert != p.leaf() && p.ca.holds(cert) {
		return p.ca
	}
	return p.file
}

// place returns the path of the certificate's file or, if that is not known, the URL.
func (p presented) place(cert *x509.Certificate) string {
	return cmp.Or(p.fileOf(cert).Path, p.url)
}

// describe names a certificate of the path in a sentence.
func (p presented) describe(cert *x509.Certificate) string {
	switch {
	case cert != p.leaf():
		return fmt.Sprintf("the CA %s in %s", subjectName(cert), p.place(cert))
	case p.file.Path != "":
		return fmt.Sprintf("the %s certificate %s", p.role.name, p.file.Path)
	}
	return fmt.Sprintf("the certificate %s of %s", subjectName(cert), p.url)
}

func (p presented) describeLeaf() string { return p.describe(p.leaf()) }

func (p presented) evidence(cert *x509.Certificate) diag.Source {
	if file := p.fileOf(cert); file.Path != "" {
		return file.evidence()
	}
	return diag.Source{
		Text: fmt.Sprintf("%s presents %s, issued by %s, for %s",
			p.url, subjectName(cert), issuerName(cert), words.List(sans(cert))),
	}
}
