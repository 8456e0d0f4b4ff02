package rules

import (
	"fmt"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
)

var endpointLearner = Rule{
	Name:     "endpoint-learner",
	Doc:      "A learner refuses the API server's calls, so it must not be an endpoint.",
	Upstream: "etcd server/etcdserver/api/v3rpc/util.go, isRPCSupportedForLearner",
	Check:    checkEndpointLearner,
}

func checkEndpointLearner(node *model.Node, out *Output) {
	for _, e := range node.Endpoints {
		if e.Failure() != probe.Learner {
			continue
		}
		promote := e.Cluster.Seen.Adviser().Promote(e.Probe.View.ID)
		out.Add(ofEndpoint(e, diag.Finding{
			Code:     diag.EndpointLearner,
			Severity: diag.Error,
			Summary:  fmt.Sprintf("the API server dials %s, a learner, which refuses its calls", e.Address.HostPort()),
			Fix:      fmt.Sprintf("Take it out of --%s, or make it a voter.\n%s", e.Cluster.Flag, promote),
		}))
	}
}
