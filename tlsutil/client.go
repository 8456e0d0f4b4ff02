// Package tlsutil builds the TLS configuration that kube-apiserver uses for
// etcd, and explains why a certificate or a handshake fails.
//
// [ClientConfig] and [Connect] behave as the API server does. [Inspect] reduces
// one side's files to a [Party], which holds no private key. [Link.Explain]
// names the fault between two parties from their files, from a live
// [Handshake], or from both.
package tlsutil

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"

	"github.com/etcdpreflight/etcdpreflight/internal/nodefs"
)

// Files names one side's TLS files. For the API server these are
// --etcd-cafile, --etcd-certfile and --etcd-keyfile. Any may be empty.
type Files struct {
	CA, Cert, Key string
	// ReadFile supplies the content. By default, regular files of at most
	// 1 MiB are read from disk.
	ReadFile func(path string) ([]byte, error)
}

func (f Files) read(path string) ([]byte, error) {
	if f.ReadFile != nil {
		return f.ReadFile(path)
	}
	return nodefs.FS{}.ReadFile(path)
}

// ClientConfig returns the tls.Config that kube-apiserver builds from these
// files, with its quirks:
//
//   - With no file at all, the config is nil.
//   - A CA file replaces the system roots. One without any PEM block is
//     accepted, and trusts nobody; one with a block that is no certificate is refused.
//   - The key pair is read again at each handshake, and is sent whichever
//     issuers the server asks for.
func ClientConfig(files Files) (*tls.Config, error) {
	if files.CA == "" && files.Cert == "" && files.Key == "" {
		return nil, nil
	}
	config := &tls.Config{}
	if files.Cert != "" || files.Key != "" {
		if _, err := files.keyPair(); err != nil {
			return nil, err
		}
		config.MinVersion = tls.VersionTLS12
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			return files.keyPair()
		}
	}
	if files.CA != "" {
		roots, err := files.roots()
		if err != nil {
			return nil, err
		}
		config.RootCAs = roots
	}
	return config, nil
}

func (f Files) roots() (*x509.CertPool, error) {
	data, err := f.read(f.CA)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", f.CA, err)
	}
	roots := x509.NewCertPool()
	for _, block := range pemBlocks(data) {
		cert, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, fmt.Errorf("parse %s: %w", f.CA, err)
		}
		roots.AddCert(cert)
	}
	return roots, nil
}

func (f Files) keyPair() (*tls.Certificate, error) {
	if f.Cert == "" || f.Key == "" {
		return nil, errors.New("the certificate and the key must both be given")
	}
	cert, err := f.read(f.Cert)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", f.Cert, err)
	}
	key, err := f.read(f.Key)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", f.Key, err)
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return nil, fmt.Errorf("load %s and %s: %w", f.Cert, f.Key, err)
	}
	return &pair, nil
}

func pemBlocks(data []byte) []*pem.Block {
	var blocks []*pem.Block
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		blocks = append(blocks, block)
	}
	return blocks
}
