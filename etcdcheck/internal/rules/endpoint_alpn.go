package rules

import (
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

var endpointALPN = Rule{
	Name:     "endpoint-alpn",
	Doc:      "Whatever ends TLS at an endpoint selects h2, which Kubernetes requires from 1.33.",
	Upstream: "grpc-go credentials/tls.go, ClientHandshake, from 1.67; Kubernetes 1.33 is the first to link that",
	Check:    checkEndpointALPN,
}

func checkEndpointALPN(node *model.Node, out *Output) {
	for _, e := range node.Endpoints {
		if !e.LacksALPN() {
			continue
		}
		severity := diag.Warning
		if required, _ := node.APIServer.RequiresALPN(); required {
			severity = diag.Error
		}
		out.Add(ofEndpoint(e, diag.Finding{
			Code:     diag.TLSProtocolMismatch,
			Severity: severity,
			Link:     diag.LinkAPIServer,
			Summary: words.LinkAPIServer + ": " + e.Address.HostPort() +
				" selects no application protocol (ALPN), and from 1.33 the API server requires h2",
			Fix: "Have the proxy that ends TLS there offer h2 by ALPN, or let it pass TCP through to etcd.",
		}))
	}
}
