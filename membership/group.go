package membership

import (
	"cmp"
	"slices"
)

// group holds the views that answered for one cluster. It is never empty.
type group []View

// bestList returns the view whose member list is most to be trusted: one from
// a member with quorum if there is any, and then the most recent.
func (g group) bestList() View {
	return slices.MaxFunc(g, func(a, b View) int {
		return cmp.Or(
			cmp.Compare(listQuality(a), listQuality(b)),
			cmp.Compare(a.RaftIndex, b.RaftIndex),
			cmp.Compare(len(a.Members), len(b.Members)),
		)
	})
}

func listQuality(view View) int {
	const (
		noList = iota
		mayBeStale
		hasQuorum
	)
	switch {
	case len(view.Members) == 0:
		return noList
	case view.healthy():
		return hasQuorum
	}
	return mayBeStale
}

// clusterID returns the first cluster ID that a view shows.
func (g group) clusterID() ID {
	for _, view := range g {
		if view.ClusterID != "" {
			return view.ClusterID
		}
	}
	return ""
}

// admits reports whether a view is of the group's cluster. That goes by cluster
// ID or, where pasted output has none, by a member that both list.
func (g group) admits(view View) bool {
	// The first few views speak for the group, however large it grows.
	const speakers = 4
	known := g[:min(len(g), speakers)].bestList()

	if view.ClusterID != "" && known.ClusterID != "" {
		return view.ClusterID.is(known.ClusterID)
	}
	return slices.ContainsFunc(view.Members, func(m Member) bool {
		return known.member(m.ID) != nil
	})
}

// groupViews sorts the views that answered into clusters, and puts the intended cluster first.
func (s *survey) groupViews() []group {
	var groups []group
	var anonymous group
	for _, view := range s.views {
		switch {
		case view.down(), view.inconclusive():
		case view.ClusterID == "" && len(view.Members) == 0:
			anonymous = append(anonymous, view)
		default:
			groups = addToGroup(groups, view)
		}
	}
	slices.SortStableFunc(groups, func(a, b group) int {
		return cmp.Or(
			cmp.Compare(s.standing(b), s.standing(a)),
			cmp.Compare(len(b.bestList().Members), len(a.bestList().Members)),
			cmp.Compare(len(b), len(a)),
		)
	})

	// A view that shows no sign of its cluster is taken to be of the intended one.
	switch {
	case len(groups) > 0:
		groups[0] = append(groups[0], anonymous...)
	case len(anonymous) > 0:
		groups = []group{anonymous}
	}
	return groups
}

func addToGroup(groups []group, view View) []group {
	for i, g := range groups {
		if g.admits(view) {
			groups[i] = append(g, view)
			return groups
		}
	}
	return append(groups, group{view})
}

// standing is higher for a cluster that is more likely to be the intended one.
func (s *survey) standing(g group) int {
	const (
		answers = iota
		dialledByAPIServer
		// Another cluster answers at one of its members' addresses, which makes that
		// other cluster the stranger.
		listsAnothersAddress
	)
	members := g.bestList().Members
	for _, view := range s.views {
		if view.ClusterID.differs(g[0].ClusterID) && s.memberAt(view.URL, members) != nil {
			return listsAnothersAddress
		}
	}
	if slices.ContainsFunc(g, func(view View) bool { return view.Endpoint }) {
		return dialledByAPIServer
	}
	return answers
}
