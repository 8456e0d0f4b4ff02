package membership

import (
	"fmt"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

// checkSize reports a lone voter, and an even number of voters, which survives
// no more failures than one voter fewer.
func (v *validation) checkSize(locals []Local) {
	size := len(voters(v.members))
	evidence := v.listed.evidence("lists " + words.Count(size, "voter"))
	if size == 0 && len(locals) > 0 && mayFoundCluster(locals[0]) {
		size = len(locals[0].initialNodes())
		evidence = locals[0].setting("initial-cluster")
	}
	fragile := size == 1 || size%2 == 0
	if size == 0 || !fragile {
		return
	}
	v.add(diag.Finding{
		Code:     diag.ClusterFragile,
		Severity: diag.Info,
		Subject:  v.name,
		Summary: fmt.Sprintf("with %s, etcd survives %s",
			words.Count(size, "voter"), words.Count(size-quorum(size), "failure")),
		Evidence: []diag.Source{evidence},
		Fix:      "Run three or five voters if the control plane must survive the loss of a node.",
	})
}

// mayFoundCluster reports whether the member's initial-cluster may still decide the cluster's size.
func mayFoundCluster(l Local) bool {
	hasRun := l.Data != nil && l.Data.ID != ""
	return !l.Joining && !hasRun
}
