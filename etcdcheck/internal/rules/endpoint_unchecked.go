package rules

import "github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"

var endpointUnchecked = Rule{
	Name:     "endpoint-unchecked",
	Doc:      "What was not learnt of an endpoint is listed, so that it never counts as passed.",
	Upstream: "etcd server/etcdserver/api/v3rpc/maintenance.go: with auth on, some releases answer only root",
	Check:    checkEndpointUnchecked,
}

func checkEndpointUnchecked(node *model.Node, out *Output) {
	if node.Offline {
		out.Skip("connections", "the check is offline")
		return
	}
	for _, e := range node.Endpoints {
		switch {
		case e.Probe != nil:
			for _, s := range e.Probe.Unchecked {
				out.SkipAt(e, s.Check+" of "+e.URL, s.Reason)
			}
		case !node.APIServer.Pending:
			out.Skip(e.URL, "it was not dialled, for want of the API server's certificates")
		}
	}
}
