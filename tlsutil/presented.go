package tlsutil

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

// presented is the chain that one side shows, and the CA file that the other checks it against.
type presented struct {
	chain []*x509.Certificate
	role  string
	usage x509.ExtKeyUsage
	// file holds the chain. It is empty when the chain was seen only at url.
	file File
	url  string
	ca   File
	// accepted says that a live verifier took the chain.
	accepted bool
}

var (
	intermediateName = regexp.MustCompile(`(?i)intermediate|issuing|\bsub-? ?ca\b`)
	kubeadmCert      = regexp.MustCompile(`^/etc/kubernetes/(?:pki|ssl)/(apiserver-etcd-client|etcd/(?:server|peer|healthcheck-client))\.crt$`)
)

func (p presented) holder(cert *x509.Certificate) File {
	if cert != p.chain[0] && slices.ContainsFunc(p.ca.Certificates, func(der []byte) bool { return bytes.Equal(der, cert.Raw) }) {
		return p.ca
	}
	return p.file
}

func (p presented) subject(cert *x509.Certificate) string { return cmp.Or(p.holder(cert).Path, p.url) }

func (p presented) describe(cert *x509.Certificate) string {
	switch {
	case cert != p.chain[0]:
		return fmt.Sprintf("the CA %s in %s", name(cert), p.subject(cert))
	case p.file.Path != "":
		return fmt.Sprintf("the %s certificate %s", p.role, p.file.Path)
	}
	return fmt.Sprintf("the certificate %s of %s", name(cert), p.url)
}

func (p presented) evidence(cert *x509.Certificate) diag.Source {
	if file := p.holder(cert); file.Path != "" {
		return file.evidence()
	}
	return diag.Source{Text: fmt.Sprintf("%s presents %s, issued by %s, for %s", p.url, name(cert), quoteName(cert.Issuer), words.List(sans(cert)))}
}

// judge reports dates, usages and signatures along the chain, and whether it leads to a root.
func (e *explanation) judge(p presented, roots []*x509.Certificate) (route []*x509.Certificate, trusted bool) {
	var err error
	if p.accepted && len(p.chain) == 1 && len(roots) == 1 && bytes.Equal(p.chain[0].RawIssuer, roots[0].RawSubject) {
		route, trusted = []*x509.Certificate{p.chain[0], roots[0]}, true // the handshake has checked the one signature
	} else if route, err = verify(p.chain, roots, p.usage, e.Now); err == nil {
		trusted = true
	} else {
		route, trusted = climb(p.chain, roots)
	}
	route[0] = p.chain[0]
	before := len(e.found)
	for i, cert := range route {
		e.dates(p, cert)
		if !allows(cert, p.usage) {
			var has []string
			for _, usage := range cert.ExtKeyUsage {
				has = append(has, usageName(usage))
			}
			e.add(diag.TLSKeyUsage, p.subject(cert), fmt.Sprintf("%s allows only %s, and needs %s here", p.describe(cert), words.List(has), usageName(p.usage)),
				fmt.Sprintf("Issue %s again with %s among its extended key usages, or use a certificate that has it.", p.describe(cert), usageName(p.usage)), p.evidence(cert))
		}
		if isRoot := trusted && i == len(route)-1; weak(cert) && !isRoot && (i == 0 || !selfSigned(cert)) {
			e.add(diag.TLSWeakSignature, p.subject(cert), fmt.Sprintf("%s is signed with %s, which Go refuses", p.describe(cert), cert.SignatureAlgorithm),
				fmt.Sprintf("Issue %s again with a SHA-256 signature.", p.describe(cert)), p.evidence(cert))
		}
	}
	if trusted && err != nil && !slices.ContainsFunc(e.found[before:], func(f diag.Finding) bool { return f.Severity == diag.Error }) {
		code := diag.TLSServerUntrusted
		if p.usage == x509.ExtKeyUsageClientAuth {
			code = diag.TLSClientUntrusted
		}
		e.add(code, p.subject(route[0]), fmt.Sprintf("%s leads to %s, yet does not verify: %v", p.describe(route[0]), name(route[len(route)-1]), err),
			"Issue the chain again; each issuer needs CA:TRUE and keyCertSign, and constraints that admit the certificate.", p.evidence(route[0]), p.ca.evidence())
	}
	return route, trusted
}

func (e *explanation) dates(p presented, cert *x509.Certificate) {
	renew := fmt.Sprintf("Renew %s.", p.describe(cert))
	if match := kubeadmCert.FindStringSubmatch(p.holder(cert).Path); match != nil && cert == p.chain[0] {
		renew = fmt.Sprintf("Renew %s. If kubeadm holds its CA:\nkubeadm certs renew %s", p.describe(cert), strings.ReplaceAll(match[1], "/", "-"))
	}
	const layout = "2006-01-02 15:04 UTC"
	switch left := cert.NotAfter.Sub(e.Now); {
	case left < 0:
		e.add(diag.TLSExpired, p.subject(cert), fmt.Sprintf("%s expired on %s", p.describe(cert), cert.NotAfter.UTC().Format(layout)), renew, p.evidence(cert))
	case e.Now.Before(cert.NotBefore):
		e.add(diag.TLSNotYetValid, p.subject(cert),
			fmt.Sprintf("%s is valid from %s, and the clock says %s", p.describe(cert), cert.NotBefore.UTC().Format(layout), e.Now.UTC().Format(layout)),
			"Correct the clock of this node, or of the host that issued the certificate and then issue it again.", p.evidence(cert))
	case left < e.Expiring:
		e.add(diag.TLSExpiring, p.subject(cert),
			fmt.Sprintf("%s expires on %s, in %s", p.describe(cert), cert.NotAfter.UTC().Format(layout), words.Count(int(left.Round(24*time.Hour).Hours()/24), "day")),
			renew, p.evidence(cert)).Severity = diag.Warning
	}
}

// incomplete reports a missing intermediate, if another file shows that to be the fault.
func (e *explanation) incomplete(p presented, route, roots []*x509.Certificate) *diag.Finding {
	top := route[len(route)-1]
	files := append([]File{e.Client.Cert, {Path: "the chain of " + e.URL, Certificates: e.presentedByServer()}}, e.otherFiles()...)
	for _, file := range files {
		certs := parse(file.Certificates)
		if completed, trusted := climb(append([]*x509.Certificate{top}, certs...), roots); trusted && len(completed) > 2 {
			return e.add(diag.TLSChainIncomplete, p.subject(route[0]),
				fmt.Sprintf("%s is sent without its intermediate CA %s", p.describe(route[0]), name(completed[1])),
				fmt.Sprintf("Append the intermediate's certificate, which %s holds, to %s.", file.Path, p.describe(route[0])), p.evidence(route[0]), p.ca.evidence())
		}
	}
	return nil
}

func (e *explanation) presentedByServer() (ders [][]byte) {
	for _, cert := range e.serverChain() {
		ders = append(ders, cert.Raw)
	}
	return ders
}

// untrusted explains a chain that leads to none of the verifier's roots.
func (e *explanation) untrusted(p presented, route, roots []*x509.Certificate, code diag.Code, verifier string) *diag.Finding {
	if f := e.incomplete(p, route, roots); f != nil {
		return f
	}
	leaf, top := route[0], route[len(route)-1]
	trusts := fmt.Sprintf("%s trusts only %s in %s", verifier, names(roots), p.ca.Path)
	if p.ca.Path == "" {
		trusts = fmt.Sprintf("%s has no %s and trusts only the system's CAs", verifier, p.ca.Flag)
	}
	summary := fmt.Sprintf("%s, but %s is signed by %s", trusts, p.describe(leaf), quoteName(top.Issuer))
	subject := cmp.Or(p.ca.Path, p.ca.Flag)
	fix := fmt.Sprintf("Set %s%s to a file that holds the CA %s, or issue %s from the trusted CA.", p.ca.Flag, words.In(p.ca.Source.File), quoteName(top.Issuer), p.describe(leaf))
	match, matched := e.MatchingCA()
	if code == diag.TLSClientUntrusted {
		subject, matched = p.file.Path, false
		fix = fmt.Sprintf("Issue %s from the CA in %s, or add its own CA to that file and restart etcd.", p.file.Path, p.ca.Path)
	} else if matched {
		fix = fmt.Sprintf("Set %s%s to %s, which verifies the server.", p.ca.Flag, words.In(p.ca.Source.File), match.Path)
	}
	switch namesake := slices.IndexFunc(roots, func(root *x509.Certificate) bool { return bytes.Equal(root.RawSubject, top.RawIssuer) }); {
	case namesake >= 0:
		summary += fmt.Sprintf(", another CA of the same name (the one in %s is %s); the CA was probably made twice", path.Base(p.ca.Path), fingerprint(roots[namesake]))
	case selfSigned(leaf):
		summary = fmt.Sprintf("%s, but %s is self-signed", trusts, p.describe(leaf))
	case !selfSigned(top) && !matched && p.ca.Path != "":
		summary += ": either the CA is another, or that issuer is an intermediate that is not sent"
		if intermediateName.MatchString(top.Issuer.CommonName) {
			code, subject = diag.TLSChainIncomplete, p.subject(leaf)
			fix = fmt.Sprintf("Append the certificate of %s to %s. If %s is not its root, correct %s.", quoteName(top.Issuer), p.describe(leaf), p.ca.Path, p.ca.Flag)
		}
	}
	return e.add(code, subject, summary, fix, p.ca.evidence(), p.evidence(leaf))
}
