package rules

import (
	"fmt"
	"slices"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/facts"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

var oneWayPath = Rule{
	Name:     "one-way-path",
	Doc:      "A member that another node can reach can be reached from this one too.",
	Upstream: "etcd server/etcdserver/api/rafthttp: each pair of members dials in both directions",
	Check:    checkOneWayPath,
}

func checkOneWayPath(node *model.Node, out *Output) {
	for _, other := range node.Others() {
		for _, failed := range node.Probes {
			if !failed.Failure.Unconnected() || !isSharedAddress(node, failed) || !reaches(other, failed.URL) {
				continue
			}
			found := standalone(diag.Finding{
				Code:     diag.MemberUnreachable,
				Severity: diag.Warning,
				Subject:  failed.URL,
				Cluster:  failed.Cluster,
				Summary: fmt.Sprintf("%s cannot reach %s, though it runs and others can: the path is open one way only",
					node.Name, failed.URL),
				Evidence: []diag.Source{
					onNode(node, diag.Source{Text: failed.Error}),
					onNode(other, diag.Source{Text: failed.URL + " answers"}),
				},
				Fix: fmt.Sprintf("Open the firewall or mend the route from %s to %s.",
					node.Name, address.Of(failed.URL).HostPort()),
			})
			found.Explains = []rank.Topic{rank.Address(failed.URL)}
			// Findings about a listed member go by its peer URL.
			for _, m := range listedAt(node, failed.URL) {
				if len(m.PeerURLs) > 0 {
					found.Explains = append(found.Explains, rank.Address(m.PeerURLs[0]))
				}
			}
			out.Add(found)
		}
	}
}

// isSharedAddress reports whether a probe's URL means the same member on every node.
// A loopback URL does only where the whole cluster is on one host.
func isSharedAddress(node *model.Node, p *facts.Probe) bool {
	dialled := address.Of(p.URL)
	if p.Role == facts.Cloud || dialled.Socket() {
		return false
	}
	return !dialled.SameOnEveryHost() || slices.ContainsFunc(listedAt(node, p.URL), func(m membership.Member) bool {
		return address.OfMember(m.ClientURLs, m.PeerURLs) == p.URL
	})
}

func reaches(node *model.Node, url string) bool {
	return slices.ContainsFunc(node.Probes, func(p *facts.Probe) bool { return p.URL == url && p.View.ClusterID != "" })
}

// listedAt returns the members, of any cluster, that advertise a client URL.
func listedAt(node *model.Node, clientURL string) []membership.Member {
	var found []membership.Member
	for _, c := range node.Clusters {
		for _, m := range c.Listed {
			if slices.Contains(m.ClientURLs, clientURL) {
				found = append(found, m)
			}
		}
	}
	return found
}
