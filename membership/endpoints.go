package membership

// This file says where commands are sent, and in which version's terms.

import (
	"cmp"
	"slices"

	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/internal/release"
)

// settleVersion takes the version from the members that answer, and else from what the caller knows.
func (s *survey) settleVersion(c Cluster) {
	running := s.oldestVersion()
	s.oldest = cmp.Or(running, release.Parse(c.OldestEtcd))
	newest := cmp.Or(running, release.Parse(c.NewestEtcd))

	mayBeV2 := s.oldest < release.New(3, 0, 0)
	usedV2 := slices.ContainsFunc(s.views, func(view View) bool { return view.V2 })
	s.etcdctl = c.Etcdctl
	switch {
	case s.etcdctl.API != "":
	case newest.Before(3, 0, 0), mayBeV2 && usedV2:
		s.etcdctl.API = "2"
	case s.oldest < release.New(3, 4, 0):
		// Before 3.4, etcdctl speaks v2 by default. Later ones accept the variable.
		s.etcdctl.API = "3"
	}
}

// hasLearners reports whether the cluster is known to be new enough for learners.
func (s *survey) hasLearners() bool { return s.oldest >= release.New(3, 4, 0) && !s.etcdctl.v2() }

// endpoints returns where to send a request: to the voters that run or, if none is known to, to any that may.
func (s *survey) endpoints() []string {
	if running := s.endpointsAmong(s.members); len(running) > 0 {
		return running
	}
	return s.listedEndpoints()
}

// oneEndpoint is for a request that takes no more. It prefers a voter that has proven to be up to date.
func (s *survey) oneEndpoint() []string {
	healthy := slices.DeleteFunc(slices.Clone(s.members), func(m Member) bool { return !s.states[m.ID].healthy() })
	endpoints := slices.Concat(s.endpointsAmong(healthy), s.endpoints())
	return endpoints[:min(len(endpoints), 1)]
}

// endpointsAmong returns a client URL for each of the members that votes and takes part.
func (s *survey) endpointsAmong(members []Member) []string {
	var urls []string
	for _, m := range voters(members) {
		if s.takesPart(m) && len(m.ClientURLs) > 0 {
			urls = append(urls, s.clientURL(m))
		}
	}
	return urls
}

// listedEndpoints returns a client URL of every voter, running or not.
// Without a list, it has those that were asked or are set, unless they are a learner's.
func (s *survey) listedEndpoints() []string {
	var urls []string
	for _, m := range voters(s.members) {
		if len(m.ClientURLs) > 0 {
			urls = append(urls, s.clientURL(m))
		}
	}
	if len(s.members) > 0 {
		return urls
	}
	for _, view := range s.views {
		isClientPort := view.Endpoint || view.pasted() || view.ID != ""
		if isClientPort && view.URL != "" {
			urls = append(urls, view.URL)
		}
	}
	if len(urls) == 0 {
		urls = slices.Clone(s.configured)
	}
	return slices.DeleteFunc(slices.Compact(urls), func(url string) bool {
		return slices.ContainsFunc(s.views, func(view View) bool { return view.URL == url && view.Learner })
	})
}

// clientURL picks the member's client URL that is most likely to work from here.
func (s *survey) clientURL(m Member) string {
	for _, view := range s.states[m.ID].answers {
		if slices.Contains(m.ClientURLs, view.URL) {
			return view.URL
		}
	}
	for _, url := range m.ClientURLs {
		if !address.Of(url).SameOnEveryHost() {
			return url
		}
	}
	return m.ClientURLs[0]
}
