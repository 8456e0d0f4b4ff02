package tlsutil

import (
	"bytes"
	"crypto"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/nodefs"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

// Inspect reads a party's files, and keeps only what is public.
func Inspect(name string, files Files) Party {
	return Party{
		Name: name,
		CA:   files.inspect(files.CA, "the CA file", parseCAFile),
		Cert: files.inspect(files.Cert, "the certificate file", parseCertFile),
		Key:  files.inspect(files.Key, "the key file", parseKeyFile),
	}
}

// A parser returns the public part of a file's PEM blocks, of which there is at least one.
type parser func(blocks []*pem.Block) (File, error)

func (f Files) inspect(path, flag string, parse parser) File {
	var file File
	if path != "" {
		file = f.content(path, parse)
	}
	file.Path = path
	file.Flag = flag
	return file
}

// content returns what a file holds, or its fault.
func (f Files) content(path string, parse parser) File {
	data, err := f.read(path)
	switch {
	case errors.Is(err, nodefs.ErrDetached):
		return File{} // not at hand, which is no fault
	case errors.Is(err, fs.ErrPermission):
		return File{Fault: diag.ConfigUnreadable, Reason: err.Error()}
	case err != nil:
		return File{Fault: diag.TLSFileUnreadable, Reason: err.Error()}
	}
	blocks := pemBlocks(data)
	if len(blocks) == 0 {
		return File{Fault: diag.TLSFileInvalid, Reason: whyNotPEM(data)}
	}
	file, err := parse(blocks)
	if err != nil {
		return File{Fault: diag.TLSFileInvalid, Reason: err.Error()}
	}
	return file
}

func whyNotPEM(data []byte) string {
	const (
		utf8BOM     = "\ufeff"
		utf16BOM    = "\xff\xfe"
		base64Begin = "LS0tLS1CRUdJTi" // "-----BEGIN" in base64
	)
	startsWith := func(prefix string) bool { return bytes.HasPrefix(data, []byte(prefix)) }
	switch {
	case len(bytes.TrimSpace(data)) == 0:
		return "it is empty"
	case looksLikeDER(data):
		return "it is in binary DER or PKCS#12 form, not PEM"
	case startsWith(utf8BOM) || startsWith(utf16BOM):
		return "a byte order mark (BOM) hides its BEGIN line"
	case startsWith(base64Begin):
		return "it is still base64-encoded, as in a Secret"
	case bytes.Contains(data, []byte("-----BEGIN")):
		return "its PEM block is cut short, indented or otherwise damaged"
	}
	return "it holds no PEM block"
}

// looksLikeDER reports whether data starts an ASN.1 sequence that is long enough for a key.
func looksLikeDER(data []byte) bool {
	const (
		sequenceTag = 0x30
		minLength   = 0x70
	)
	return len(data) > 1 && data[0] == sequenceTag && data[1] >= minLength
}

// parseCAFile fails on any block that is no certificate, as etcd's loader does.
func parseCAFile(blocks []*pem.Block) (File, error) {
	var file File
	for _, block := range blocks {
		_, err := x509.ParseCertificate(block.Bytes)
		if err != nil && block.Type != "CERTIFICATE" {
			return File{}, fmt.Errorf("it holds a block of type %s, and may hold only certificates",
				blockType(block))
		}
		if err != nil {
			return File{}, err
		}
		file.Certificates = append(file.Certificates, block.Bytes)
	}
	return file, nil
}

// parseCertFile passes over other blocks, as crypto/tls does, so the key may share the file.
func parseCertFile(blocks []*pem.Block) (File, error) {
	var certs []*pem.Block
	for _, block := range blocks {
		if block.Type == "CERTIFICATE" {
			certs = append(certs, block)
		}
	}
	if len(certs) == 0 {
		return File{}, errSwapped(blocks[0], "certificate")
	}
	return parseCAFile(certs)
}

// parseKeyFile takes the first private key, as crypto/tls does.
func parseKeyFile(blocks []*pem.Block) (File, error) {
	for _, block := range blocks {
		if strings.HasSuffix(block.Type, "PRIVATE KEY") {
			public, err := publicKey(block)
			return File{PublicKey: public}, err
		}
	}
	return File{}, errSwapped(blocks[0], "private key")
}

// publicKey returns the public half of a private key, in PKIX form.
func publicKey(block *pem.Block) ([]byte, error) {
	// PKCS#8 says so in the block's type, and the older forms in a header.
	encrypted := strings.Contains(block.Type, "ENCRYPTED") ||
		strings.Contains(block.Headers["Proc-Type"], "ENCRYPTED")
	if encrypted {
		return nil, errors.New("the key is encrypted, and there is no way to give its passphrase")
	}
	signer, canSign := parsePrivateKey(block.Bytes).(crypto.Signer)
	if !canSign {
		return nil, errors.New("it holds no RSA, ECDSA or Ed25519 key that Go can read")
	}
	return x509.MarshalPKIXPublicKey(signer.Public())
}

// parsePrivateKey tries each form that crypto/tls reads, and returns nil if none fits.
func parsePrivateKey(der []byte) crypto.PrivateKey {
	if key, err := x509.ParsePKCS8PrivateKey(der); err == nil {
		return key
	}
	if key, err := x509.ParsePKCS1PrivateKey(der); err == nil {
		return key
	}
	if key, err := x509.ParseECPrivateKey(der); err == nil {
		return key
	}
	return nil
}

func errSwapped(found *pem.Block, wanted string) error {
	return fmt.Errorf("it holds a block of type %s and no %s; the two files may be swapped",
		blockType(found), wanted)
}

func blockType(block *pem.Block) string { return strings.ToLower(words.Clip(block.Type, 40)) }
