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
	moved := len(l.PeerURLs) > 0 && !v.sameURLs(own.PeerURLs, l.PeerURLs)
	// Nobody dials a lone member, and a healthy one is evidently reached.
	mayBeUnreached := len(v.members) > 1 && !v.states[own.ID].healthy()
	if moved && mayBeUnreached {
		v.reportMoved(l, *own)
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
	fix := fmt.Sprintf(
		"Stop etcd and move %s aside as a backup; its data will not be in the cluster. "+
			"Then add this node to cluster %s and start it with initial-cluster-state=existing.",
		l.Data.Path, peers.ClusterID)
	if entry != nil && peers.ClusterID == v.clusterID {
		v.markExplained(entry.ID)
		fix = v.rejoinFix(*entry, l.node())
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

func (v *validation) reportRemoved(l Local, entry *Member) {
	v.markExplained(l.Data.ID)
	fix := v.planAdd(l.node()).fix(
		"Stop etcd and move " + l.Data.Path + " aside as a backup, then add the node afresh")
	if entry != nil {
		v.markExplained(entry.ID)
		fix = v.rejoinFix(*entry, l.node())
	}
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

func (v *validation) reportMoved(l Local, own Member) {
	v.markExplained(own.ID)
	v.add(diag.Finding{
		Code:     diag.MemberPeerURLMismatch,
		Severity: diag.Error,
		Subject:  l.Name,
		Summary: fmt.Sprintf("the cluster reaches %s at %s, but the node is set to %s",
			l.Name, words.List(own.PeerURLs), words.List(l.PeerURLs)),
		Evidence: []diag.Source{l.setting("initial-advertise-peer-urls"), own.listing()},
		Fix: "Set the node back to the registered URL, or register the new one:\n" +
			updateCommand(own.ID, l.PeerURLs),
	})
}
