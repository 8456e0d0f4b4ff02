package tlsutil

import (
	"bytes"
	"crypto/x509"
	"fmt"
	"net"
	"slices"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

// explainServer judges the server's certificate as the client does.
func (l Link) explainServer() []diag.Finding {
	chain := l.serverChain()
	if len(chain) == 0 || l.Client.SkipVerify {
		return nil
	}
	p := l.presentedByServer(chain)
	t := p.trace(l.Now)
	findings := l.explainPath(p, t)

	usesSystemRoots := l.Client.CA.Path == ""
	// A CA file that did not load, or is not at hand, says nothing about trust.
	trustKnown := usesSystemRoots || len(p.roots) > 0
	if trustKnown && !t.trusted {
		finding := l.untrusted(p, t)
		// Only a handshake shows what the system trusts.
		if usesSystemRoots && !l.sawServerChain() {
			finding.Severity = diag.Warning
			finding.Summary += "; that works only if the system's trust store has this CA"
		}
		findings = append(findings, finding)
	}

	host := address.Of(l.URL).ServerName()
	if host != "" && !validFor(p.leaf(), host) {
		findings = append(findings, l.serverNameMismatch(p, host))
	}
	return findings
}

func (l Link) presentedByServer(chain []*x509.Certificate) presented {
	p := presented{
		role:     serverRole,
		chain:    chain,
		url:      l.URL,
		verifier: l.Client.Name,
		ca:       l.Client.CA,
		roots:    parse(l.Client.CA.Certificates),
		accepted: l.sawServerChain() && l.Handshake.Verified,
	}
	// What answers at the URL may be a proxy, or another server than the files describe.
	file := l.serverParty().Cert
	if len(file.Certificates) > 0 && bytes.Equal(file.Certificates[0], p.leaf().Raw) {
		p.file = file
	}
	// Of the system's roots, only the one that the handshake found is known.
	if l.Client.CA.Path == "" && l.sawServerChain() {
		p.roots = parse([][]byte{l.Handshake.Root})
	}
	return p
}

func (l Link) serverNameMismatch(p presented, host string) diag.Finding {
	leaf := p.leaf()
	var fault string
	switch {
	case len(sans(leaf)) == 0:
		fault = "has no SANs, and its common name does not count"
	case net.ParseIP(host) != nil && slices.Contains(leaf.DNSNames, host):
		fault = "has that address as a DNS name, where it must be an IP SAN"
	default:
		fault = "is valid only for " + words.List(sans(leaf))
	}
	return diag.Finding{
		Code:     diag.TLSNameMismatch,
		Severity: diag.Error,
		Subject:  l.URL,
		Summary: fmt.Sprintf("%s dials %s, but %s %s",
			l.Client.Name, host, p.describeLeaf(), fault),
		Evidence: []diag.Source{l.urlEvidence(), p.evidence(leaf)},
		Fix: fmt.Sprintf("Issue %s again with %s among its SANs, or dial a name that it has.",
			p.describeLeaf(), host),
	}
}
