package rules

import (
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

var endpointPlaintext = Rule{
	Name:     "endpoint-plaintext",
	Doc:      "The API server uses TLS for an etcd on another host.",
	Upstream: "etcd client/v3/client.go, credentialsForEndpoint, drops the TLS config for an http URL",
	Check:    checkEndpointPlaintext,
}

func checkEndpointPlaintext(node *model.Node, out *Output) {
	for _, e := range node.Endpoints {
		if e.UsesTLS {
			continue
		}
		severity := diag.Warning
		if e.Address.Loopback() {
			severity = diag.Info
		}
		out.Add(tiedTo(e, diag.Finding{
			Code:     diag.TLSInsecure,
			Severity: severity,
			Subject:  e.Cluster.Name,
			Link:     diag.LinkAPIServer,
			Summary:  words.LinkAPIServer + ": the cluster's secrets travel in plaintext",
			Evidence: []diag.Source{e.Source()},
			Fix:      "Serve etcd on https, and set --etcd-cafile, --etcd-certfile and --etcd-keyfile.",
		}))
	}
}
