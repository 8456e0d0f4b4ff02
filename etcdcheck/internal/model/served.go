package model

import (
	"slices"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/topology"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

// Unserved is for an endpoint that no known member listens at. It reports whether
// the evidence also rules out every member whose settings are not at hand. If so,
// intended is the member that the endpoint was probably meant to reach, or nil.
func (e *Endpoint) Unserved() (certain bool, intended *Member) {
	known := e.KnownMembers()
	if slices.ContainsFunc(known, e.mayListen) {
		return false, nil
	}
	if i := slices.IndexFunc(known, e.isOnlyMemberOnHost); i >= 0 {
		return true, known[i]
	}

	var mayBeUnseenMember bool
	if listed := e.Cluster.Listed; len(listed) > 0 {
		mayBeUnseenMember = slices.ContainsFunc(listed, e.mayBeListed)
	} else {
		mayBeUnseenMember = len(known) == 0 || slices.ContainsFunc(known, e.mayBePeerOf)
	}
	switch {
	case mayBeUnseenMember, e.isUnresolved(e.Address):
		return false, nil
	case len(known) > 0 && len(e.Cluster.URLs) == 1:
		return true, known[0]
	}
	return true, nil
}

// KnownMembers returns the members of the endpoint's cluster whose settings are at hand, this node's first.
func (e *Endpoint) KnownMembers() []*Member {
	var known []*Member
	for _, node := range append([]*Node{e.Node}, e.Node.Others()...) {
		for _, m := range node.Members {
			if m.Cluster.Name == e.Cluster.Name && m.TakesPart() {
				known = append(known, m)
			}
		}
	}
	return known
}

// ListHasAnyOf reports whether the list that the endpoint is in holds one of the URLs.
func (e *Endpoint) ListHasAnyOf(urls []string) bool {
	return slices.ContainsFunc(urls, func(url string) bool {
		return e.Node.Hosts.Among(address.Of(url), e.Cluster.URLs)
	})
}

func (e *Endpoint) isUnresolved(a address.Address) bool { return len(e.Node.Hosts.IPs(a)) == 0 }

func (e *Endpoint) isOnHostOf(url string) bool {
	return e.Node.Hosts.SameHost(address.Of(url), e.Address)
}

func (e *Endpoint) mayBeOnHostOf(url string) bool {
	return e.isUnresolved(address.Of(url)) || e.isOnHostOf(url)
}

// mayListen allows for what cannot be known offline: a wildcard's addresses, and what a name resolves to.
func (e *Endpoint) mayListen(m *Member) bool {
	listeners := m.ClientListeners()
	return len(listeners) == 0 || slices.ContainsFunc(listeners, func(url string) bool {
		listener := address.Of(url)
		mayCoverIt := listener.Wildcard() && len(e.Node.Facts.Addresses) == 0
		mayResolveToIt := e.isUnresolved(e.Address) && !listener.SameOnEveryHost()
		return listener.Port == e.Address.Port && (mayCoverIt || mayResolveToIt)
	})
}

// isOnlyMemberOnHost reports whether m is on the endpoint's host, and no other member is.
func (e *Endpoint) isOnlyMemberOnHost(m *Member) bool {
	byLoopback := e.Address.SameOnEveryHost() && m.Node == e.Node
	byAddress := slices.ContainsFunc(m.OwnHosts(), func(host string) bool {
		own := address.Address{Host: host}
		return !own.SameOnEveryHost() && e.Node.Hosts.SameHost(own, e.Address)
	})
	sharedWithPeer := slices.ContainsFunc(m.OtherPeers(), e.isOnHostOf)
	sharedWithListed := slices.ContainsFunc(e.Cluster.Listed, func(other membership.Member) bool {
		return other.Name != m.MemberName() && slices.ContainsFunc(other.PeerURLs, e.isOnHostOf)
	})
	return (byLoopback || byAddress) && !sharedWithPeer && !sharedWithListed
}

// mayBeListed reports whether the endpoint may be an address of a listed member.
func (e *Endpoint) mayBeListed(m membership.Member) bool {
	advertisesIt := e.Node.Hosts.Among(e.Address, m.ClientURLs)
	advertisesUnresolvedName := slices.ContainsFunc(m.ClientURLs, func(url string) bool {
		return e.isUnresolved(address.Of(url))
	})
	// A member may listen on more than it advertises, and one that is down cannot show it.
	advertisesNothing := address.OfMember(m.ClientURLs, m.PeerURLs) == ""
	downAndNotDialled := !e.Cluster.Answers(m) && !e.ListHasAnyOf(m.ClientURLs)
	mayBeItsOtherAddress := slices.ContainsFunc(m.PeerURLs, e.mayBeOnHostOf) && (advertisesNothing || downAndNotDialled)
	return advertisesIt || advertisesUnresolvedName || mayBeItsOtherAddress
}

// mayBePeerOf goes by a member's initial-cluster, for want of a member list.
func (e *Endpoint) mayBePeerOf(m *Member) bool {
	if e.hasPortThatIsWrongFor(m) {
		return false
	}
	peers := m.OtherPeers()
	initial := m.Get("initial-cluster")
	peersUnknown := initial.Value == "" || initial.Unknown && len(e.Cluster.URLs) > 1
	// Peer URLs on a network of their own say nothing about client addresses.
	hasUnseenPeers := len(peers) >= len(e.KnownMembers())
	clientAddressesUnknown := hasUnseenPeers && e.hasOwnPeerNetwork(m)
	// A member that has run may have been joined by others since. If the list has one right, the rest are plausible.
	mayHaveGrown := m.HasRun() && e.ListHasAnyOf(e.Cluster.ClientURLs())
	return slices.ContainsFunc(peers, e.mayBeOnHostOf) || peersUnknown || clientAddressesUnknown || mayHaveGrown
}

// hasPortThatIsWrongFor reports whether the list dials m's own host at the endpoint's
// port, where m does not listen. That port is then taken to be wrong for its peers too.
func (e *Endpoint) hasPortThatIsWrongFor(m *Member) bool {
	if slices.Contains(topology.Ports(m.ClientListeners()), e.Address.Port) {
		return false
	}
	return slices.ContainsFunc(e.Cluster.URLs, func(url string) bool {
		other := address.Of(url)
		return other.Port == e.Address.Port && other.Host != e.Address.Host && m.HasHost(other.Host)
	})
}

func (e *Endpoint) hasOwnPeerNetwork(m *Member) bool {
	for _, peerURL := range m.List("initial-advertise-peer-urls") {
		for _, clientURL := range m.List("advertise-client-urls") {
			if e.Node.Hosts.SameHost(address.Of(peerURL), address.Of(clientURL)) {
				return false
			}
		}
	}
	return true
}
