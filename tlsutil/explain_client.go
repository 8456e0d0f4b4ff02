package tlsutil

import (
	"crypto/x509"
	"fmt"
	"slices"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

// explainClient judges the client's certificate as the server does.
func (l Link) explainClient() []diag.Finding {
	if l.Client.Cert.Path == "" {
		needed := l.serverRequiresCert() && !l.accepted()
		if needed || l.rejected() {
			return []diag.Finding{l.clientCertMissing()}
		}
		return nil
	}
	chain := parse(l.Client.Cert.Certificates)
	if len(chain) == 0 || l.clientCertUnused() {
		return nil
	}
	p := l.presentedByClient(chain)
	t := p.trace(l.Now)
	findings := l.explainPath(p, t)

	serverCAKnown := len(parse(l.serverParty().CA.Certificates)) > 0
	switch {
	case serverCAKnown && t.trusted:
		return append(findings, explainAllowedNames(l.serverParty(), p)...)
	case serverCAKnown:
		return append(findings, l.untrusted(p, t))
	case l.accepted():
		// The roots were a guess, and the server has shown that it takes the certificate.
		return asWarnings(findings)
	}
	return findings
}

// serverRequiresCert goes by the server's files. With a CA file, etcd always requires one.
func (l Link) serverRequiresCert() bool {
	server := l.serverParty()
	return server.CA.Path != "" || server.RequireCert
}

// clientCertUnused reports whether the server is known not to ask for a client certificate.
func (l Link) clientCertUnused() bool {
	switch {
	case l.serverRequiresCert():
		return false
	case l.Handshake != nil:
		return l.Handshake.Verified && !l.Handshake.CertRequested
	}
	return l.Server != nil
}

func (l Link) presentedByClient(chain []*x509.Certificate) presented {
	server := l.serverParty()
	p := presented{
		role:     clientRole,
		chain:    chain,
		file:     l.Client.Cert,
		verifier: server.Name,
		ca:       server.CA,
		roots:    parse(server.CA.Certificates),
	}
	if len(p.roots) == 0 {
		// Most often both sides trust one CA, whose dates then matter here too.
		p.ca = l.Client.CA
		p.roots = parse(l.Client.CA.Certificates)
		p.accepted = l.accepted()
	}
	return p
}

func asWarnings(findings []diag.Finding) []diag.Finding {
	var warnings []diag.Finding
	for _, finding := range findings {
		finding.Severity = diag.Warning
		warnings = append(warnings, finding)
	}
	return warnings
}

func (l Link) clientCertMissing() diag.Finding {
	server := l.serverParty()
	demand := diag.Source{Text: server.Name + " asks for a client certificate"}
	trustedCA := "the CA that the server trusts"
	switch {
	case server.CA.Path != "":
		demand = server.CA.evidence()
		trustedCA += " (" + server.CA.Path + ")"
	case l.Handshake != nil && len(l.Handshake.AcceptableCAs) > 0:
		trustedCA += " (" + l.Handshake.acceptableCANames() + ")"
	}
	return diag.Finding{
		Code:     diag.TLSClientMissing,
		Severity: diag.Error,
		Subject:  l.Client.Cert.Flag,
		Summary: fmt.Sprintf("%s requires a client certificate, and %s has none",
			server.Name, l.Client.Name),
		Evidence: []diag.Source{l.urlEvidence(), demand},
		Fix: fmt.Sprintf("Set %s and %s to a pair with clientAuth, issued by %s.",
			l.Client.Cert.Flag, l.Client.Key.Flag, trustedCA),
	}
}

// explainAllowedNames applies etcd's allowed-cn setting or, without it, allowed-hostname.
func explainAllowedNames(server Party, p presented) []diag.Finding {
	leaf := p.leaf()
	commonName := leaf.Subject.CommonName
	isLeafHost := func(host string) bool { return validFor(leaf, host) }
	switch {
	case len(server.AllowedCNs) > 0:
		if !slices.Contains(server.AllowedCNs, commonName) {
			return []diag.Finding{p.nameDenied(server.AllowedCNs, []string{commonName})}
		}
	case len(server.AllowedHosts) > 0:
		if !slices.ContainsFunc(server.AllowedHosts, isLeafHost) {
			return []diag.Finding{p.nameDenied(server.AllowedHosts, sans(leaf))}
		}
	}
	return nil
}

func (p presented) nameDenied(allowed, names []string) diag.Finding {
	return diag.Finding{
		Code:     diag.TLSClientNameDenied,
		Severity: diag.Error,
		Subject:  p.file.Path,
		Summary: fmt.Sprintf("%s admits only certificates named %s, and %s has %s",
			p.verifier, words.List(allowed), p.describeLeaf(), words.List(names)),
		Evidence: []diag.Source{p.evidence(p.leaf())},
		Fix: "Issue " + p.file.Path + " again for an allowed name, " +
			"or add its name to etcd's allowed-cn or allowed-hostname setting.",
	}
}
