package membership

import (
	"fmt"
	"slices"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

// checkJoin compares initial-cluster with the running cluster, as etcd's
// ValidateClusterAndAssignIDs does.
func (v *validation) checkJoin(l Local, entry *Member) {
	if len(v.members) == 0 {
		return
	}
	initial := l.initialNodes()
	namesAMember := slices.ContainsFunc(initial, func(n Node) bool {
		return v.registered(n.PeerURLs) != nil
	})
	if !l.Joining && !namesAMember {
		return // it founds a cluster that has nothing to do with this one
	}

	if holder, own, taken := v.nameHolder(l); taken && entry == nil {
		v.reportNameTaken(l, holder, own)
		return
	}

	omitted := v.membersNotIn(initial)
	takesAnothersPlace := len(omitted) > 0 && len(initial) <= len(v.members)
	switch {
	case entry == nil && takesAnothersPlace:
		v.reportOtherRegistered(l, omitted)
	case entry == nil:
		v.reportNotAdded(l)
	case !l.Joining && entry.unstarted():
		v.reportStateNew(l, *entry)
	case len(initial) != len(v.members) || len(omitted) > 0:
		v.reportWrongInitialCluster(l, *entry, omitted)
	}
}

// membersNotIn returns the members whose peer URLs none of the nodes has.
func (s *survey) membersNotIn(nodes []Node) []Member {
	var omitted []Member
	for _, m := range s.members {
		isMember := func(n Node) bool { return s.sameURLs(n.PeerURLs, m.PeerURLs) }
		if !slices.ContainsFunc(nodes, isMember) {
			omitted = append(omitted, m)
		}
	}
	return omitted
}

func (v *validation) reportNotAdded(l Local) {
	node := l.node()
	urls := words.List(node.PeerURLs)
	size := words.Count(len(v.members), "member")
	v.add(diag.Finding{
		Code:     diag.MemberNotAdded,
		Severity: diag.Error,
		Subject:  l.Name,
		Summary: fmt.Sprintf("%s is set to join at %s, but the cluster has no such member",
			l.Name, urls),
		Evidence: []diag.Source{
			l.setting("initial-cluster"),
			v.listed.evidence("lists " + size + ", none at " + urls),
		},
		Fix: v.advise().add(l, node),
	})
}

// reportOtherRegistered reports a node that stands in initial-cluster where the
// cluster lists one of the omitted members.
func (v *validation) reportOtherRegistered(l Local, omitted []Member) {
	// The node most likely replaces a member that is gone.
	other := omitted[0]
	if i := slices.IndexFunc(omitted, v.absent); i >= 0 {
		other = omitted[i]
	}

	node := l.node()
	v.markExplained(other.ID)
	v.add(diag.Finding{
		Code:     diag.MemberPeerURLMismatch,
		Severity: diag.Error,
		Subject:  l.Name,
		Summary: fmt.Sprintf(
			"%s is set to join at %s, but the cluster has no such member; it lists %s instead",
			l.Name, words.List(node.PeerURLs), other.label()),
		Evidence: []diag.Source{l.setting("initial-cluster"), other.listing()},
		Fix:      v.advise().takePlaceOf(l, other),
	})
}

func (v *validation) reportStateNew(l Local, entry Member) {
	v.markExplained(entry.ID)
	v.add(diag.Finding{
		Code:     diag.ConfigInvalid,
		Severity: diag.Error,
		Subject:  l.Name,
		Summary: fmt.Sprintf(
			"%s was added to cluster %s, "+
				"but with initial-cluster-state=new it would found a cluster of its own",
			l.Name, v.clusterID),
		Evidence: []diag.Source{l.setting("initial-cluster-state"), entry.listing()},
		Fix:      v.advise().correctSettings(l, entry, l.Name),
		Edits:    l.edit("initial-cluster-state", "new", "existing"),
	})
}

func (v *validation) reportWrongInitialCluster(l Local, entry Member, omitted []Member) {
	named := len(l.initialNodes())
	code := diag.MemberCountMismatch
	fault := fmt.Sprintf("initial-cluster names %s, and the cluster has %d",
		words.Count(named, "member"), len(v.members))
	if named == len(v.members) {
		code = diag.MemberPeerURLMismatch
		fault = "initial-cluster has no entry with the URL of member " + omitted[0].label()
	}

	evidence := []diag.Source{
		l.setting("initial-cluster"),
		v.listed.evidence("lists " + words.Count(len(v.members), "member")),
	}
	for _, m := range omitted {
		evidence = append(evidence, m.listing())
	}

	correct := initialCluster(v.members, entry.ID, l.Name)
	v.markExplained(entry.ID)
	v.add(diag.Finding{
		Code:     code,
		Severity: diag.Error,
		Subject:  l.Name,
		Summary:  fault + ", so " + l.Name + " cannot join",
		Evidence: evidence,
		Fix:      v.advise().correctSettings(l, entry, l.Name),
		Edits:    l.edit("initial-cluster", l.InitialCluster, correct),
	})
}
