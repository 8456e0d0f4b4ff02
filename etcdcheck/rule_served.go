package etcdcheck

import (
	"fmt"
	"slices"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/probe"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

// This file compares what the API server dials with where etcd listens.

func (e *endpoint) loadBalanced() bool {
	return slices.ContainsFunc(e.opts.LoadBalancers, func(lb string) bool { return e.hosts.Same(e.addr, address.Of(lb)) })
}

// elsewhere returns the member of another node that listens at the endpoint.
func (e *endpoint) elsewhere() *member {
	for _, node := range e.nodes {
		for _, m := range node.members {
			if _, ok := listenerFor(e.addr, listeners(m.Program, "client"), e.hosts, ownHosts(m.Program)); ok && node != e.judge && !e.addr.Everywhere() &&
				slices.Contains(ownHosts(m.Program), e.addr.Host) {
				return m
			}
		}
	}
	return nil
}

// knownMembers are the cluster's members whose settings are at hand, on any node.
func (e *endpoint) knownMembers() []*member {
	var all []*member
	for _, node := range append([]*judge{e.judge}, e.nodes...) {
		for _, m := range node.members {
			if m.cluster.Name == e.cluster.Name && !m.standby && !m.Pending && !slices.Contains(all, m) {
				all = append(all, m)
			}
		}
	}
	return all
}

// nobodyListens reports whether the evidence shows that no member serves the endpoint.
// Culprit is the member whose listen URLs it was probably meant to match.
func (e *endpoint) nobodyListens() (certain bool, culprit *member) {
	members := e.knownMembers()
	if slices.ContainsFunc(members, e.mayListen) {
		return false, nil
	}
	if i := slices.IndexFunc(members, e.aloneOnItsHost); i >= 0 {
		return true, members[i]
	}
	switch {
	case e.unresolved(e.addr), slices.ContainsFunc(e.cluster.listed, e.mayServe):
		return false, nil
	case len(e.cluster.listed) == 0 && (len(members) == 0 || slices.ContainsFunc(members, e.mayBePeerOf)):
		return false, nil
	case len(members) > 0 && len(e.cluster.Endpoints) == 1:
		return true, members[0]
	}
	return true, nil
}

func (e *endpoint) unresolved(a address.Address) bool { return len(e.hosts.IPs(a)) == 0 }

func (e *endpoint) onHostOf(url string) bool { return e.hosts.SameHost(address.Of(url), e.addr) }

func (e *endpoint) mayBeHostOf(url string) bool {
	return e.unresolved(address.Of(url)) || e.onHostOf(url)
}

// mayListen allows for what offline cannot be known: a wildcard's addresses, and what a name resolves to.
func (e *endpoint) mayListen(m *member) bool {
	listen := listeners(m.Program, "client")
	return len(listen) == 0 || slices.ContainsFunc(listen, func(url string) bool {
		a := address.Of(url)
		return a.Port == e.addr.Port && (a.Wildcard() && len(e.facts.Addresses) == 0 || e.unresolved(e.addr) && !a.Everywhere())
	})
}

// aloneOnItsHost reports whether m is the only member on the endpoint's host.
func (e *endpoint) aloneOnItsHost(m *member) bool {
	onIt := e.addr.Everywhere() && slices.Contains(e.members, m) || slices.ContainsFunc(ownHosts(m.Program), func(host string) bool {
		a := address.Address{Host: host}
		return !a.Everywhere() && e.hosts.SameHost(a, e.addr)
	})
	return onIt && !slices.ContainsFunc(peersOf(m.Program), e.onHostOf) && !slices.ContainsFunc(e.cluster.listed, func(other membership.Member) bool {
		return other.Name != m.name() && slices.ContainsFunc(other.PeerURLs, e.onHostOf)
	})
}

func (e *endpoint) mayServe(m membership.Member) bool {
	return e.hosts.Among(e.addr, m.ClientURLs) ||
		slices.ContainsFunc(m.ClientURLs, func(url string) bool { return e.unresolved(address.Of(url)) }) ||
		slices.ContainsFunc(m.PeerURLs, e.mayBeHostOf) && (reachableURL(m) == "" || e.isDownAndUndialled(m))
}

// mayBePeerOf goes by initial-cluster, for want of a member list.
func (e *endpoint) mayBePeerOf(m *member) bool {
	peers, initial := peersOf(m.Program), m.Get("initial-cluster")
	// Peers on a network of their own say nothing about client addresses.
	separate := len(peers) >= len(e.knownMembers()) && !slices.ContainsFunc(urls(m.Program, "initial-advertise-peer-urls"), func(peer string) bool {
		return slices.ContainsFunc(urls(m.Program, "advertise-client-urls"), func(url string) bool { return e.hosts.SameHost(address.Of(url), address.Of(peer)) })
	})
	// A member that has run may have been joined by others since; with one endpoint to itself, the rest are then plausible.
	grown := m.Data != nil && m.Data.ID != "" && e.anyServed()
	// A port that is wrong for this member, and used for the whole list, is taken to be wrong for its peers.
	if !slices.Contains(ports(listeners(m.Program, "client")), e.addr.Port) && slices.ContainsFunc(e.cluster.Endpoints, func(url string) bool {
		a := address.Of(url)
		return a.Port == e.addr.Port && a.Host != e.addr.Host && slices.Contains(ownHosts(m.Program), a.Host)
	}) {
		return false
	}
	return slices.ContainsFunc(peers, e.mayBeHostOf) || separate || grown || initial.Value == "" || initial.Unknown && len(e.cluster.Endpoints) > 1
}

// isDownAndUndialled reports whether the endpoint may be another address of a member that is down.
func (e *endpoint) isDownAndUndialled(m membership.Member) bool {
	return !slices.ContainsFunc(m.ClientURLs, func(url string) bool { return e.hosts.Among(address.Of(url), e.cluster.Endpoints) }) && !e.answers(m)
}

func (e *endpoint) answers(m membership.Member) bool {
	return slices.ContainsFunc(e.cluster.seen.Views, func(v membership.View) bool { return v.ID == m.ID && v.Health != membership.Down })
}

func (e *endpoint) notServed() bool {
	if e.local != nil || e.loadBalanced() || e.api.Pending || e.addr.Socket() || e.elsewhere() != nil ||
		e.probe != nil && (!e.failure().Unconnected() || e.failure() == probe.DNS) {
		return false
	}
	certain, culprit := e.nobodyListens()
	if !certain || e.probe == nil && !e.Offline && culprit == nil {
		if e.Offline && !e.hosts.Among(e.addr, e.servedURLs()) {
			e.skip("listener of "+e.url, "the settings of the member there are not at hand")
		}
		return false
	}
	if culprit == nil {
		e.noSuchMember()
	} else {
		e.listensElsewhere(culprit)
	}
	return true
}

// anyServed reports whether some endpoint of the list is known to be a member's.
func (e *endpoint) anyServed() bool {
	return slices.ContainsFunc(e.servedURLs(), func(url string) bool { return e.hosts.Among(address.Of(url), e.cluster.Endpoints) })
}

func (e *endpoint) noSuchMember() {
	var served []string
	allDialled := len(e.cluster.listed) > 0
	evidence := diag.Source{}
	for _, m := range e.cluster.listed {
		served = append(served, m.ClientURLs...)
		allDialled = allDialled && slices.ContainsFunc(m.ClientURLs, func(url string) bool { return e.hosts.Among(address.Of(url), e.cluster.Endpoints) })
		evidence = m.Source
	}
	evidence.Text = "the members serve " + words.List(served)
	if known := e.knownMembers(); len(served) == 0 && len(known) > 0 {
		evidence = known[0].Get("listen-client-urls").At("")
	}
	n := e.report(diag.EndpointNotServed, fmt.Sprintf("the API server dials %s, and no member is there: the address is wrong, or its member was removed", e.addr.HostPort()),
		fmt.Sprintf("List the members' client URLs in --%s%s. If the address is a load balancer, start it and declare it as one.", e.cluster.Flag, words.In(e.setting.File)), evidence)
	if allDialled {
		e.remove(n)
	}
}

// listensElsewhere picks the side to edit: the one that the server certificate contradicts.
func (e *endpoint) listensElsewhere(m *member) {
	setting, listen := m.Get("listen-client-urls"), listeners(m.Program, "client")
	best := listen[max(0, slices.IndexFunc(listen, func(url string) bool { return e.hosts.SameHost(address.Of(url), e.addr) }),
		slices.IndexFunc(listen, func(url string) bool {
			return !address.Of(url).Everywhere() && !slices.Contains(ownHosts(m.Program), e.addr.Host)
		}))]
	target := address.Of(best)
	var hostPorts []string
	for _, url := range listen {
		hostPorts = append(hostPorts, address.Of(url).HostPort())
	}
	n := e.report(diag.EndpointNotServed, fmt.Sprintf("the API server dials %s, but etcd listens on %s", e.addr.HostPort(), words.List(hostPorts)),
		fmt.Sprintf("Make the two agree: either dial %s%s, or add %s to listen-client-urls%s and to the server certificate. If %s is a load balancer, declare it as one.",
			best, words.In(e.setting.File), e.addr, words.In(setting.File), e.addr.HostPort()), setting.At(best))
	cert := m.Server.Cert
	dialledIn, listenIn := certifies(cert, e.addr.Host), certifies(cert, target.Host)
	wanted := address.Address{Scheme: target.Scheme, Host: e.addr.Host, Port: target.Port}
	switch {
	case target.Secure() != e.secure:
	case target.Wildcard() && target.Port != e.addr.Port || e.hosts.SameHost(target, e.addr):
		e.change(n, wanted.String())
	case listenIn && !dialledIn:
		e.change(n, best)
		n.Fix += fmt.Sprintf(" The server certificate %s is for %s, and not for %s.", cert.Path, target.Host, e.addr.Host)
	case dialledIn && target.Port == e.addr.Port && target.Everywhere() && slices.Contains(ownHosts(m.Program), e.addr.Host):
		n.Fix = fmt.Sprintf("Add %s to listen-client-urls%s, and restart etcd.", wanted, words.In(setting.File))
		n.Edits = setting.Replace(best, best+","+wanted.String())
	case dialledIn && !listenIn && target.Port == e.addr.Port:
		n.Fix = fmt.Sprintf("Change %s to %s%s, and restart etcd. The server certificate %s is for %s, and not for %s.", best, wanted, words.In(setting.File), cert.Path, e.addr.Host, target.Host)
		if n.Edits = setting.Replace(best, wanted.String()); n.Edits != nil {
			n.Edits = append(n.Edits, m.Get("advertise-client-urls").Replace(best, wanted.String())...)
		}
	}
	if !slices.Contains(e.members, m) && len(n.Edits) > 0 && n.Edits[0].File != e.setting.File {
		n.Edits = nil // the file is on another node
	}
}
