package rules

import (
	"fmt"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/topology"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

var endpointProxy = Rule{
	Name:     "endpoint-proxy",
	Doc:      "The API server's HTTPS_PROXY does not capture its connections to etcd.",
	Upstream: "grpc-go internal/resolver/delegatingresolver, which reads HTTPS_PROXY for every scheme",
	Check:    checkEndpointProxy,
}

func checkEndpointProxy(node *model.Node, out *Output) {
	for _, e := range node.Endpoints {
		if e.Proxy == nil {
			continue
		}
		variable := topology.ProxyVariable(&node.APIServer.Program, "HTTPS_PROXY")
		found := ofEndpoint(e, diag.Finding{
			Code:     diag.EndpointProxied,
			Severity: diag.Error,
			Summary: fmt.Sprintf("the API server's HTTPS_PROXY sends its connection to %s through %s",
				e.Address.HostPort(), e.Proxy.Host),
			Evidence: []diag.Source{variable.At("")},
			Fix: fmt.Sprintf("Add %s to NO_PROXY%s; a CIDR does not cover a host name.",
				e.Address.Host, words.In(variable.File)),
		})
		if e.Probe == nil {
			// The proxy may well reach etcd.
			found.Severity = diag.Warning
		} else {
			gotThrough := e.Probe.Identified() || e.Failure() == probe.TLS
			found.WrongAddress = !gotThrough
		}
		out.Add(found)
	}
}
