package rules

import (
	"cmp"
	"fmt"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
	"github.com/etcdpreflight/etcdpreflight/membership"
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
		promote := promoteCommand(e.Cluster, e.Probe.View.ID)
		out.Add(ofEndpoint(e, diag.Finding{
			Code:     diag.EndpointLearner,
			Severity: diag.Error,
			Summary:  fmt.Sprintf("the API server dials %s, a learner, which refuses its calls", e.Address.HostPort()),
			Fix:      fmt.Sprintf("Take it out of --%s, or promote it:\n%s", e.Cluster.Flag, promote),
		}))
	}
}

// promoteCommand prefers a plan's step, which knows a voter to send the command to.
func promoteCommand(c *model.Cluster, id membership.ID) string {
	if plan := c.Seen.PlanPromote(id); plan.Safe() {
		return plan.Steps[0].Command()
	}
	return membership.Step{Action: membership.ActionPromote, ID: cmp.Or(id, "ID")}.Command()
}
