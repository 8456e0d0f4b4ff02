package tlsutil

import (
	"cmp"
	"crypto/x509"
	"slices"
	"time"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

const day = 24 * time.Hour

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
	l.Name = cmp.Or(l.Name, words.LinkAPIServer)
	l.Expiring = cmp.Or(l.Expiring, 30*day)

	// Certificates tell more than a handshake's error, which is read only if they show no fault.
	findings := slices.Concat(l.explainServer(), l.explainClient())
	if !hasError(findings) {
		findings = append(findings, l.explainRejection()...)
	}
	if !hasError(findings) {
		findings = append(findings, l.explainFailure()...)
	}
	for i := range findings {
		findings[i].Summary = l.Name + ": " + findings[i].Summary
	}
	return findings
}

func hasError(findings []diag.Finding) bool {
	return slices.ContainsFunc(findings, func(f diag.Finding) bool {
		return f.Severity == diag.Error
	})
}

// MatchingCA returns a file, of the server's or nearby, that would verify the
// server where the client's own CA does not.
func (l Link) MatchingCA() (File, bool) {
	chain := l.serverChain()
	if len(chain) == 0 {
		return File{}, false
	}
	for _, file := range l.otherFiles() {
		if file.Path == l.Client.CA.Path {
			continue
		}
		path, trusted := followIssuers(chain, parse(file.Certificates))
		// A copy of the server's own certificate is a CA only if it signed itself.
		isCA := len(path) > 1 || selfSigned(chain[0])
		if trusted && isCA {
			return file, true
		}
	}
	return File{}, false
}

// otherFiles returns the files in which a missing CA or intermediate may be found.
func (l Link) otherFiles() []File {
	if l.Server == nil {
		return l.Nearby
	}
	return append([]File{l.Server.CA}, l.Nearby...)
}

// serverChain prefers what the server presented to what its file holds.
func (l Link) serverChain() []*x509.Certificate {
	switch {
	case l.sawServerChain():
		return parse(l.Handshake.Chain)
	case l.Server != nil:
		return parse(l.Server.Cert.Certificates)
	}
	return nil
}

func (l Link) sawServerChain() bool { return l.Handshake != nil && len(l.Handshake.Chain) > 0 }

// accepted reports whether the server was dialled, and went on to serve the client.
func (l Link) accepted() bool { return l.Handshake != nil && l.Handshake.Accepted }

// serverParty returns the server. One on another host has nothing but a name.
func (l Link) serverParty() Party {
	if l.Server == nil {
		return Party{Name: "the server at " + l.URL}
	}
	return *l.Server
}

// urlEvidence says where the URL is set.
func (l Link) urlEvidence() diag.Source {
	if l.Source.File != "" {
		return l.Source
	}
	return diag.Source{Text: l.Client.Name + " dials " + l.URL}
}
