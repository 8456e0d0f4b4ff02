package tlsutil

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

// Link is one client dialling one server. Give it the server's files, a
// handshake, or both.
type Link struct {
	// Name starts each summary. The default is "API server to etcd".
	Name string
	// URL is what the client dials, and Source is where that is set.
	URL    string
	Source diag.Source
	Client Party
	// Server is nil when its files are on another host.
	Server *Party
	// Handshake is nil when nothing was dialled.
	Handshake *Handshake
	// From is the client's IP address. Set it for an etcd peer port, which
	// compares it with the client certificate's SANs.
	From string
	// Nearby are other certificate files on the client's node. A fix points to
	// one if it is the missing CA or intermediate.
	Nearby []File
	// Now defaults to the present.
	Now time.Time
	// Expiring is how long before its end a certificate draws a warning. The default is 30 days.
	Expiring time.Duration
}

// Explain returns the faults of the link, in terms of the user's files. It
// leaves files that do not load to [Party.Check].
func (l Link) Explain() []diag.Finding {
	if l.Now.IsZero() {
		l.Now = time.Now()
	}
	l.Name, l.Expiring = cmp.Or(l.Name, words.LinkAPIServer), cmp.Or(l.Expiring, 30*24*time.Hour)
	e := &explanation{Link: l}
	e.server()
	e.client()
	if h := l.Handshake; h != nil && !h.Accepted && h.Error != "" && !e.failed() {
		e.fromError(h)
	}
	return e.found
}

// MatchingCA returns a file, of the server's or nearby, that would verify the
// server where the client's own CA does not.
func (l Link) MatchingCA() (File, bool) {
	chain := l.serverChain()
	if len(chain) == 0 {
		return File{}, false
	}
	for _, file := range l.otherFiles() {
		path, trusted := climb(chain, parse(file.Certificates))
		if trusted && file.Path != l.Client.CA.Path && (len(path) > 1 || selfSigned(chain[0])) {
			return file, true
		}
	}
	return File{}, false
}

func (l Link) otherFiles() []File {
	if l.Server == nil {
		return l.Nearby
	}
	return append([]File{l.Server.CA}, l.Nearby...)
}

func (l Link) serverChain() []*x509.Certificate {
	switch {
	case l.Handshake != nil && len(l.Handshake.Chain) > 0:
		return parse(l.Handshake.Chain)
	case l.Server != nil:
		return parse(l.Server.Cert.Certificates)
	}
	return nil
}

type explanation struct {
	Link
	found []diag.Finding
}

func (e *explanation) add(code diag.Code, subject, summary, fix string, evidence ...diag.Source) *diag.Finding {
	e.found = append(e.found, diag.Finding{Code: code, Severity: diag.Error, Subject: subject, Summary: e.Name + ": " + summary, Fix: fix, Evidence: evidence})
	return &e.found[len(e.found)-1]
}

func (e *explanation) failed() bool {
	return slices.ContainsFunc(e.found, func(f diag.Finding) bool { return f.Severity == diag.Error })
}

func (e *explanation) dialled() diag.Source {
	if e.Source.File != "" {
		return e.Source
	}
	return diag.Source{Text: e.Client.Name + " dials " + e.URL}
}

func (e *explanation) server() {
	shown := presented{chain: e.serverChain(), role: "server", usage: x509.ExtKeyUsageServerAuth, url: e.URL, ca: e.Client.CA}
	if len(shown.chain) == 0 || e.Client.SkipVerify {
		return
	}
	leaf := shown.chain[0]
	if e.Server != nil && len(e.Server.Cert.Certificates) > 0 && bytes.Equal(e.Server.Cert.Certificates[0], leaf.Raw) {
		shown.file = e.Server.Cert
	}
	roots := parse(e.Client.CA.Certificates)
	live := e.Handshake != nil && len(e.Handshake.Chain) > 0
	shown.accepted = live && e.Handshake.Verified
	if e.Client.CA.Path == "" && live {
		roots = parse([][]byte{e.Handshake.Root})
	}
	trustKnown := len(roots) > 0 || e.Client.CA.Path == ""
	if path, trusted := e.judge(shown, roots); !trusted && trustKnown {
		f := e.untrusted(shown, path, roots, diag.TLSServerUntrusted, e.Client.Name)
		if e.Client.CA.Path == "" && !live {
			f.Severity, f.Summary = diag.Warning, f.Summary+"; that works only if the system's trust store has this CA"
		}
	}
	if host := address.Of(e.URL).ServerName(); host != "" && leaf.VerifyHostname(host) != nil {
		has := "is valid only for " + words.List(sans(leaf))
		if len(sans(leaf)) == 0 {
			has = "has no SANs, and its common name does not count"
		} else if net.ParseIP(host) != nil && slices.Contains(leaf.DNSNames, host) {
			has = "has that address as a DNS name, where it must be an IP SAN"
		}
		e.add(diag.TLSNameMismatch, e.URL, fmt.Sprintf("%s dials %s, but %s %s", e.Client.Name, host, shown.describe(leaf), has),
			fmt.Sprintf("Issue %s again with %s among its SANs, or dial a name that it has.", shown.describe(leaf), host), e.dialled(), shown.evidence(leaf))
	}
}

func (e *explanation) client() {
	h := e.Handshake
	server := Party{Name: "the server at " + e.URL}
	if e.Server != nil {
		server = *e.Server
	}
	required := server.CA.Path != "" || server.RequireCert
	rejected := h != nil && h.CertRequested && !h.Accepted && isRejection(h.Error)
	if e.Client.Cert.Path == "" {
		if required && (h == nil || !h.Accepted) || rejected {
			evidence := []diag.Source{e.dialled(), {Text: server.Name + " asks for a client certificate"}}
			if server.CA.Path != "" {
				evidence[1] = server.CA.evidence()
			}
			e.add(diag.TLSClientMissing, e.Client.Cert.Flag, fmt.Sprintf("%s requires a client certificate, and %s has none", server.Name, e.Client.Name),
				fmt.Sprintf("Set %s and %s to a pair with clientAuth, issued by the CA that the server trusts%s.", e.Client.Cert.Flag, e.Client.Key.Flag, e.wanted(server)), evidence...)
		}
		return
	}
	shown := presented{chain: parse(e.Client.Cert.Certificates), role: "client", usage: x509.ExtKeyUsageClientAuth, file: e.Client.Cert, ca: server.CA}
	// Without a sign that the server looks at it, the certificate may well be unused.
	if len(shown.chain) == 0 || !required && (e.Server != nil && h == nil || h != nil && h.Verified && !h.CertRequested) {
		return
	}
	roots := parse(server.CA.Certificates)
	serverKnown := len(roots) > 0
	if !serverKnown {
		// Most often both sides trust one CA, whose dates then matter here too.
		roots, shown.ca, shown.accepted = parse(e.Client.CA.Certificates), e.Client.CA, h != nil && h.Accepted
	}
	before := len(e.found)
	path, trusted := e.judge(shown, roots)
	switch {
	case !serverKnown && h != nil && h.Accepted:
		for i := before; i < len(e.found); i++ {
			e.found[i].Severity = diag.Warning
		}
	case serverKnown && !trusted:
		e.untrusted(shown, path, roots, diag.TLSClientUntrusted, server.Name)
	case serverKnown:
		e.clientName(server, shown)
	}
	if rejected && !e.failed() {
		e.rejection(server, shown, path, trusted)
	}
}

func (e *explanation) wanted(server Party) string {
	if server.CA.Path != "" {
		return " (" + server.CA.Path + ")"
	}
	if e.Handshake != nil && len(e.Handshake.AcceptableCAs) > 0 {
		return " (" + words.List(rawNames(e.Handshake.AcceptableCAs)) + ")"
	}
	return ""
}

func (e *explanation) clientName(server Party, shown presented) {
	leaf := shown.chain[0]
	allowed, has := server.AllowedCNs, []string{leaf.Subject.CommonName}
	ok := slices.Contains(allowed, leaf.Subject.CommonName)
	if len(allowed) == 0 {
		allowed, has = server.AllowedHosts, sans(leaf)
		ok = len(allowed) == 0 || slices.ContainsFunc(allowed, func(host string) bool { return leaf.VerifyHostname(host) == nil })
	}
	if !ok {
		e.add(diag.TLSClientNameDenied, shown.file.Path,
			fmt.Sprintf("%s admits only certificates named %s, and %s has %s", server.Name, words.List(allowed), shown.describe(leaf), words.List(has)),
			fmt.Sprintf("Issue %s again for an allowed name, or add its name to etcd's allowed-cn or allowed-hostname setting.", shown.file.Path), shown.evidence(leaf))
	}
}

// isRejection tells a server that hung up from a client that gave up.
func isRejection(text string) bool {
	return slices.ContainsFunc([]string{"remote error", "EOF", "reset", "broken pipe", "forcibly closed"}, func(sign string) bool { return strings.Contains(text, sign) })
}

// rejection explains a refused client certificate in which the files show no fault.
func (e *explanation) rejection(server Party, shown presented, path []*x509.Certificate, trustedHere bool) {
	h, leaf := e.Handshake, shown.chain[0]
	evidence := []diag.Source{shown.evidence(leaf), {Text: e.URL + " answered: " + h.Error}}
	issuerListed := len(h.AcceptableCAs) == 0 || slices.ContainsFunc(shown.chain, func(cert *x509.Certificate) bool {
		return slices.ContainsFunc(h.AcceptableCAs, func(ca []byte) bool { return bytes.Equal(ca, cert.RawIssuer) })
	})
	alert := strings.Contains(h.Error, "remote error")
	switch {
	case strings.Contains(h.Error, "expired certificate"):
		e.add(diag.TLSExpired, shown.file.Path, fmt.Sprintf("%s calls %s expired, though it is valid by this node's clock", server.Name, shown.describe(leaf)),
			"Check the clock on the server, and the dates of the CA in its trusted-ca-file.", evidence...)
	case alert && (!issuerListed || strings.Contains(h.Error, "unknown certificate authority") || !trustedHere && len(e.Client.CA.Certificates) > 0):
		if e.incomplete(shown, path, parse(e.Client.CA.Certificates)) != nil {
			return
		}
		summary := fmt.Sprintf("%s trusts %s, but %s is signed by %s", server.Name, words.List(rawNames(h.AcceptableCAs)), shown.describe(leaf), quoteName(leaf.Issuer))
		fix := fmt.Sprintf("Issue %s from the CA that the server trusts, or add its CA to etcd's trusted-ca-file and restart etcd.", shown.file.Path)
		if issuerListed {
			summary += ", another CA of the same name"
		}
		if len(server.CA.Certificates) > 0 {
			fix = fmt.Sprintf("Restart etcd: %s does trust the certificate, but etcd reads it only when it starts.", server.CA.Path)
		}
		e.add(diag.TLSClientUntrusted, shown.file.Path, summary, fix, evidence...)
	case alert:
		e.add(diag.TLSClientNameDenied, shown.file.Path,
			fmt.Sprintf("%s refuses %s, whose issuer, dates and usage are in order: its name is not allowed, or it is revoked", server.Name, shown.describe(leaf)),
			"Compare the certificate's names with etcd's allowed-cn and allowed-hostname settings, and its serial number with etcd's CRL file.", evidence...)
	case e.From != "" && len(sans(leaf)) > 0 && leaf.VerifyHostname(e.From) != nil:
		e.add(diag.TLSNameMismatch, shown.file.Path,
			fmt.Sprintf("%s hangs up because this node connects from %s, and %s is valid only for %s", server.Name, e.From, shown.describe(leaf), words.List(sans(leaf))),
			fmt.Sprintf("Issue %s again with %s among its SANs.", shown.file.Path, e.From), evidence...)
	default:
		e.add(diag.TLSClientUntrusted, shown.file.Path,
			fmt.Sprintf("%s hangs up after seeing %s: it is revoked, the server's CRL file is unreadable, or the server is shutting down", server.Name, shown.describe(leaf)),
			fmt.Sprintf("Look for the serial number %x in etcd's CRL file, which must be DER from 3.6 on; issue a new certificate if it is there.", leaf.SerialNumber), evidence...)
	}
}

// fromError explains a handshake that failed for no reason in any certificate's fields.
func (e *explanation) fromError(h *Handshake) {
	evidence := []diag.Source{e.dialled(), {Text: h.Error}}
	has := func(signs ...string) bool {
		return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(h.Error, sign) })
	}
	switch {
	case has("ALPN", "application protocol"):
		e.add(diag.TLSProtocolMismatch, e.URL, e.URL+" speaks TLS but does not offer HTTP/2 (ALPN h2), which gRPC requires",
			"Dial etcd's client port directly, or make the proxy in between pass TCP through or offer h2.", evidence...)
	case has("remote error", "protocol version", "cipher suite"):
		e.add(diag.TLSProtocolMismatch, e.URL, fmt.Sprintf("%s and %s have no TLS version or cipher suite in common", e.Client.Name, e.URL),
			"Allow TLS 1.3, or TLS 1.2 with an ECDHE and GCM suite that fits the server's key; see etcd's --cipher-suites and --tls-max-version.", evidence...)
	case has("x509:", "certificate") && e.Client.CA.Fault == "":
		e.add(diag.TLSServerUntrusted, e.URL, fmt.Sprintf("%s does not accept the certificate of %s: %s", e.Client.Name, e.URL, h.Error), "Issue the server's certificate again.", evidence...)
	}
}
