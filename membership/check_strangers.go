package membership

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

// checkStrangers reports endpoints of different clusters, and other servers
// that answer at members' addresses.
func (v *validation) checkStrangers() {
	dialled, proof := v.dialledClusters()
	isSplit := len(dialled) > 1 && !slices.ContainsFunc(dialled, v.isExplained)

	var findings []diag.Finding
	if isSplit {
		findings = append(findings, v.split(len(dialled), proof))
	}
	for _, m := range v.members {
		stranger, found := v.strangerInPlaceOf(m)
		if !found || v.isExplained(m.ID) {
			continue
		}
		v.markExplained(m.ID)
		mismatch := v.idMismatch(m, stranger)

		// The split already names this stranger's cluster, so only its evidence is news.
		if isSplit && slices.Contains(dialled, stranger.ClusterID) {
			split := &findings[0]
			split.Evidence = append(split.Evidence, mismatch.Evidence...)
			continue
		}
		findings = append(findings, mismatch)
	}
	v.add(findings...)
}

// dialledClusters returns the clusters that the API server or etcdctl was
// pointed at, and a line of proof for each.
func (s *survey) dialledClusters() (ids []ID, proof []diag.Source) {
	for _, g := range s.groups {
		view, dialled := firstView(g, func(view View) bool { return view.Endpoint || view.pasted() })
		if !dialled {
			continue
		}
		id := cmp.Or(view.ClusterID, "(ID not shown)")
		size := words.Count(len(g.bestList().Members), "member")
		ids = append(ids, view.ClusterID)
		proof = append(proof, view.evidence(fmt.Sprintf("belongs to cluster %s, of %s", id, size)))
	}
	return ids, proof
}

func (v *validation) split(clusters int, proof []diag.Source) diag.Finding {
	return diag.Finding{
		Code:     diag.ClusterSplit,
		Severity: diag.Error,
		Subject:  v.name,
		Summary: fmt.Sprintf(
			"the endpoints belong to %d separate clusters, each with data of its own", clusters),
		Evidence: proof,
		Fix:      v.advise().For(diag.ClusterSplit),
	}
}

// strangerInPlaceOf returns the answer of another server at a member's address,
// unless the member itself answers too.
func (s *survey) strangerInPlaceOf(m Member) (View, bool) {
	known := s.states[m.ID]
	if known.up() || len(known.strangers) == 0 {
		return View{}, false
	}
	// Not every answer says who gave it, so take the one that says most.
	return slices.MaxFunc(known.strangers, func(a, b View) int {
		return cmp.Compare(len(a.ID), len(b.ID))
	}), true
}

func (s *survey) idMismatch(m Member, stranger View) diag.Finding {
	who := "a member"
	if stranger.ID != "" {
		who = "member " + string(stranger.ID)
	}
	if stranger.ClusterID.differs(s.clusterID) {
		who += " of cluster " + string(stranger.ClusterID)
	}
	return diag.Finding{
		Code:     diag.MemberIDMismatch,
		Severity: diag.Error,
		Subject:  m.subject(),
		Summary: fmt.Sprintf(
			"the cluster lists %s, but %s answers at %s: that node has started a cluster of its own",
			m.label(), who, stranger.URL),
		Evidence: []diag.Source{m.listing(), stranger.evidence("answers as " + who)},
		Fix:      s.advise().rejoin(s.advise().nodeOf(m), m),
	}
}

// checkUnlisted reports a server in pasted output that seems to answer for this
// cluster, though the member list has neither its ID nor its address.
func (v *validation) checkUnlisted() {
	for _, view := range v.views {
		if !view.pasted() || view.down() || view.ClusterID.differs(v.clusterID) {
			continue
		}
		unlisted := v.foreign(view) && v.memberAt(view.URL, v.members) == nil
		if !unlisted || v.isExplained(view.ID) {
			continue
		}
		v.markExplained(view.ID)
		v.add(diag.Finding{
			Code:     diag.MemberIDMismatch,
			Severity: diag.Error,
			Subject:  view.URL,
			Summary: fmt.Sprintf("member %s answers at %s, and is not in the member list",
				view.ID, view.URL),
			Evidence: []diag.Source{
				view.evidence("answers as " + string(view.ID)),
				v.listed.evidence("lists " + words.Count(len(v.members), "member")),
			},
			Fix: "Run both commands again against one endpoint; if they still differ, " +
				"that node belongs to another cluster or was removed.",
		})
	}
}
