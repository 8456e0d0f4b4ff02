package rules

import (
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
)

var endpointWatch = Rule{
	Name:     "endpoint-watch",
	Doc:      "Each endpoint serves a watch.",
	Upstream: "k8s.io/apiserver pkg/storage/cacher: each resource's cache is filled by a list and a watch",
	Check:    checkEndpointWatch,
}

func checkEndpointWatch(node *model.Node, out *Output) {
	for _, e := range node.Endpoints {
		if e.Failure() != probe.WatchRefused {
			continue
		}
		out.Add(ofEndpoint(e, diag.Finding{
			Code:     diag.EndpointWatchRefused,
			Severity: diag.Error,
			Summary:  e.Address.HostPort() + " serves reads and refuses a watch, which the API server's caches need",
			Fix:      "Let the proxy there pass the gRPC stream /etcdserverpb.Watch/Watch, or dial the members.",
		}))
	}
}
