package membership

import (
	"fmt"
	"slices"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

// checkRestart judges a data dir that holds a WAL. etcd then takes its identity
// from the data, and no longer reads the initial-* settings.
func (v *validation) checkRestart(l Local, entry *Member) {
	if len(v.members) == 0 {
		return
	}
	if peers, stale := v.otherClusterOfPeers(l); stale {
		v.reportStaleData(l, entry, peers)
		return
	}
	if l.Data.ClusterID.differs(v.clusterID) {
		return
	}
	own := v.listed.member(l.Data.ID)
	if own == nil {
		v.reportRemoved(l, entry)
		return
	}
	v.checkPeerURLs(l, *own)
}

// defaultPeerURL is what a member advertises if nothing is set.
const defaultPeerURL = "http://localhost:2380"

// checkPeerURLs compares the peer URLs that a member is set to with those that the cluster has for it.
func (v *validation) checkPeerURLs(l Local, own Member) {
	if len(l.PeerURLs) == 0 || len(own.PeerURLs) == 0 || v.sameURLs(own.PeerURLs, l.PeerURLs) {
		return
	}
	// Nobody dials a lone member, and a healthy one is evidently reached.
	harmlessNow := len(v.members) == 1 || v.states[own.ID].healthy()
	switch {
	case !harmlessNow:
		v.reportMoved(l, own, diag.Error)
	case slices.Equal(l.PeerURLs, []string{defaultPeerURL}):
		// The initial-* settings may be deleted once a member has joined.
	case v.mayResolveAlike(own.PeerURLs, l.PeerURLs):
		v.skip("peer URL of "+l.Name, "the registered and the configured one agree only if their names resolve alike")
	default:
		v.reportMoved(l, own, diag.Warning)
	}
}

// otherClusterOfPeers returns a view of the cluster that the member's settings
// point to, if its data belong to another.
func (s *survey) otherClusterOfPeers(l Local) (View, bool) {
	own := s.groupOf(l.Data.ClusterID)
	// A member whose own cluster is healthy, and has other members, is where it belongs.
	settled := slices.ContainsFunc(own, func(view View) bool {
		return view.healthy() && len(view.Members) > 1
	})
	if settled {
		return View{}, false
	}

	peerURLs := l.initialPeerURLs()
	isPeer := func(m Member) bool {
		return len(m.PeerURLs) > 0 && s.hosts.Among(address.Of(m.PeerURLs[0]), peerURLs)
	}
	isThisNode := func(m Member) bool { return s.sameURLs(m.PeerURLs, l.PeerURLs) }

	for _, g := range s.groups {
		view := g.bestList()
		if !view.ClusterID.differs(l.Data.ClusterID) {
			continue
		}
		if slices.ContainsFunc(view.Members, isPeer) {
			return view, true
		}
		// A node that was told to found its own cluster, and runs it, is a split instead.
		if own == nil && slices.ContainsFunc(view.Members, isThisNode) {
			return view, true
		}
	}
	return View{}, false
}

// groupOf returns the views of one cluster, or nil if it did not answer.
func (s *survey) groupOf(cluster ID) group {
	for _, g := range s.groups {
		if g[0].ClusterID.is(cluster) {
			return g
		}
	}
	return nil
}

func (v *validation) reportStaleData(l Local, entry *Member, peers View) {
	v.markExplained(l.Data.ClusterID, l.Data.ID)
	fix := v.advise().For(diag.MemberStaleData)
	if peers.ClusterID == v.clusterID {
		fix = fmt.Sprintf("Go on only if cluster %s is the one to keep.\n%s", peers.ClusterID, v.joinAfresh(l, entry))
	}
	v.add(diag.Finding{
		Code:     diag.MemberStaleData,
		Severity: diag.Error,
		Subject:  l.Name,
		Summary: fmt.Sprintf(
			"the data dir %s belongs to cluster %s, but the peers are cluster %s; "+
				"etcd goes by its data and ignores initial-cluster",
			l.Data.Path, l.Data.ClusterID, peers.ClusterID),
		Evidence: []diag.Source{
			l.setting("data-dir"),
			l.Data.evidence(),
			peers.evidence("belongs to cluster " + string(peers.ClusterID)),
		},
		Fix: fix,
	})
}

// joinAfresh returns the fix for a node whose data are of no use, and which explains the entry at its address.
func (v *validation) joinAfresh(l Local, entry *Member) string {
	if entry == nil {
		return v.advise().add(l, l.node())
	}
	v.markExplained(entry.ID)
	return v.advise().rejoin(l, *entry)
}

func (v *validation) reportRemoved(l Local, entry *Member) {
	v.markExplained(l.Data.ID)
	fix := v.joinAfresh(l, entry)
	v.add(diag.Finding{
		Code:     diag.MemberRemoved,
		Severity: diag.Error,
		Subject:  l.Name,
		Summary: fmt.Sprintf(
			"the data dir %s belongs to member %s, "+
				"which was removed from the cluster and can never return",
			l.Data.Path, l.Data.ID),
		Evidence: []diag.Source{
			l.setting("data-dir"),
			l.Data.evidence(),
			v.listed.evidence("does not list " + string(l.Data.ID)),
		},
		Fix: fix,
	})
}

func (v *validation) reportMoved(l Local, own Member, severity diag.Severity) {
	v.markExplained(own.ID)
	v.add(diag.Finding{
		Code:     diag.MemberPeerURLMismatch,
		Severity: severity,
		Subject:  l.Name,
		Summary: fmt.Sprintf("the cluster has %s registered at %s, but the node is set to %s",
			l.Name, words.List(own.PeerURLs), words.List(l.PeerURLs)),
		Evidence: []diag.Source{l.setting("initial-advertise-peer-urls"), own.listing()},
		Fix:      v.advise().move(l, own),
	})
}
