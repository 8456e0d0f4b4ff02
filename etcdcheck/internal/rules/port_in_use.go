package rules

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/facts"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/topology"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

var portInUse = Rule{
	Name:     "port-in-use",
	Doc:      "Nothing but the member itself holds its ports.",
	Upstream: "etcd server/embed/etcd.go, StartEtcd, binds all its ports or exits",
	Check:    checkPortInUse,
}

// heldPort is a port of a member's that something else holds.
type heldPort struct {
	url, flag, holder string
}

func checkPortInUse(node *model.Node, out *Output) {
	for _, m := range node.Members {
		if m.Standby || m.Probe == nil || m.HasOwnNetwork() {
			continue
		}
		held, found := findHeldPort(m)
		if !found {
			continue
		}
		port := address.Of(held.url)
		out.Add(ofMember(m, diag.Finding{
			Code:     diag.ConfigPortInUse,
			Severity: diag.Error,
			Subject:  held.url,
			Summary:  fmt.Sprintf("etcd is to listen on %s, which %s holds", port.HostPort(), held.holder),
			Evidence: []diag.Source{
				m.Get(held.flag).At(held.url),
				{Text: held.url + " accepts connections, and is not this member"},
			},
			Fix: fmt.Sprintf("Stop the holder, or give etcd another port in --%s. To find it:\nss -ltnp 'sport = :%s'",
				held.flag, port.Port),
		}))
	}
}

// findHeldPort relies on a member having all its ports or none.
// If one refuses connections, whatever accepts them on another is not the member.
func findHeldPort(m *model.Member) (heldPort, bool) {
	const anotherProgram = "another program"
	listeners := m.Node.ProbesFor(facts.LocalListener, m.Index)
	peerPortRefuses := false
	for _, p := range listeners {
		if !m.IsPeerListener(p.URL) {
			continue
		}
		if mayBeOwnPeerPort(m, p) {
			return heldPort{}, false
		}
		peerPortRefuses = peerPortRefuses || p.Failure == probe.Refused
	}

	client := m.Probe
	clientPortAccepts := slices.Contains([]probe.Failure{probe.NotEtcd, probe.Closed, probe.Silent}, client.Failure)
	switch {
	case isAnotherMember(m, client.View):
		holder := fmt.Sprintf("another etcd (member %s of cluster %s)", client.View.ID, client.View.ClusterID)
		return heldPort{client.URL, "listen-client-urls", holder}, true
	case peerPortRefuses && clientPortAccepts:
		return heldPort{client.URL, "listen-client-urls", anotherProgram}, true
	case client.Failure != probe.Refused:
		return heldPort{}, false
	}

	for _, p := range listeners {
		switch {
		case p.Failure.Unconnected():
		case m.IsPeerListener(p.URL):
			return heldPort{p.URL, "listen-peer-urls", anotherProgram}, true
		default:
			return heldPort{p.URL, "listen-metrics-urls", anotherProgram}, true
		}
	}
	return heldPort{}, false
}

// mayBeOwnPeerPort goes by the member list that the peer port gave or, without one, by its certificate.
func mayBeOwnPeerPort(m *model.Member, p *facts.Probe) bool {
	if p.View.ClusterID != "" {
		return slices.ContainsFunc(p.View.Members, func(listed membership.Member) bool { return mayBe(m, listed) })
	}
	if p.Handshake == nil || len(p.Handshake.Chain) == 0 {
		return false
	}
	own := m.Peer.Cert.Certificates
	return len(own) == 0 || bytes.Equal(p.Handshake.Chain[0], own[0])
}

func mayBe(m *model.Member, listed membership.Member) bool {
	byName := m.Get("name").Unknown || listed.Name == m.MemberName()
	byData := m.Data != nil && listed.ID == m.Data.ID
	// A member that has not yet joined is listed without a name.
	byURL := listed.Name == "" && topology.Overlap(listed.PeerURLs, m.List("initial-advertise-peer-urls"))
	return byName || byData || byURL
}

// isAnotherMember reports whether a view is from an etcd with both another name and other data.
func isAnotherMember(m *model.Member, view membership.View) bool {
	if view.ID == "" || m.Data == nil || m.Data.ID == view.ID || !m.Get("name").Known() {
		return false
	}
	return slices.ContainsFunc(view.Members, func(listed membership.Member) bool {
		return listed.ID == view.ID && listed.Name != m.MemberName()
	})
}
