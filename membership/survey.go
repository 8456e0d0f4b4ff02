package membership

import (
	"cmp"
	"slices"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/internal/release"
)

// survey sorts views into clusters, picks the one that is meant, and says how each of its members is.
type survey struct {
	Cluster
	hosts address.Hosts
	// groups has the views that answered, one group for each cluster. The first is the one that is meant.
	groups  [][]View
	id      ID
	members []Member
	// listed is the view that the member list is taken from.
	listed View
	states map[ID]state
}

// state is what is known of one member.
type state struct {
	// own are its answers, failed the attempts that got none, and strangers the answers of others at its address.
	own, failed, strangers []View
}

func (s state) up() bool   { return len(s.own) > 0 }
func (s state) down() bool { return !s.up() && len(s.failed)+len(s.strangers) > 0 }

func (s state) has(health Health) bool {
	return slices.ContainsFunc(s.own, func(v View) bool { return v.Health == health })
}

func (c Cluster) survey() *survey {
	s := &survey{Cluster: c, hosts: c.Hosts, states: map[ID]state{}}
	s.Views = make([]View, len(c.Views))
	for i, view := range c.Views {
		view.Members = slices.SortedFunc(slices.Values(view.Members), func(a, b Member) int { return cmp.Compare(a.ID, b.ID) })
		s.Views[i] = view
	}
	slices.SortFunc(s.Views, func(a, b View) int {
		return cmp.Or(cmp.Compare(a.URL, b.URL), cmp.Compare(a.Source.File, b.Source.File), a.Source.Line-b.Source.Line,
			cmp.Compare(a.ID, b.ID), cmp.Compare(a.Health, b.Health), len(a.Members)-len(b.Members))
	})
	s.group()
	if len(s.groups) == 0 {
		return s
	}
	s.listed = bestList(s.groups[0])
	s.members = s.listed.Members
	for _, view := range s.groups[0] {
		s.id = cmp.Or(s.id, view.ClusterID)
	}
	s.assign()
	return s
}

// bestList prefers a list from a member with quorum, then the most recent.
func bestList(views []View) View {
	score := func(v View) int {
		if v.Health == Healthy {
			return min(len(v.Members), 1) * 2
		}
		return min(len(v.Members), 1)
	}
	return slices.MaxFunc(views, func(a, b View) int {
		return cmp.Or(score(a)-score(b), cmp.Compare(a.RaftIndex, b.RaftIndex), len(a.Members)-len(b.Members))
	})
}

// group goes by cluster ID or, where pasted output has none, by shared member IDs.
func (s *survey) group() {
	belongs := func(view, other View) bool {
		if view.ClusterID != "" && other.ClusterID != "" {
			return view.ClusterID.is(other.ClusterID)
		}
		return slices.ContainsFunc(view.Members, func(m Member) bool { return other.member(m.ID) != nil })
	}
	var anonymous []View
	for _, view := range s.Views {
		if view.Health == Down {
			continue
		}
		if view.ClusterID == "" && len(view.Members) == 0 {
			anonymous = append(anonymous, view)
			continue
		}
		if i := slices.IndexFunc(s.groups, func(group []View) bool { return belongs(view, bestList(group[:min(len(group), 4)])) }); i >= 0 {
			s.groups[i] = append(s.groups[i], view)
		} else {
			s.groups = append(s.groups, []View{view})
		}
	}
	slices.SortStableFunc(s.groups, func(a, b []View) int {
		return cmp.Or(s.standing(b)-s.standing(a), len(bestList(b).Members)-len(bestList(a).Members), len(b)-len(a))
	})
	if len(s.groups) == 0 && len(anonymous) > 0 {
		s.groups = [][]View{nil}
	}
	if len(anonymous) > 0 {
		s.groups[0] = append(s.groups[0], anonymous...)
	}
}

// standing is highest for a cluster that lists another's address as a member's,
// since that other is then the stranger; next for one that the API server dials.
func (s *survey) standing(group []View) int {
	members := bestList(group).Members
	switch {
	case slices.ContainsFunc(s.Views, func(v View) bool { return v.ClusterID.differs(group[0].ClusterID) && s.at(v, members) != nil }):
		return 2
	case slices.ContainsFunc(group, func(v View) bool { return v.Endpoint }):
		return 1
	}
	return 0
}

func (v View) member(id ID) *Member {
	for i := range v.Members {
		if v.Members[i].ID.is(id) {
			return &v.Members[i]
		}
	}
	return nil
}

// at returns the member at a view's address: by URL or, for a member that
// lists no client URL, by host.
func (s *survey) at(view View, members []Member) *Member {
	asked := address.Of(view.URL)
	if view.URL == "" {
		return nil
	}
	var exact, byHost []*Member
	for i := range members {
		m := &members[i]
		switch {
		case s.hosts.Among(asked, m.PeerURLs):
			return m
		case s.hosts.Among(asked, m.ClientURLs):
			exact = append(exact, m)
		case len(m.ClientURLs) == 0 && !asked.Everywhere() && s.onHost(asked, m.PeerURLs):
			byHost = append(byHost, m)
		}
	}
	// A URL that several members advertise, or that means "this host" everywhere, identifies nobody.
	if len(exact) == 1 && (!asked.Everywhere() || s.onHost(asked, exact[0].PeerURLs)) {
		return exact[0]
	}
	if len(exact) == 0 && len(byHost) == 1 {
		return byHost[0]
	}
	return nil
}

func (s *survey) onHost(a address.Address, urls []string) bool {
	return slices.ContainsFunc(urls, func(u string) bool { return s.hosts.SameHost(a, address.Of(u)) })
}

func (s *survey) foreign(view View) bool {
	return view.ClusterID.differs(s.id) || view.ID != "" && len(s.members) > 0 && s.listed.member(view.ID) == nil
}

func (s *survey) assign() {
	for _, view := range s.Views {
		owner := s.listed.member(view.ID)
		if owner == nil || s.foreign(view) {
			owner = s.at(view, s.members)
		}
		if owner == nil {
			continue
		}
		st := s.states[owner.ID]
		switch {
		case view.Health == Down:
			st.failed = append(st.failed, view)
		case s.foreign(view):
			st.strangers = append(st.strangers, view)
		default:
			st.own = append(st.own, view)
		}
		s.states[owner.ID] = st
	}
}

func (s *survey) voters() []Member {
	return slices.DeleteFunc(slices.Clone(s.members), func(m Member) bool { return m.Learner })
}

// absent reports whether a member is known not to be taking part.
func (s *survey) absent(m Member) bool {
	return s.states[m.ID].down() || m.Name == "" && !s.states[m.ID].up()
}

// seen returns the first of the meant cluster's views that matches.
func (s *survey) seen(match func(View) bool) (View, bool) {
	if len(s.groups) > 0 {
		if i := slices.IndexFunc(s.groups[0], func(v View) bool { return !s.foreign(v) && match(v) }); i >= 0 {
			return s.groups[0][i], true
		}
	}
	return View{}, false
}

func (s *survey) provenQuorum() bool {
	_, proven := s.seen(func(v View) bool { return v.Health == Healthy })
	return proven
}

// version returns the oldest version in the cluster, or zero.
func (s *survey) version() release.Version {
	var oldest release.Version
	s.seen(func(view View) bool {
		if v := release.Parse(view.Version); v != 0 && view.ID != "" && (oldest == 0 || v < oldest) {
			oldest = v
		}
		return false
	})
	return oldest
}

func (s *survey) listing(m Member) diag.Source {
	at := m.Source
	at.Text = "the cluster lists " + m.label()
	return at
}

func quorum(voters int) int { return voters/2 + 1 }
