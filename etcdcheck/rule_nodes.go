package etcdcheck

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/internal/redact"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

// nameNodes gives each node a name of its own.
func nameNodes(judges []*judge) {
	for i, j := range judges {
		j.name = cmp.Or(j.Node, "node")
		if slices.ContainsFunc(judges, func(other *judge) bool { return other != j && other.Node == j.Node }) {
			j.name = fmt.Sprintf("%s#%d", j.name, i+1)
		}
	}
}

// pair is two members of one cluster, on different nodes. Findings go to the second node.
type pair struct {
	a, b   *judge
	ma, mb *member
}

// compareNodes finds what no single node shows.
func compareNodes(judges []*judge) {
	for i, b := range judges {
		reported := map[string]bool{}
		for k, a := range judges {
			if k == i {
				continue
			}
			b.reaches(a)
			if k == 0 {
				b.compareClock(a)
			}
			for _, ma := range a.members {
				for _, mb := range b.members {
					if p := (pair{a, b, ma, mb}); sameCluster(ma, mb) {
						p.trust()
						if k < i {
							p.compare(reported)
						}
					}
				}
			}
		}
	}
}

func sameCluster(a, b *member) bool {
	// An active/standby pair has one address, and kubeadm joins its members itself.
	shared := len(peersOf(a.Program))+len(peersOf(b.Program)) == 0 &&
		slices.ContainsFunc(urls(a.Program, "listen-client-urls"), func(url string) bool {
			return !address.Of(url).Everywhere() && slices.Contains(urls(b.Program, "listen-client-urls"), url)
		})
	return !a.standby && !b.standby && !a.Pending && !b.Pending && !shared &&
		(a.cluster.Name == b.cluster.Name || overlap(peersOf(a.Program), urls(b.Program, "initial-advertise-peer-urls")))
}

func on(j *judge, at diag.Source) diag.Source {
	at.Node = j.name
	return at
}

func (p pair) conflict(flag, summary, fix string) {
	evidence := []diag.Source{on(p.a, p.ma.Get(flag).At("")), on(p.b, p.mb.Get(flag).At(""))}
	p.b.stop(p.mb, diag.Finding{Code: diag.ConfigConflict, Severity: diag.Error, Subject: "--" + flag, Summary: summary, Fix: fix, Evidence: evidence})
}

// founding reports whether the member's next start takes part in making a new cluster.
func (m *member) founding() bool {
	return m.Get("initial-cluster-state").Value == "new" && (m.Data == nil && !m.healthy() || m.Data != nil && m.Data.ID == "")
}

// compare reports each kind of difference once for a node.
func (p pair) compare(reported map[string]bool) {
	differ := func(flag string, normal func(configparse.Setting) string) bool {
		x, y := p.ma.Get(flag), p.mb.Get(flag)
		key := fmt.Sprint(flag, p.mb.index)
		found := x.Known() && y.Known() && normal(x) != normal(y) && !reported[key]
		reported[key] = reported[key] || found
		return found
	}
	if name := p.ma.Get("name"); name.Known() && name.Value == p.mb.name() {
		p.conflict("name", fmt.Sprintf("%s and %s both call their member %q", p.a.name, p.b.name, name.Value), "Give each member a name of its own, the one that it has in initial-cluster.")
	}
	a, b := p.ma.Data, p.mb.Data
	formed := a != nil && b != nil && a.ClusterID != "" && b.ClusterID != ""
	apart := formed && a.ClusterID != b.ClusterID
	if p.ma.founding() && p.mb.founding() || apart {
		if differ("initial-cluster", func(s configparse.Setting) string {
			return strings.Join(slices.Sorted(slices.Values(address.List(s.Value))), ",")
		}) && !apart {
			p.conflict("initial-cluster", fmt.Sprintf("%s and %s have different values of initial-cluster, so they would found different clusters", p.a.name, p.b.name),
				"Give all founding members the same initial-cluster, or let the later ones join with initial-cluster-state=existing.")
		}
		if differ("initial-cluster-token", func(s configparse.Setting) string { return redact.Digest(s.Value) }) {
			p.conflict("initial-cluster-token", fmt.Sprintf("%s and %s have different values of initial-cluster-token, which gives them different cluster IDs", p.a.name, p.b.name),
				"Give all members the same initial-cluster-token before their first start.")
		}
	}
	if key := fmt.Sprint("split", p.mb.index); apart && !reported[key] {
		reported[key] = true
		p.b.add(diag.Finding{
			Code: diag.ClusterSplit, Severity: diag.Error, Subject: p.mb.cluster.Name, Cluster: p.mb.cluster.Name,
			Summary:  fmt.Sprintf("the data of %s belong to cluster %s, and those of %s to cluster %s", p.a.name, a.ClusterID, p.b.name, b.ClusterID),
			Evidence: []diag.Source{on(p.a, diag.Source{File: a.Path, Text: "cluster " + string(a.ClusterID)}), on(p.b, diag.Source{File: b.Path, Text: "cluster " + string(b.ClusterID)})},
			Fix:      "Back up both and choose the cluster to keep. Move the other's data dir aside, which drops its data, and add that node as a new member.",
		})
	}
}

// trust has b's member dial a's, from their files.
func (p pair) trust() {
	client, server := p.mb.peerClient(), p.ma.Peer
	client.Name, server.Name = p.b.name, p.a.name
	server.CA.Source, server.Cert.Source = on(p.a, server.CA.Source), on(p.a, server.Cert.Source)
	for _, url := range p.a.registeredPeerURLs(p.ma) {
		if !address.Of(url).Secure() {
			continue
		}
		link := p.b.link(words.LinkPeer, url, client)
		link.Server = &server
		for _, f := range link.Explain() {
			if f.Code == diag.TLSServerUntrusted || f.Code == diag.TLSClientNameDenied {
				f.Summary += fmt.Sprintf(" (%s dialling %s)", p.b.name, p.a.name)
				p.b.stop(p.mb, f)
			}
		}
	}
}

// reaches reports an address that this node cannot connect to while the other can.
func (j *judge) reaches(other *judge) {
	for _, failed := range j.probes(func(p *probed) bool {
		return p.Failure.Unconnected() && p.Role != roleCloud && !address.Of(p.URL).Socket()
	}) {
		ownLoopback := address.Of(failed.URL).Everywhere() && !slices.ContainsFunc(j.clusters, func(c *cluster) bool {
			return slices.ContainsFunc(c.listed, func(m membership.Member) bool {
				return slices.Contains(m.ClientURLs, failed.URL) && reachableURL(m) == failed.URL
			})
		})
		if ownLoopback || len(other.probes(func(p *probed) bool { return p.URL == failed.URL && p.View.ClusterID != "" })) == 0 {
			continue
		}
		n := j.add(diag.Finding{
			Code: diag.MemberUnreachable, Severity: diag.Warning, Subject: failed.URL, Cluster: failed.Cluster,
			Summary:  fmt.Sprintf("%s cannot reach %s, though it runs and others can: the path is open one way only", j.name, failed.URL),
			Evidence: []diag.Source{on(j, diag.Source{Text: failed.Error}), on(other, diag.Source{Text: failed.URL + " answers"})},
			Fix:      fmt.Sprintf("Open the firewall or mend the route from %s to %s.", j.name, address.Of(failed.URL).HostPort()),
		})
		n.explains = []topic{urlTopic(failed.URL)}
		for _, c := range j.clusters {
			for _, m := range c.listed {
				if slices.Contains(m.ClientURLs, failed.URL) && len(m.PeerURLs) > 0 {
					n.explains = append(n.explains, urlTopic(m.PeerURLs[0]))
				}
			}
		}
		// It goes before the single node's finding of the same code, which it explains.
		if last := len(j.notes) - 1; last >= 0 && j.notes[last] == n {
			j.notes = slices.Insert(j.notes[:last], 0, n)
		}
	}
}

// compareClock needs the caller's word on how far apart the observations were taken.
// Live, each node has already compared its clock with every member's.
func (j *judge) compareClock(reference *judge) {
	t, offset := j.opts.Thresholds, j.Time.Sub(reference.Time)
	switch {
	case t.GatherSpread > 0 && offset.Abs() > t.GatherSpread+t.ClockSkew:
		j.add(clockSkew(j.name, reference.name, offset))
	case t.GatherSpread == 0 && j.Offline:
		j.skip("clocks", "offline, they can be compared only if the time between the observations is stated")
	}
}
