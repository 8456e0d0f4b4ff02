package rules

import (
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
)

var endpointMTU = Rule{
	Name:     "endpoint-mtu",
	Doc:      "The path to each endpoint carries large requests as well as small ones.",
	Upstream: "RFC 2923: where ICMP is dropped, TCP never learns that full-sized packets do not fit",
	Check:    checkEndpointMTU,
}

func checkEndpointMTU(node *model.Node, out *Output) {
	for _, e := range node.Endpoints {
		if e.Failure() != probe.LargeRequestLost {
			continue
		}
		out.Add(ofEndpoint(e, diag.Finding{
			Code:     diag.EndpointTimeout,
			Severity: diag.Error,
			Summary: e.Address.HostPort() + " answers small requests promptly and a large one not at all, " +
				"which suggests that the path's MTU is smaller than both ends assume",
			Fix: "Compare the MTU of this node's interface with that of each tunnel and link on the way, " +
				"and lower it to the smallest, or let ICMP \"fragmentation needed\" through.",
		}))
	}
}
