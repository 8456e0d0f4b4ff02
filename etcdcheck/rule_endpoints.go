package etcdcheck

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/probe"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/internal/release"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

// outcome is what one endpoint does to the API server.
type outcome int

const (
	undecided outcome = iota
	// works stores objects.
	works
	// fails gives no connection, so the balancer goes round it.
	fails
	// spoils takes its share of the requests, and fails them.
	spoils
)

// endpoint is one entry of the API server's list, while it is being judged.
type endpoint struct {
	*judge
	cluster *cluster
	url     string
	addr    address.Address
	setting configparse.Setting
	secure  bool
	// probe is nil when it was not dialled, and local when no local member listens there.
	probe     *probed
	local     *member
	listenURL string

	outcome outcome
	own     []*note
}

// endpoints judges each address that the API server dials, and from them its clusters.
func (j *judge) endpoints() {
	for _, c := range j.clusters {
		var list []*endpoint
		for _, url := range c.Endpoints {
			e := &endpoint{judge: j, cluster: c, url: url, setting: j.api.Get(c.Flag), secure: usesTLS(j.api, c)}
			e.diagnose()
			list = append(list, e)
		}
		if len(list) == 0 {
			j.withoutEndpoints(c)
			continue
		}
		verdict := j.clusterVerdict(c, list)
		j.verdicts = append(j.verdicts, verdict)
		for _, e := range list {
			// With others to carry the load, one failed endpoint only degrades.
			spared := verdict == Usable || j.Offline && verdict == Unknown
			for _, n := range e.own {
				if spared && n.Severity == diag.Error && (!j.Offline || n.Code == diag.EndpointNotServed) && (e.outcome != works || !strings.HasPrefix(string(n.Code), "tls-")) {
					n.Severity = diag.Warning
				}
			}
			j.statuses = append(j.statuses, e.status())
		}
	}
	j.blameIgnored()
}

// withoutEndpoints checks a member that the API server does not dial, as on a host with etcd alone.
func (j *judge) withoutEndpoints(c *cluster) {
	if j.api != nil && c.Name == mainCluster {
		j.verdicts = append(j.verdicts, Unknown)
	}
	for _, i := range c.members {
		if m := j.members[i]; m.client != nil && !m.standby {
			j.statuses = append(j.statuses, (&endpoint{judge: j, cluster: c, url: m.client.URL, probe: m.client}).status())
		}
	}
}

// stoppedMembers reports a local member that is down when nothing else has said so.
func (j *judge) stoppedMembers() {
	for _, m := range j.members {
		switch {
		case m.client == nil || m.standby || m.client.View.ID != "":
		case m.client.View.Health != membership.Down:
			if m.client.Role == roleLocal {
				j.skip("member "+m.name(), "no certificate on this node gets through to it: %s", m.client.Error)
			}
		case !j.explained(m.topic()) && !slices.ContainsFunc(j.notes, func(n *note) bool { return slices.Contains(n.about, m.topic()) }):
			f := diag.Finding{
				Code: diag.MemberUnreachable, Severity: diag.Error, Subject: m.name(), Cluster: m.cluster.Name,
				Summary:  fmt.Sprintf("the local member %s does not answer at %s", m.name(), m.client.URL),
				Evidence: []diag.Source{m.Get("listen-client-urls").At(m.client.URL), {Text: m.client.Error}},
				Fix:      "Start etcd on this node, or read its log to see why it stops.",
			}
			if m.client.Failure == probe.Refused {
				f.Code = diag.EndpointRefused
			}
			if slices.ContainsFunc(m.cluster.seen.Views, func(v membership.View) bool { return v.Health == membership.Healthy }) {
				f.Severity = diag.Warning
			}
			j.add(f).about = []topic{m.cluster.topic()}
		}
	}
}

func (j *judge) clusterVerdict(c *cluster, list []*endpoint) Verdict {
	count := map[outcome]int{}
	var learner *endpoint
	for _, e := range list {
		if e.probe != nil && e.probe.Failure == probe.Learner {
			learner = e
		} else {
			count[e.outcome]++
		}
	}
	blocked := slices.ContainsFunc(c.seen.Views, func(v membership.View) bool { return len(v.Alarms) > 0 && (v.Endpoint || v.Source.File != "") })
	for _, n := range j.notes {
		if n.Cluster == c.Name && n.Severity == diag.Error {
			blocked = blocked || n.Code == diag.ClusterSplit || n.Code == diag.ClusterNoSpace && count[works] > 0 || n.Code == diag.ClusterCorrupt && count[works] > 0
			blocked = blocked || n.Code == diag.ClusterNoQuorum && j.Offline
		}
	}
	switch {
	case blocked:
		return Unusable
	case count[undecided] > 0 && count[works] == 0:
		return Unknown
	case count[works] == 0:
		return Unusable
	case count[spoils] > 0:
		return Unknown
	// The client retries a learner's refusal only if it knows the server's code for it, which changed in 3.6.
	case learner != nil && release.Parse(learner.probe.View.Version).Before(3, 6, 0) != release.Parse(j.api.Version).Before(1, 34, 0):
		return Unusable
	}
	return Usable
}

func (e *endpoint) dialled() diag.Source { return e.setting.At(e.url) }

func (e *endpoint) report(code diag.Code, summary, fix string, evidence ...diag.Source) *note {
	evidence = append([]diag.Source{e.dialled()}, evidence...)
	if e.probe != nil && e.probe.Error != "" {
		evidence = append(evidence, diag.Source{Text: e.url + ": " + e.probe.Error})
	}
	if e.cluster.Name != mainCluster {
		summary = "for " + e.cluster.Name + ", " + summary
	}
	return e.keep(diag.Finding{Code: code, Severity: diag.Error, Subject: e.url, Summary: summary, Fix: fix, Evidence: evidence})
}

func (e *endpoint) keep(f diag.Finding) *note {
	f.Cluster = e.cluster.Name
	n := e.add(f)
	if e.own = append(e.own, n); f.Severity == diag.Error {
		n.explains = []topic{urlTopic(e.url)}
		if e.outcome == undecided && !slices.Contains(e.opts.Ignore, f.Code) {
			e.outcome = fails
		}
	}
	return n
}

// symptom reports what was seen when the cause may be known to another rule.
func (e *endpoint) symptom(code diag.Code, summary, fix string, evidence ...diag.Source) {
	n := e.report(code, summary, fix, evidence...)
	n.explains, n.about = nil, []topic{urlTopic(e.url), e.cluster.topic()}
	if e.local != nil {
		n.about = append(n.about, e.local.topic())
	}
}

func (e *endpoint) diagnose() {
	var err error
	if e.addr, err = address.Parse(e.url); err != nil {
		e.invalid(err)
		return
	}
	for _, p := range e.probes(func(p *probed) bool { return p.Role == roleEndpoint && p.Cluster == e.cluster.Name }) {
		if address.Of(p.URL).HostPort() == e.addr.HostPort() && (!e.api.Pending || !p.Failure.Unconnected()) {
			e.probe, e.outcome = p, outcomeOf(p.Failure)
		}
	}
	for _, m := range e.members {
		if url, ok := e.listener(m, "client", e.addr); ok && !m.standby {
			e.local, e.listenURL = m, url
		}
	}
	if e.probe == nil && !e.Offline && !e.api.Pending {
		e.skip(e.url, "it was not dialled, for want of the API server's certificates")
	}
	if e.proxied() || e.wrongPort() || e.schemeMismatch() || e.notServed() {
		return
	}
	e.certificates()
	if e.probe != nil {
		e.fromProbe()
	} else if e.local != nil && e.explained(e.local.topic()) && e.Offline {
		e.outcome = fails
	}
}

func outcomeOf(failure probe.Failure) outcome {
	switch failure {
	case "":
		return works
	case probe.Learner, probe.NoLeader, probe.ReadDenied, probe.WriteDenied:
		return spoils
	default:
		return fails
	}
}

func (e *endpoint) certificates() {
	if !e.secure {
		f := diag.Finding{
			Code: diag.TLSInsecure, Severity: diag.Warning, Subject: e.cluster.Name, Evidence: []diag.Source{e.dialled()}, Cluster: e.cluster.Name,
			Summary: words.LinkAPIServer + ": the cluster's secrets travel in plaintext",
			Fix:     "Serve etcd on https, and set --etcd-cafile, --etcd-certfile and --etcd-keyfile.",
		}
		if e.addr.Loopback() {
			f.Severity = diag.Info
		}
		e.add(f)
		return
	}
	link := e.link(words.LinkAPIServer, e.url, e.facts.API)
	link.Source = e.dialled()
	if e.local != nil && e.local.Server.Name != "" {
		link.Server = &e.local.Server
	} else if m := e.elsewhere(); m != nil && m.Server.Name != "" {
		link.Server = &m.Server
	}
	if e.probe != nil && e.probe.Handshake != nil && (e.probe.Failure == probe.TLS || len(e.probe.Handshake.Chain) > 0) {
		link.Handshake = e.probe.Handshake
	}
	if e.api.Partial && link.Handshake == nil || link.Server != nil && e.local != nil && e.local.Partial && link.Handshake == nil {
		return
	}
	for _, f := range link.Explain() {
		if f.Code == diag.TLSServerUntrusted {
			f.Edits = caEdit(link, e.api, "etcd-cafile")
		}
		// The API server's own files are the same for every endpoint.
		own := f.Subject == e.facts.API.Cert.Path || f.Subject == e.facts.API.CA.Path || f.Code == diag.TLSClientMissing
		if e.keep(f); own && e.Offline && e.outcome == fails {
			e.verdicts = append(e.verdicts, Unusable)
		}
	}
}

func (e *endpoint) status() Endpoint {
	s := Endpoint{URL: e.url, Cluster: e.cluster.Name, State: "not dialled"}
	if p := e.probe; p != nil {
		s.State, s.Member, s.Version, s.Read = cmp.Or(string(p.Failure), strings.Join(p.View.Alarms, " "), "ok"), p.View.ID, p.View.Version, p.Read
	}
	return s
}
