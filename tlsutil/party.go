package tlsutil

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"fmt"
	"slices"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

// File is the public part of a certificate or key file.
type File struct {
	// Path is empty when the file is not configured.
	Path string `json:"path,omitempty"`
	// Flag and Source say which setting names the file, for findings.
	Flag   string      `json:"flag,omitempty"`
	Source diag.Source `json:"source,omitzero"`
	// Certificates are in DER. PublicKey, in PKIX form, is set for a key file.
	Certificates [][]byte `json:"certificates,omitempty"`
	PublicKey    []byte   `json:"public_key,omitempty"`
	// Fault and Reason say why the file is of no use. A file with a path, no
	// content and no fault was not at hand, and is not judged.
	Fault  diag.Code `json:"fault,omitempty"`
	Reason string    `json:"reason,omitempty"`
}

func (f File) evidence() diag.Source {
	if f.Source.File != "" {
		return f.Source
	}
	return diag.Source{Text: f.Flag + " is " + cmp.Or(f.Path, "not set")}
}

// setting names the file's flag, and the file in which that is set.
func (f File) setting() string { return f.Flag + words.In(f.Source.File) }

// holds reports whether the certificate is among the file's.
func (f File) holds(cert *x509.Certificate) bool { return containsDER(f.Certificates, cert.Raw) }

// isKeyOf reports whether the file holds the certificate's private key.
func (f File) isKeyOf(cert *x509.Certificate) bool {
	public, err := x509.MarshalPKIXPublicKey(cert.PublicKey)
	return err == nil && bytes.Equal(public, f.PublicKey)
}

// Party is one end of a TLS connection.
type Party struct {
	// Name is how findings speak of it, such as "the API server".
	Name string `json:"name"`
	CA   File   `json:"ca,omitzero"`
	Cert File   `json:"cert,omitzero"`
	Key  File   `json:"key,omitzero"`
	// SkipVerify says that, as a client, it verifies nothing.
	SkipVerify bool `json:"skip_verify,omitempty"`
	// RequireCert says that, as a server, it demands a client certificate even
	// without a CA file. With one, etcd always does.
	RequireCert bool `json:"require_cert,omitempty"`
	// AllowedCNs and AllowedHosts, if any, are the only client names that it accepts.
	AllowedCNs   []string `json:"allowed_cns,omitempty"`
	AllowedHosts []string `json:"allowed_hosts,omitempty"`
}

// Check returns what keeps the party from loading its own files: one that is
// missing or of the wrong kind, or a key that belongs to another certificate.
func (p Party) Check() []diag.Finding {
	var findings []diag.Finding
	for _, file := range []File{p.CA, p.Cert, p.Key} {
		if file.Fault != "" {
			findings = append(findings, p.unusable(file))
		}
	}
	chain := parse(p.Cert.Certificates)
	hasPair := len(chain) > 0 && p.Key.PublicKey != nil
	if hasPair && !p.Key.isKeyOf(chain[0]) {
		findings = append(findings, p.keyMismatch(chain))
	}
	return findings
}

func (p Party) unusable(file File) diag.Finding {
	summary := fmt.Sprintf("%s cannot use %s (%s): %s", p.Name, file.Path, file.Flag, file.Reason)
	fix := "Point " + file.setting() +
		" to the right file, in unencrypted PEM, where the program can read it."
	// The party may run as another user, who can read the file.
	if file.Fault == diag.ConfigUnreadable {
		summary = fmt.Sprintf("this check cannot read %s: %s", file.Path, file.Reason)
		fix = "Run the check as root, or as a user who may read the file."
	}
	return diag.Finding{
		Code:     file.Fault,
		Severity: diag.Error,
		Subject:  file.Path,
		Summary:  summary,
		Evidence: []diag.Source{file.evidence()},
		Fix:      fix,
	}
}

func (p Party) keyMismatch(chain []*x509.Certificate) diag.Finding {
	fix := fmt.Sprintf(
		"Set %s to the key that %s was issued for, or issue a new pair and install both files.",
		p.Key.Flag, p.Cert.Path)
	if slices.ContainsFunc(chain, p.Key.isKeyOf) {
		fix = fmt.Sprintf(
			"Reorder %s so that the key's own certificate comes first, and its issuers after it.",
			p.Cert.Path)
	}
	return diag.Finding{
		Code:     diag.TLSKeyMismatch,
		Severity: diag.Error,
		Subject:  p.Key.Path,
		Summary: fmt.Sprintf("%s cannot load its key pair: %s is not the key of %s (%s)",
			p.Name, p.Key.Path, p.Cert.Path, subjectName(chain[0])),
		Evidence: []diag.Source{p.Cert.evidence(), p.Key.evidence()},
		Fix:      fix,
	}
}
