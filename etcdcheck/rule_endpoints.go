package etcdcheck

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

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
		e.keep(f)
	}
}

func (e *endpoint) fromProbe() {
	p, host := e.probe, e.addr.HostPort()
	for _, reason := range p.Unchecked {
		check, why, _ := strings.Cut(reason, ": ")
		e.skip(check+" of "+e.url, "%s", why)
	}
	var listens []diag.Source
	start := fmt.Sprintf("Start etcd on %s, or correct the address%s.", e.addr.Host, words.In(e.setting.File))
	if e.local != nil {
		listens, start = []diag.Source{e.local.Get("listen-client-urls").At(e.listenURL)}, "Start etcd on this node, or read its log to see why it stops."
	}
	switch p.Failure {
	case probe.DNS:
		e.report(diag.EndpointDNS, fmt.Sprintf("the API server dials %s, and that name does not resolve", e.addr.Host),
			fmt.Sprintf("Correct the name%s, or add it to DNS or /etc/hosts.", words.In(e.setting.File)))
	case probe.Refused:
		e.symptom(diag.EndpointRefused, fmt.Sprintf("the API server dials %s, and nothing listens there", host), start, listens...)
	case probe.Unreachable:
		e.symptom(diag.EndpointUnreachable, fmt.Sprintf("the API server dials %s, and there is no route to it", host), "Bring up that host or the route to it, or correct the address.")
	case probe.NoConnect:
		e.symptom(diag.EndpointTimeout, fmt.Sprintf("the API server dials %s, and no connection came about in %s", host, e.facts.Waited), "Open the port in the firewalls on the way, or bring up that host.")
	case probe.Silent, probe.Lost:
		e.symptom(diag.EndpointTimeout, fmt.Sprintf("%s accepts the connection and does not complete a request: etcd is frozen, stopping, or started without quorum", host),
			"Read that member's log. If it waits for peers, start them; if it hangs, look at its disk and restart it.", listens...)
	case probe.NotEtcd, probe.Closed:
		e.symptom(diag.EndpointNotEtcd, fmt.Sprintf("what answers at %s is not etcd, or is a load balancer with no member behind it", host),
			fmt.Sprintf("Correct the address%s, or the load balancer's backends.", words.In(e.setting.File)))
	case probe.V2:
		e.report(diag.ClusterVersionUnsupported, fmt.Sprintf("%s is etcd %s, a v2-only server, and Kubernetes has needed the v3 API since 1.13", host, p.View.Version),
			"Back up the data dir, upgrade etcd one minor version at a time, and migrate the data to v3.")
	case probe.Learner:
		e.report(diag.EndpointLearner, fmt.Sprintf("the API server dials %s, a learner, which refuses its calls", host),
			fmt.Sprintf("Take it out of --%s, or promote it:\n%s", e.cluster.Flag, promoteCommand(e.cluster, p.View.ID)))
	case probe.NoLeader:
		e.noLeader()
	case probe.ReadDenied, probe.WriteDenied:
		e.denied()
	case probe.TLS:
		if len(e.own) == 0 && e.facts.API.CA.Fault == "" {
			e.report(diag.TLSProtocolMismatch, fmt.Sprintf("%s: the handshake with %s fails", words.LinkAPIServer, host), "Read etcd's log for the reason why it rejects the connection.")
		}
	case "":
		e.working()
	default:
	}
}

func promoteCommand(c *cluster, id membership.ID) string {
	if plan := c.seen.PlanPromote(id); plan.Safe() {
		return plan.Steps[0].Command()
	}
	return membership.Step{Action: membership.ActionPromote, ID: cmp.Or(id, "ID")}.Command()
}

// noLeader leaves the verdict open when an election may simply not have had time to finish.
func (e *endpoint) noLeader() {
	e.symptom(diag.EndpointTimeout, e.addr.HostPort()+" answers, but serves no request that needs a leader", "Open the peer port of that member in both directions, and read its log.")
	election := time.Second
	if e.local != nil {
		if d, err := time.ParseDuration(e.local.Get("election-timeout").Value + "ms"); err == nil {
			election = d
		}
	}
	tooFew := slices.ContainsFunc(e.notes, func(n *note) bool { return n.Code == diag.ClusterNoQuorum && strings.Contains(n.Summary, "missing: ") })
	if !tooFew && e.facts.Waited < 3*election {
		e.outcome = undecided
		e.skip("leader of "+e.url, "an election can take %s, and the check waited %s", 2*election, e.facts.Waited)
	}
}

func (e *endpoint) user() (user string, evidence diag.Source) {
	return commonName(e.facts.API.Cert), e.facts.API.Cert.Source
}

func (e *endpoint) denied() {
	user, at := e.user()
	what := "reading"
	if e.probe.Failure == probe.WriteDenied {
		what = "writing"
	}
	summary := fmt.Sprintf("etcd's auth denies the user %q, the CN of the API server's certificate, %s under %s", user, what, e.api.Get("etcd-prefix"))
	fix := "Give that user a role with readwrite on all keys, as root:\n" + grantCommands(user)
	if user == "" || strings.Contains(e.probe.Error, "name is empty") {
		summary = "etcd has auth on, and sees no user for the API server, which can be known only by the CN of its client certificate"
		fix = "Start etcd with client-cert-auth=true, give the API server a client certificate over https, and add a user named after its CN."
	}
	e.report(diag.ClusterAuthDenied, summary, fix, at)
}

func (e *endpoint) working() {
	p, t := e.probe, e.opts.Thresholds
	if p.CompactionDenied {
		user, at := e.user()
		e.report(diag.ClusterAuthDenied, fmt.Sprintf("etcd's auth denies the user %q the key compact_rev_key, so the API server never compacts and the database grows", user),
			"Give that user a role with readwrite on all keys, as root:\n"+grantCommands(user), at).Severity = diag.Warning
	}
	if p.Read <= t.Read && p.Connect <= t.Connect {
		return
	}
	limit, _ := time.ParseDuration(e.api.Get("etcd-readycheck-timeout").Value)
	n := e.report(diag.EndpointSlow,
		fmt.Sprintf("at %s a read takes %s and connecting %s; the API server's health check allows %s", e.addr.HostPort(), p.Read.Round(time.Millisecond), p.Connect.Round(time.Millisecond), limit),
		"Give etcd's host CPU time and a fast disk, and check the network path to it.")
	if limit > 0 && p.Read > limit {
		e.outcome = spoils
	} else {
		n.Severity, n.explains = diag.Warning, nil
	}
}

func (e *endpoint) status() Endpoint {
	s := Endpoint{URL: e.url, Cluster: e.cluster.Name, State: "not dialled"}
	if p := e.probe; p != nil {
		s.State, s.Member, s.Version, s.Read = cmp.Or(string(p.Failure), strings.Join(p.View.Alarms, " "), "ok"), p.View.ID, p.View.Version, p.Read
	}
	return s
}
