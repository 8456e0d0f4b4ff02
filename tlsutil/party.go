package tlsutil

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/nodefs"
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

// Inspect reads a party's files, and keeps only what is public.
func Inspect(name string, files Files) Party {
	return Party{
		Name: name,
		CA:   files.inspect(files.CA, "the CA file", (*File).parseCA),
		Cert: files.inspect(files.Cert, "the certificate file", (*File).parseChain),
		Key:  files.inspect(files.Key, "the key file", (*File).parseKey),
	}
}

func (f Files) inspect(path, flag string, parse func(*File, []*pem.Block) error) File {
	file := File{Path: path, Flag: flag}
	if path == "" {
		return file
	}
	data, err := f.read(path)
	switch {
	case errors.Is(err, nodefs.ErrDetached):
	case errors.Is(err, fs.ErrPermission):
		file.Fault, file.Reason = diag.ConfigUnreadable, err.Error()
	case err != nil:
		file.Fault, file.Reason = diag.TLSFileUnreadable, err.Error()
	default:
		if blocks := pemBlocks(data); len(blocks) == 0 {
			err = notPEM(data)
		} else {
			err = parse(&file, blocks)
		}
		if err != nil {
			file.Certificates, file.Fault, file.Reason = nil, diag.TLSFileInvalid, err.Error()
		}
	}
	return file
}

func notPEM(data []byte) error {
	switch {
	case len(bytes.TrimSpace(data)) == 0:
		return errors.New("it is empty")
	case data[0] == 0x30 && len(data) > 1 && data[1] >= 0x70:
		return errors.New("it is in binary DER or PKCS#12 form, not PEM")
	case bytes.HasPrefix(data, []byte("\ufeff")) || bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		return errors.New("a byte order mark (BOM) hides its BEGIN line")
	case bytes.HasPrefix(data, []byte("LS0tLS1CRUdJTi")):
		return errors.New("it is still base64-encoded, as in a Secret")
	case bytes.Contains(data, []byte("-----BEGIN")):
		return errors.New("its PEM block is cut short, indented or otherwise damaged")
	}
	return errors.New("it holds no PEM block")
}

func blockName(block *pem.Block) string { return strings.ToLower(words.Clip(block.Type, 40)) }

// parseCA fails on any block that is no certificate, as etcd's loader does.
func (f *File) parseCA(blocks []*pem.Block) error {
	for _, block := range blocks {
		if _, err := x509.ParseCertificate(block.Bytes); err != nil {
			if block.Type != "CERTIFICATE" {
				return fmt.Errorf("it holds a block of type %s, and may hold only certificates", blockName(block))
			}
			return err
		}
		f.Certificates = append(f.Certificates, block.Bytes)
	}
	return nil
}

func (f *File) parseChain(blocks []*pem.Block) error {
	first := blocks[0]
	blocks = slices.DeleteFunc(blocks, func(block *pem.Block) bool { return block.Type != "CERTIFICATE" })
	if len(blocks) == 0 {
		return fmt.Errorf("it holds a block of type %s and no certificate; the two files may be swapped", blockName(first))
	}
	return f.parseCA(blocks)
}

func (f *File) parseKey(blocks []*pem.Block) error {
	i := slices.IndexFunc(blocks, func(block *pem.Block) bool { return strings.HasSuffix(block.Type, "PRIVATE KEY") })
	if i < 0 {
		return fmt.Errorf("it holds a block of type %s and no private key; the two files may be swapped", blockName(blocks[0]))
	}
	if strings.Contains(blocks[i].Type+blocks[i].Headers["Proc-Type"], "ENCRYPTED") {
		return errors.New("the key is encrypted, and there is no way to give its passphrase")
	}
	var signer crypto.Signer
	if key, err := x509.ParsePKCS8PrivateKey(blocks[i].Bytes); err == nil {
		signer, _ = key.(crypto.Signer)
	} else if key, err := x509.ParsePKCS1PrivateKey(blocks[i].Bytes); err == nil {
		signer = key
	} else if key, err := x509.ParseECPrivateKey(blocks[i].Bytes); err == nil {
		signer = key
	}
	if signer == nil {
		return errors.New("it holds no RSA, ECDSA or Ed25519 key that Go can read")
	}
	var err error
	f.PublicKey, err = x509.MarshalPKIXPublicKey(signer.Public())
	return err
}

func (f File) evidence() diag.Source {
	if f.Source.File != "" {
		return f.Source
	}
	return diag.Source{Text: f.Flag + " is " + cmp.Or(f.Path, "not set")}
}

// Check returns what keeps the party from loading its own files: one that is
// missing or of the wrong kind, or a key that belongs to another certificate.
func (p Party) Check() []diag.Finding {
	var found []diag.Finding
	for _, f := range []File{p.CA, p.Cert, p.Key} {
		if f.Fault == "" {
			continue
		}
		finding := diag.Finding{
			Code: f.Fault, Severity: diag.Error, Subject: f.Path, Evidence: []diag.Source{f.evidence()},
			Summary: fmt.Sprintf("%s cannot use %s (%s): %s", p.Name, f.Path, f.Flag, f.Reason),
			Fix:     fmt.Sprintf("Point %s%s to the right file, in unencrypted PEM, where the program can read it.", f.Flag, words.In(f.Source.File)),
		}
		if f.Fault == diag.ConfigUnreadable {
			finding.Summary = fmt.Sprintf("this check cannot read %s: %s", f.Path, f.Reason)
			finding.Fix = "Run the check as root, or as a user who may read the file."
		}
		found = append(found, finding)
	}
	if chain := parse(p.Cert.Certificates); len(chain) > 0 && p.Key.PublicKey != nil && !p.Key.unlocks(chain[0]) {
		finding := diag.Finding{
			Code: diag.TLSKeyMismatch, Severity: diag.Error, Subject: p.Key.Path, Evidence: []diag.Source{p.Cert.evidence(), p.Key.evidence()},
			Summary: fmt.Sprintf("%s cannot load its key pair: %s is not the key of %s (%s)", p.Name, p.Key.Path, p.Cert.Path, name(chain[0])),
			Fix:     fmt.Sprintf("Set %s to the key that %s was issued for, or issue a new pair and install both files.", p.Key.Flag, p.Cert.Path),
		}
		if slices.ContainsFunc(chain, p.Key.unlocks) {
			finding.Fix = fmt.Sprintf("Reorder %s so that the key's own certificate comes first, and its issuers after it.", p.Cert.Path)
		}
		found = append(found, finding)
	}
	return found
}

func (f File) unlocks(cert *x509.Certificate) bool {
	public, err := x509.MarshalPKIXPublicKey(cert.PublicKey)
	return err == nil && bytes.Equal(public, f.PublicKey)
}
