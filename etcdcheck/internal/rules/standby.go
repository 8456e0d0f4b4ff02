package rules

import (
	"fmt"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
)

var standby = Rule{
	Name:     "standby",
	Doc:      "A node whose member runs on another host at present says so, since its checks are left out.",
	Upstream: "StarlingX runs etcd only on the active controller, at a floating address",
	Check:    checkStandby,
}

func checkStandby(node *model.Node, out *Output) {
	for _, m := range node.Members {
		if !m.Standby {
			continue
		}
		listen := m.Get("listen-client-urls")
		out.Add(standalone(diag.Finding{
			Code:     diag.ConfigAddressNotLocal,
			Severity: diag.Info,
			Subject:  m.MemberName(),
			Summary: fmt.Sprintf("this node is a standby: "+
				"another host has the address in %s, and runs etcd there", listen),
			Evidence: []diag.Source{listen.At("")},
			Fix:      "Run the check on the active node to see the member's data dir.",
		}))
	}
}
