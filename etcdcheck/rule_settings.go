package etcdcheck

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/probe"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

// settings reports what each program would refuse or ignore.
func (j *judge) settings() {
	j.skipped = slices.Concat(j.skipped, j.Config.Skipped, j.facts.Skipped)
	for _, f := range j.Config.Findings {
		j.add(f)
		if f.Severity == diag.Error && (f.Code == diag.ConfigConflict || j.api != nil && j.api.Generated) {
			j.verdicts = append(j.verdicts, Unknown) // what was read may not be what runs
		}
	}
	if j.Offline {
		j.skip("connections", "the check is offline")
	}
	if j.api == nil {
		j.skip("API server", "no settings of one were found")
	} else {
		j.apiSettings()
	}
	for _, m := range j.members {
		if m.index >= len(j.Config.Etcd) {
			continue // a log's own messages tell what etcd made of its settings
		}
		for _, f := range m.Validate() {
			j.stop(m, f)
		}
		if _, mounted := m.HostPath(m.Get("data-dir").Value); !mounted && !m.Get("data-dir").Unknown {
			j.stop(m, diag.Finding{
				Code: diag.MemberDataLost, Severity: diag.Warning, Subject: m.name(), Evidence: []diag.Source{m.Get("data-dir").At(""), m.Source},
				Summary: fmt.Sprintf("the data dir %s is outside the container's mounts, so the data go with the container", m.Get("data-dir")),
				Fix:     "Save a snapshot, then mount a directory of the host there and restore the snapshot into it.",
			})
		}
	}
}

func (j *judge) apiSettings() {
	for i, f := range j.api.Validate() {
		n, verdict := j.add(f), Unusable
		switch {
		case f.Severity != diag.Error || slices.Contains(j.opts.Ignore, f.Code):
			continue
		case j.api.Generated && i < len(j.api.Findings) && f.Code == diag.ConfigInvalid:
			// kubeadm is stricter than the API server, whose own fate the probes tell.
			n.late, n.about = true, []topic{urlTopic(strings.TrimPrefix(firstText(f), "- "))}
			if !j.Offline {
				continue
			}
		case f.Code == diag.ConfigUnreadable, (f.Code == diag.ConfigIgnored || f.Code == diag.ConfigSyntax) && len(j.clusters[0].Endpoints) > 0:
			verdict = Unknown
		}
		j.verdicts = append(j.verdicts, verdict)
	}
	if j.api.Get("egress-selector-config-file").Value != "" {
		j.skip("egress selector", "its configuration is not read, and etcd is dialled directly")
	}
	if j.api.Pending {
		j.skip("local etcd", "kubeadm has yet to make it and its certificates")
	}
}

func firstText(f diag.Finding) string {
	if len(f.Evidence) == 0 {
		return ""
	}
	return f.Evidence[0].Text
}

var (
	aboutConnections = regexp.MustCompile(`(?i)urls|file|allowed`)
	aboutListening   = regexp.MustCompile(`(?i)listen|is not loaded`)
)

// blameIgnored makes an ignored address or certificate the cause, once a fault shows that it mattered.
func (j *judge) blameIgnored() {
	for _, n := range j.notes {
		mattered := n.Severity == diag.Warning && n.Cluster != "" && aboutConnections.MatchString(firstText(n.Finding))
		// A leftover or a misspelt variable counts only if etcd is left listening where it does by default.
		mattered = mattered || n.Severity == diag.Info && aboutListening.MatchString(n.Summary) &&
			slices.ContainsFunc(j.members, func(m *member) bool { return m.Get("listen-client-urls").Origin == configparse.OriginDefault })
		if n.Code != diag.ConfigIgnored || !mattered {
			continue
		}
		for _, other := range j.notes {
			if severityRank(other.Severity) > severityRank(n.Severity) && (other.Cluster == n.Cluster || n.Cluster == "") &&
				slices.Contains([]diag.Code{diag.ConfigInvalid, diag.EndpointNotServed, diag.EndpointSchemeMismatch, diag.EndpointRefused}, other.Code) {
				n.Severity = other.Severity
			}
		}
	}
}

// host compares each member's settings with the node: its addresses, ports and data dir.
func (j *judge) host() {
	for _, m := range j.members {
		if m.standby {
			listen := m.Get("listen-client-urls")
			j.add(diag.Finding{
				Code: diag.ConfigAddressNotLocal, Severity: diag.Info, Subject: m.name(), Evidence: []diag.Source{listen.At("")},
				Summary: fmt.Sprintf("this node is a standby: another host has the address in %s, and runs etcd there", listen),
				Fix:     "Run the check on the active node to see the member's data dir.",
			})
			continue
		}
		j.addresses(m)
		j.portHolder(m)
		dir := m.Get("data-dir")
		if m.DataError != "" {
			j.add(diag.Finding{
				Code: diag.ConfigUnreadable, Severity: diag.Error, Subject: dir.Value, Evidence: []diag.Source{dir.At("")},
				Summary: fmt.Sprintf("this check cannot read the data dir %s: %s", dir, m.DataError), Fix: "Run the check as root, or as a user who may read the directory.",
			})
		}
		if m.Unwritable != "" {
			j.stop(m, diag.Finding{
				Code: diag.MemberDataUnwritable, Severity: diag.Error, Subject: m.name(), Evidence: []diag.Source{dir.At(""), {File: m.Source.File, Text: m.Unwritable}},
				Summary: fmt.Sprintf("etcd cannot write its data dir %s: %s", dir, m.Unwritable), Fix: fmt.Sprintf("Make %s a directory that etcd's user owns, with all that is in it.", dir),
			})
		}
	}
}

func (j *judge) addresses(m *member) {
	for _, host := range m.Unbindable {
		f := diag.Finding{
			Code: diag.ConfigAddressNotLocal, Severity: diag.Error, Subject: host,
			Summary: fmt.Sprintf("etcd is to listen on %s, but this host has only %s", host, words.List(j.facts.Addresses)),
			Fix:     fmt.Sprintf("Give the host that address back, or put its present one in the listen and advertise URLs%s; a new peer URL also needs \"etcdctl member update\" and a certificate for it.", words.In(m.Get("listen-peer-urls").File)),
		}
		for _, flag := range listenFlags {
			for _, url := range urls(m.Program, flag) {
				if address.Of(url).Host == host {
					f.Evidence = append(f.Evidence, m.Get(flag).At(url))
				}
			}
		}
		j.stop(m, f)
	}
}

// portHolder reports something other than the member on one of its ports. etcd
// binds its peer port first and its metrics port last, and exits if it cannot have them all.
func (j *judge) portHolder(m *member) {
	if m.client == nil || m.Container != nil && m.Container.OwnNetwork {
		return
	}
	var held *probed
	var flag, holder string
	peerRefuses := false
	for _, p := range j.probes(func(p *probed) bool { return p.Role == roleListener && p.Index == m.index }) {
		_, isPeer := j.listener(m, "peer", address.Of(p.URL))
		peerRefuses = peerRefuses || isPeer && p.Failure == probe.Refused
		if m.client.Failure == probe.Refused && !p.Failure.Unconnected() && held == nil {
			held, flag, holder = p, "listen-metrics-urls", "another program"
			if isPeer {
				flag = "listen-peer-urls"
			}
		}
		if isPeer && j.isOwnPeerPort(m, p) {
			return
		}
	}
	view := m.client.View
	switch {
	case view.ID != "" && j.isOtherMember(m, view):
		held, flag, holder = m.client, "listen-client-urls", fmt.Sprintf("another etcd (member %s of cluster %s)", view.ID, view.ClusterID)
	case peerRefuses && slices.Contains([]probe.Failure{probe.NotEtcd, probe.Closed, probe.Silent}, m.client.Failure):
		held, flag, holder = m.client, "listen-client-urls", "another program"
	case held == nil:
		return
	}
	a := address.Of(held.URL)
	j.stop(m, diag.Finding{
		Code: diag.ConfigPortInUse, Severity: diag.Error, Subject: held.URL,
		Summary:  fmt.Sprintf("etcd is to listen on %s, which %s holds", a.HostPort(), holder),
		Evidence: []diag.Source{m.Get(flag).At(held.URL), {Text: held.URL + " accepts connections, and is not this member"}},
		Fix:      fmt.Sprintf("Stop the holder, or give etcd another port in --%s. To find it:\nss -ltnp 'sport = :%s'", flag, a.Port),
	})
}

// isOwnPeerPort reports whether what answers on the peer port may be the member itself.
func (j *judge) isOwnPeerPort(m *member, p *probed) bool {
	if p.View.ClusterID != "" {
		return slices.ContainsFunc(p.View.Members, func(listed membership.Member) bool {
			return listed.Name == m.name() || m.Get("name").Unknown || m.Data != nil && listed.ID == m.Data.ID || overlap(listed.PeerURLs, urls(m.Program, "initial-advertise-peer-urls")) && listed.Name == ""
		})
	}
	return p.Handshake != nil && len(p.Handshake.Chain) > 0 && (len(m.Peer.Cert.Certificates) == 0 || slices.Equal(p.Handshake.Chain[0], m.Peer.Cert.Certificates[0]))
}

// isOtherMember reports whether a view is of an etcd with another name, peer URL and data.
func (j *judge) isOtherMember(m *member, view membership.View) bool {
	i := slices.IndexFunc(view.Members, func(listed membership.Member) bool { return listed.ID == view.ID })
	return i >= 0 && m.Data != nil && m.Data.ID != view.ID && m.Get("name").Known() && view.Members[i].Name != m.name()
}
