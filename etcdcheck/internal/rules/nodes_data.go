package rules

import (
	"fmt"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
)

var nodesData = Rule{
	Name:     "nodes-data",
	Doc:      "The data dirs of a cluster's members all hold the same cluster ID.",
	Upstream: "etcd server/etcdserver/api/rafthttp/http.go refuses a peer with another cluster ID",
	Check:    checkNodesData,
}

func checkNodesData(node *model.Node, out *Output) {
	for _, m := range node.Members {
		other := firstCompanion(m, haveDifferentClusterIDs)
		if other == nil {
			continue
		}
		out.Add(standalone(diag.Finding{
			Code:     diag.ClusterSplit,
			Severity: diag.Error,
			Subject:  m.Cluster.Name,
			Cluster:  m.Cluster.Name,
			Summary: fmt.Sprintf("the data of %s belong to cluster %s, and those of %s to cluster %s",
				other.Node.Name, other.Data.ClusterID, node.Name, m.Data.ClusterID),
			Evidence: []diag.Source{clusterInData(other), clusterInData(m)},
			Fix:      m.Cluster.Seen.Adviser().For(diag.ClusterSplit),
		}))
	}
}

func haveDifferentClusterIDs(a, b *model.Member) bool {
	hasID := func(m *model.Member) bool { return m.Data != nil && m.Data.ClusterID != "" }
	return hasID(a) && hasID(b) && a.Data.ClusterID != b.Data.ClusterID
}

func clusterInData(m *model.Member) diag.Source {
	return onNode(m.Node, diag.Source{File: m.Data.Path, Text: "cluster " + string(m.Data.ClusterID)})
}
