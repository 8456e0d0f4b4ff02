package tlsutil

// This file spells the parts of a certificate for findings.

import (
	"cmp"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"fmt"
	"strconv"
	"time"

	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

const maxNameLength = 80

func quoteName(name pkix.Name) string {
	text := cmp.Or(name.CommonName, name.String())
	return strconv.Quote(words.Clip(text, maxNameLength))
}

func subjectName(cert *x509.Certificate) string { return quoteName(cert.Subject) }
func issuerName(cert *x509.Certificate) string  { return quoteName(cert.Issuer) }

func subjectNames(certs []*x509.Certificate) string {
	var names []string
	for _, cert := range certs {
		names = append(names, subjectName(cert))
	}
	return words.List(names)
}

// acceptableCANames lists the issuers that the server asked for.
func (h *Handshake) acceptableCANames() string {
	var names []string
	for _, der := range h.AcceptableCAs {
		var sequence pkix.RDNSequence
		if _, err := asn1.Unmarshal(der, &sequence); err != nil {
			continue
		}
		var name pkix.Name
		name.FillFromRDNSequence(&sequence)
		names = append(names, quoteName(name))
	}
	return words.List(names)
}

func fingerprint(cert *x509.Certificate) string {
	sum := sha256.Sum256(cert.Raw)
	return fmt.Sprintf("SHA-256 %x...", sum[:6])
}

// sans returns the IP addresses and DNS names that a certificate is valid for.
func sans(cert *x509.Certificate) []string {
	var hosts []string
	for _, ip := range cert.IPAddresses {
		hosts = append(hosts, ip.String())
	}
	return append(hosts, cert.DNSNames...)
}

func usageName(usage x509.ExtKeyUsage) string {
	switch usage {
	case x509.ExtKeyUsageServerAuth:
		return "serverAuth"
	case x509.ExtKeyUsageClientAuth:
		return "clientAuth"
	default:
		return "another usage"
	}
}

func usageNames(cert *x509.Certificate) string {
	var names []string
	for _, usage := range cert.ExtKeyUsage {
		names = append(names, usageName(usage))
	}
	return words.List(names)
}

func formatTime(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }
