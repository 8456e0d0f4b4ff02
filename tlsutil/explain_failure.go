package tlsutil

import (
	"fmt"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
)

// errorHas reports whether the error holds any of the phrases. A saved handshake
// has only the error's text, and not its type.
func (h *Handshake) errorHas(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool {
		return strings.Contains(h.Error, phrase)
	})
}

// alerted reports whether the server sent a TLS alert.
func (h *Handshake) alerted() bool { return h.errorHas("remote error") }

// explainFailure explains a handshake that failed for no reason in any certificate's fields.
func (l Link) explainFailure() []diag.Finding {
	h := l.Handshake
	if h == nil || h.Accepted {
		return nil
	}
	// A CA file that does not load fails every verification, and has a finding of its own.
	caLoads := l.Client.CA.Fault == ""
	noProtocol := h.Error == errNoALPN.Error() || h.errorHas("ALPN", "application protocol")
	switch {
	case noProtocol:
		return []diag.Finding{l.noHTTP2()}
	case h.alerted() || h.errorHas("protocol version", "cipher suite"):
		return []diag.Finding{l.nothingInCommon()}
	case caLoads && h.errorHas("x509:", "certificate"):
		return []diag.Finding{l.serverCertRefused()}
	}
	return nil
}

func (l Link) failureEvidence() []diag.Source {
	return []diag.Source{l.urlEvidence(), {Text: l.Handshake.Error}}
}

func (l Link) noHTTP2() diag.Finding {
	return diag.Finding{
		Code:     diag.TLSProtocolMismatch,
		Severity: diag.Error,
		Subject:  l.URL,
		Summary:  l.URL + " speaks TLS but does not offer HTTP/2 (ALPN h2), which gRPC requires",
		Evidence: l.failureEvidence(),
		Fix: "Dial etcd's client port directly, " +
			"or make the proxy in between pass TCP through or offer h2.",
	}
}

func (l Link) nothingInCommon() diag.Finding {
	return diag.Finding{
		Code:     diag.TLSProtocolMismatch,
		Severity: diag.Error,
		Subject:  l.URL,
		Summary: fmt.Sprintf("%s and %s have no TLS version or cipher suite in common",
			l.Client.Name, l.URL),
		Evidence: l.failureEvidence(),
		Fix: "Allow TLS 1.3, or TLS 1.2 with an ECDHE and GCM suite that fits the server's key; " +
			"see etcd's --cipher-suites and --tls-max-version.",
	}
}

func (l Link) serverCertRefused() diag.Finding {
	return diag.Finding{
		Code:     diag.TLSServerUntrusted,
		Severity: diag.Error,
		Subject:  l.URL,
		Summary: fmt.Sprintf("%s does not accept the certificate of %s: %s",
			l.Client.Name, l.URL, l.Handshake.Error),
		Evidence: l.failureEvidence(),
		Fix:      "Issue the server's certificate again.",
	}
}
