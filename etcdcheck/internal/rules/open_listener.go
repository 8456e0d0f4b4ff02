package rules

import (
	"fmt"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
)

var openListener = Rule{
	Name:     "open-listener",
	Doc:      "A client listener that other hosts can reach demands a client certificate.",
	Upstream: "etcd client/pkg/transport/listener.go, TLSInfo.ServerConfig: a trusted CA file alone makes it do so",
	Check:    checkOpenListener,
}

func checkOpenListener(node *model.Node, out *Output) {
	for _, m := range node.Members {
		isUnknown := m.Partial || m.Get("trusted-ca-file").Unknown || m.Get("client-cert-auth").Unknown
		mayDemandCertificate := m.Server.CA.Path != "" || m.Server.RequireCert || isUnknown
		for _, url := range m.List("listen-client-urls") {
			listener := address.Of(url)
			reachable := listener.Wildcard() || !listener.Loopback()
			if !reachable || listener.Secure() && mayDemandCertificate {
				continue
			}
			how := "in plaintext"
			if listener.Secure() {
				how = "without asking for a client certificate"
			}
			out.Add(standalone(diag.Finding{
				Code:     diag.TLSInsecure,
				Severity: diag.Info,
				Subject:  m.Cluster.Name,
				Cluster:  m.Cluster.Name,
				Summary: fmt.Sprintf("etcd serves %s %s, so whoever reaches it has all of the cluster's secrets",
					url, how),
				Evidence: []diag.Source{m.Get("listen-client-urls").At(url)},
				Fix:      "Listen on https, with cert-file, key-file and trusted-ca-file set.",
			}))
		}
	}
}
