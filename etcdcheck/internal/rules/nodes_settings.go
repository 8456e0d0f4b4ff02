package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/internal/redact"
)

var nodesSettings = Rule{
	Name:     "nodes-settings",
	Doc:      "Members have different names, and those that found a cluster agree on initial-cluster and its token.",
	Upstream: "etcd server/etcdserver/api/membership: the peer URLs and the token make up the IDs",
	Check:    checkNodesSettings,
}

// checkNodesSettings reports each difference on the later node, and only against the first that differs.
func checkNodesSettings(node *model.Node, out *Output) {
	for _, m := range node.Members {
		for _, other := range earlierCompanions(m) {
			if name := other.Get("name"); name.Known() && name.Value == m.MemberName() {
				out.Add(conflict(m, other, "name",
					fmt.Sprintf("%s and %s both call their member %q", other.Node.Name, node.Name, name.Value),
					"Give each member a name of its own, the one that it has in initial-cluster."))
			}
		}

		if other := firstCompanion(m, foundDifferently); other != nil {
			out.Add(conflict(m, other, "initial-cluster",
				fmt.Sprintf("%s and %s have different values of initial-cluster, "+
					"so they would found different clusters", other.Node.Name, node.Name),
				"Give all founding members the same initial-cluster, "+
					"or let the later ones join with initial-cluster-state=existing."))
		}
		if other := firstCompanion(m, tokensDivide); other != nil {
			out.Add(conflict(m, other, "initial-cluster-token",
				fmt.Sprintf("%s and %s have different values of initial-cluster-token, "+
					"which gives them different cluster IDs", other.Node.Name, node.Name),
				"Give all members the same initial-cluster-token before their first start."))
		}
	}
}

// firstCompanion returns the first of m's earlier companions that it disagrees with, or nil.
func firstCompanion(m *model.Member, disagree func(a, b *model.Member) bool) *model.Member {
	for _, other := range earlierCompanions(m) {
		if disagree(m, other) {
			return other
		}
	}
	return nil
}

// earlierCompanions returns the members of the same cluster on the nodes before m's.
func earlierCompanions(m *model.Member) []*model.Member {
	var companions []*model.Member
	for _, other := range m.Node.Earlier() {
		companions = append(companions, m.CompanionsOn(other)...)
	}
	return companions
}

// isFounding reports whether the member's next start takes part in making a new cluster.
func isFounding(m *model.Member) bool {
	hasRun := m.HasRun() || m.Data == nil && m.Healthy()
	return m.Get("initial-cluster-state").Value == "new" && !hasRun
}

func foundDifferently(a, b *model.Member) bool {
	inAnyOrder := func(list string) string {
		return strings.Join(slices.Sorted(slices.Values(address.List(list))), ",")
	}
	return isFounding(a) && isFounding(b) && differ(a.Get("initial-cluster"), b.Get("initial-cluster"), inAnyOrder)
}

// tokensDivide reports whether different tokens will give two members different clusters, or already have.
func tokensDivide(a, b *model.Member) bool {
	const flag = "initial-cluster-token"
	tokenCounts := isFounding(a) && isFounding(b) || haveDifferentClusterIDs(a, b)
	// A token that is set is stored as its digest, and the default is not.
	return tokenCounts && differ(a.Get(flag), b.Get(flag), redact.Digest)
}

func differ(a, b configparse.Setting, normalise func(string) string) bool {
	return a.Known() && b.Known() && normalise(a.Value) != normalise(b.Value)
}

func conflict(m, other *model.Member, flag, summary, fix string) rank.Finding {
	return betweenNodes(m, diag.Finding{
		Code:     diag.ConfigConflict,
		Severity: diag.Error,
		Subject:  "--" + flag,
		Summary:  summary,
		Evidence: []diag.Source{onNode(other.Node, other.Get(flag).At("")), onNode(m.Node, m.Get(flag).At(""))},
		Fix:      fix,
	})
}

// betweenNodes is ofMember for a disagreement of two nodes. It has no bearing
// on the verdict, since either of the two may be the one that is wrong.
func betweenNodes(m *model.Member, f diag.Finding) rank.Finding {
	found := ofMember(m, f)
	found.Stops = nil
	return found
}
