package rules

import (
	"fmt"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

var endpointScheme = Rule{
	Name:     "endpoint-scheme",
	Doc:      "The API server and etcd agree on TLS or plaintext, and all endpoints of a list have one scheme.",
	Upstream: "etcd client/v3/client.go, dialWithBalancer: the first endpoint picks the transport for all",
	Check:    checkEndpointScheme,
}

func checkEndpointScheme(node *model.Node, out *Output) {
	for _, e := range node.Endpoints {
		f := diag.Finding{Code: diag.EndpointSchemeMismatch, Severity: diag.Error}
		if e.Local != nil {
			f.Evidence = []diag.Source{e.Local.Get("listen-client-urls").At(e.ListenURL)}
		}
		schemeDecides := e.Address.Scheme != "" && e.Address.Scheme != "unix"
		serverUsesTLS, known := serverTransport(e)
		switch {
		case schemeDecides && e.Address.Secure() != e.UsesTLS:
			f.Summary = fmt.Sprintf("--%s mixes schemes: the first endpoint, %s, "+
				"makes the API server use %s for %s too",
				e.Cluster.Flag, e.Cluster.URLs[0], transportName(e.UsesTLS), e.URL)
			f.Fix = fmt.Sprintf("Give all endpoints the scheme that etcd listens with%s.", words.In(e.Setting.File))
		case known && serverUsesTLS != e.UsesTLS:
			f.Summary = fmt.Sprintf("the API server speaks %s to %s, but etcd serves %s there",
				transportName(e.UsesTLS), e.Address.HostPort(), transportName(serverUsesTLS))
			f.Fix = "Use the same scheme on both sides; for https, etcd needs cert-file and key-file, " +
				"and the API server --etcd-cafile, --etcd-certfile and --etcd-keyfile."
		default:
			continue
		}
		found := wrongAddress(e, f)
		// Either way, an http endpoint is here one that should be https. Falling back to
		// plaintext would be the user's decision, and TLS needs certificates.
		if e.Address.Scheme == "http" && node.APIServer.TLS.CA.Path != "" {
			switchListToHTTPS(&found, e)
		}
		out.Add(found)
	}
}

// serverTransport goes by what the server answered or, if nothing did, by the local member's settings.
func serverTransport(e *model.Endpoint) (usesTLS, known bool) {
	answered := e.Probe != nil && !e.Failure().Unconnected()
	if !answered && e.Local != nil {
		return address.Of(e.ListenURL).Secure(), true
	}
	return e.Failure() == probe.WantsTLS, e.Failure() == probe.WantsTLS || e.Failure() == probe.WantsPlain
}

func transportName(usesTLS bool) string {
	if usesTLS {
		return "TLS"
	}
	return "plaintext"
}

// switchListToHTTPS edits all endpoints at once, since a list that is half corrected mixes schemes.
func switchListToHTTPS(found *rank.Finding, e *model.Endpoint) {
	found.Fix = fmt.Sprintf("Change http to https in each endpoint%s.", words.In(e.Setting.File))
	for _, url := range e.Cluster.URLs {
		if rest, isPlaintext := strings.CutPrefix(url, "http://"); isPlaintext {
			found.Edits = append(found.Edits, e.Setting.Replace(url, "https://"+rest)...)
			found.Explains = append(found.Explains, rank.Address(url))
		}
	}
}
