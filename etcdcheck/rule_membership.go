package etcdcheck

import (
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/probe"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

// collectViews sorts probes, pasted output and local members into their clusters.
func (j *judge) collectViews() {
	for _, c := range j.clusters {
		c.seen = membership.Cluster{Name: c.Name, Hosts: j.hosts}
		for _, p := range j.probes(func(p *probed) bool { return p.Cluster == c.Name && p.Failure != probe.Proxy }) {
			if view, ok := j.viewOf(p); ok {
				c.seen.Views = append(c.seen.Views, view)
			}
		}
		for _, i := range c.members {
			if m := j.members[i]; !m.standby && !m.Pending {
				c.seen.Local = append(c.seen.Local, m.local())
			}
		}
	}
	live := slices.ContainsFunc(j.facts.Probes, func(p probed) bool { return len(p.View.Members) > 0 })
	for _, t := range j.facts.Transcripts {
		if live && len(t.Views) > 0 {
			j.skip("members in "+t.File, "the live cluster outranks them")
			continue
		}
		// Lists go first, since they tell which ports belong together.
		for _, view := range slices.SortedStableFunc(slices.Values(t.Views), func(a, b membership.View) int { return min(len(b.Members), 1) - min(len(a.Members), 1) }) {
			c := j.clusterOf(view)
			c.seen.Views = append(c.seen.Views, view)
		}
	}
	for _, c := range j.clusters {
		c.listed = c.seen.Members()
	}
}

func (j *judge) viewOf(p *probed) (membership.View, bool) {
	view := p.View
	view.Endpoint = p.Role == roleEndpoint
	if p.Role != roleListener && p.Role != roleLocal || p.Index < 0 || p.Index >= len(j.members) {
		return view, true
	}
	// The cluster knows a listener by the URL that is advertised for it.
	m, flag := j.members[p.Index], "advertise-client-urls"
	if p.Role == roleListener {
		if _, isPeer := j.listener(m, "peer", address.Of(p.URL)); !isPeer {
			return view, false
		}
		flag = "initial-advertise-peer-urls"
	}
	if advertised := urls(m.Program, flag); len(advertised) > 0 && address.Of(p.URL).Everywhere() {
		view.URL = advertised[0]
	}
	return view, !m.standby
}

func viewPorts(view membership.View) []string {
	all := []string{view.URL}
	for _, m := range view.Members {
		all = slices.Concat(all, m.PeerURLs, m.ClientURLs)
	}
	return ports(all)
}

// clusterOf places pasted output by its ports, so that a main and an events cluster are not taken for a split.
func (j *judge) clusterOf(view membership.View) *cluster {
	for _, c := range j.clusters {
		known := ports(c.Endpoints)
		for _, i := range c.members {
			known = append(known, ports(listeners(j.members[i].Program, "client"), listeners(j.members[i].Program, "peer"))...)
		}
		for _, other := range c.seen.Views {
			known = append(known, viewPorts(other)...)
		}
		if overlap(viewPorts(view), known) {
			return c
		}
	}
	if main := j.clusters[0]; len(view.Members) == 0 || len(main.seen.Views) == 0 {
		return main
	}
	c := &cluster{}
	c.Name = "port " + strings.Join(slices.Compact(slices.Sorted(slices.Values(viewPorts(view)))), "/")
	c.seen.Name, j.clusters = c.Name, append(j.clusters, c)
	return c
}

func (m *member) local() membership.Local {
	l := membership.Local{
		PeerURLs: urls(m.Program, "initial-advertise-peer-urls"), Joining: m.Get("initial-cluster-state").Value == "existing",
		Data: m.Data, Sources: map[string]diag.Source{},
	}
	if name := m.Get("name"); name.Known() {
		l.Name = name.Value
	}
	if initial := m.Get("initial-cluster"); initial.Known() && !m.Enabled("force-new-cluster") && m.Get("proxy").Value != "on" {
		l.InitialCluster = initial.Value
	}
	// A root with only the node's configuration in it says nothing about a running member's data.
	if m.DataElsewhere && m.client != nil && m.client.View.ID != "" {
		l.Data = nil
	}
	for _, flag := range []string{"name", "data-dir", "initial-cluster", "initial-cluster-state", "initial-advertise-peer-urls"} {
		l.Sources[flag] = m.Get(flag).At("")
	}
	return l
}

// membership runs package membership on each cluster, and ties its findings to the addresses they explain.
func (j *judge) membership() {
	for _, c := range j.clusters {
		if len(c.seen.Views)+len(c.seen.Local) == 0 {
			continue
		}
		findings, skipped := membership.Validate(c.seen)
		j.skipped = append(j.skipped, skipped...)
		for _, f := range findings {
			j.place(c, f)
		}
	}
}

func (j *judge) place(c *cluster, f diag.Finding) {
	if !strings.HasPrefix(string(f.Code), "cluster-") {
		for _, i := range c.members {
			if m := j.members[i]; f.Subject == m.local().Name {
				j.stop(m, f)
				return
			}
		}
	}
	n := j.add(f)
	if f.Code == diag.ClusterNoQuorum {
		n.explains, n.about = []topic{c.topic()}, []topic{c.topic()}
	}
	if f.Code == diag.MemberIDMismatch {
		n.about = []topic{topic(diag.ClusterSplit)} // as pasted output with several leaders shows
	}
	for _, listed := range c.listed {
		if len(listed.PeerURLs) == 0 || listed.PeerURLs[0] != f.Subject {
			continue
		}
		for _, url := range listed.ClientURLs {
			n.explains = append(n.explains, urlTopic(url))
		}
		for _, endpoint := range c.Endpoints {
			if a := address.Of(endpoint); len(listed.ClientURLs) == 0 && j.hosts.SameHost(a, address.Of(f.Subject)) && !a.Everywhere() {
				n.explains = append(n.explains, urlTopic(endpoint))
			}
		}
		n.about = append(n.about, urlTopic(f.Subject))
		for _, i := range c.members {
			if m := j.members[i]; overlap(listed.PeerURLs, j.registeredPeerURLs(m)) {
				n.about, n.explains = append(n.about, m.topic()), append(n.explains, m.topic())
			}
		}
	}
}
