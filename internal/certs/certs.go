// Package certs makes throwaway certificates.
package certs

import (
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"time"
)

// Pair is a certificate and its key, in PEM.
type Pair struct{ Cert, Key []byte }

// Spec describes a certificate. Package checktest documents the fields.
type Spec struct {
	Name                string
	Hosts               []string
	Usage               []x509.ExtKeyUsage
	NotBefore, NotAfter time.Time
	CA                  bool
}

// Issue makes a certificate, which signs itself if the issuer is empty.
func Issue(issuer Pair, spec Spec) (Pair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return Pair{}, err
	}
	notAfter := cmp.Or(spec.NotAfter, time.Now().AddDate(1, 0, 0))
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: spec.Name},
		NotBefore:             cmp.Or(spec.NotBefore, notAfter.AddDate(-10, 0, 0)),
		NotAfter:              notAfter,
		KeyUsage:              x509.KeyUsageDigitalSignature,
		ExtKeyUsage:           spec.Usage,
		IsCA:                  spec.CA,
		BasicConstraintsValid: true,
	}
	if spec.CA {
		template.KeyUsage |= x509.KeyUsageCertSign
	} else if spec.Usage == nil {
		template.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}
	}
	for _, host := range spec.Hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	parent, signer := template, crypto.PrivateKey(key)
	if issuer.Cert != nil {
		pair, err := tls.X509KeyPair(issuer.Cert, issuer.Key)
		if err != nil {
			return Pair{}, fmt.Errorf("load the issuer: %w", err)
		}
		parent, signer = pair.Leaf, pair.PrivateKey
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)
	if err != nil {
		return Pair{}, err
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	return Pair{
		Cert: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}),
		Key:  pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}),
	}, err
}
