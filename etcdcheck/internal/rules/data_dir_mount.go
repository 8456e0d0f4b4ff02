package rules

import (
	"fmt"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
)

var dataDirMount = Rule{
	Name:     "data-dir-mount",
	Doc:      "A member in a container keeps its data dir on a mount.",
	Upstream: "the kubelet and docker drop a container's own file system when they replace the container",
	Check:    checkDataDirMount,
}

func checkDataDirMount(node *model.Node, out *Output) {
	for _, m := range node.Members {
		dir := m.Get("data-dir")
		if _, mounted := m.HostPath(dir.Value); mounted || dir.Unknown {
			continue
		}
		out.Add(ofMember(m, diag.Finding{
			Code:     diag.MemberDataLost,
			Severity: diag.Warning,
			Subject:  m.MemberName(),
			Summary: fmt.Sprintf("the data dir %s is outside the container's mounts, "+
				"so the data go with the container", dir),
			Evidence: []diag.Source{dir.At(""), m.Source},
			Fix: m.Cluster.Seen.Adviser().BackUp() + "\n" +
				"Then mount a directory of the host there. That replaces the container, and drops the member's data " +
				"unless you copy them out of the stopped container first. " +
				"Run this check again before etcd starts, which says how a member without data returns.",
		}))
	}
}
