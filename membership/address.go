package membership

import (
	"slices"

	"github.com/etcdpreflight/etcdpreflight/internal/address"
)

// sameURLs compares sets of peer URLs as etcd does: by scheme, port and resolved host.
func (s *survey) sameURLs(a, b []string) bool {
	if len(a) != len(b) {
		return false
	}
	for _, url := range a {
		if !slices.ContainsFunc(b, func(other string) bool { return s.sameURL(url, other) }) {
			return false
		}
	}
	return true
}

func (s *survey) sameURL(a, b string) bool {
	first, second := address.Of(a), address.Of(b)
	return first.Scheme == second.Scheme && s.hosts.Same(first, second)
}

// mayResolveAlike reports whether two sets of URLs could still be the same, because
// their first ones differ only in their hosts, and one of those did not resolve.
func (s *survey) mayResolveAlike(a, b []string) bool {
	first, second := address.Of(a[0]), address.Of(b[0])
	sameButForHost := len(a) == len(b) && first.Scheme == second.Scheme && first.Port == second.Port
	unresolved := len(s.hosts.IPs(first)) == 0 || len(s.hosts.IPs(second)) == 0
	return sameButForHost && unresolved
}

// registered returns the member that has exactly these peer URLs, or nil.
func (s *survey) registered(peerURLs []string) *Member {
	for i := range s.members {
		if s.sameURLs(peerURLs, s.members[i].PeerURLs) {
			return &s.members[i]
		}
	}
	return nil
}

// memberAt returns the one member that a URL leads to, or nil. It goes by the
// members' URLs or, for a member that lists no client URL, by its host.
func (s *survey) memberAt(url string, members []Member) *Member {
	if url == "" {
		return nil
	}
	asked := address.Of(url)
	// A host such as localhost is another machine on each node.
	hostIsUnique := !asked.SameOnEveryHost()

	var byClientURL, byHost []*Member
	for i := range members {
		m := &members[i]
		switch {
		case s.hosts.Among(asked, m.PeerURLs):
			return m
		case s.hosts.Among(asked, m.ClientURLs):
			byClientURL = append(byClientURL, m)
		case len(m.ClientURLs) == 0 && hostIsUnique && s.onHost(asked, m.PeerURLs):
			byHost = append(byHost, m)
		}
	}

	// A URL or host that fits several members identifies none of them.
	switch {
	case len(byClientURL) == 1:
		if m := byClientURL[0]; hostIsUnique || s.onHost(asked, m.PeerURLs) {
			return m
		}
	case len(byClientURL) == 0 && len(byHost) == 1:
		return byHost[0]
	}
	return nil
}

// onHost reports whether any of the URLs is on the host of the address.
func (s *survey) onHost(a address.Address, urls []string) bool {
	return slices.ContainsFunc(urls, func(url string) bool {
		return s.hosts.SameHost(a, address.Of(url))
	})
}
