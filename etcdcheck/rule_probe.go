package etcdcheck

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/probe"
	"github.com/etcdpreflight/etcdpreflight/internal/redact"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

// This file judges an endpoint by where its probe stopped.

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
		if i := slices.IndexFunc(e.members, e.isOnlyBackend); i >= 0 && p.Failure == probe.Closed {
			e.local = e.members[i]
			e.symptom(diag.EndpointRefused, fmt.Sprintf("%s hangs up as a load balancer does with no member behind it, and the local member is not running", host),
				"Start etcd on this node, or read its log to see why it stops.", e.local.Get("listen-client-urls").At(""))
			return
		}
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

// isOnlyBackend reports whether m is stopped, and no other member of the cluster is seen to run.
func (e *endpoint) isOnlyBackend(m *member) bool {
	return m.cluster == e.cluster && m.client != nil && m.client.Failure == probe.Refused &&
		!slices.ContainsFunc(e.cluster.seen.Views, func(v membership.View) bool { return v.Health != membership.Down })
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
	voters, answering := 0, 0
	for _, m := range e.cluster.listed {
		if !m.Learner {
			voters++
			if e.answers(m) {
				answering++
			}
		}
	}
	if (voters == 0 || answering > voters/2) && e.facts.Waited < 3*election {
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

func grantCommands(user string) string {
	return strings.Join([]string{
		redact.Command("etcdctl", "user", "add", "--no-password", "--", user),
		redact.Command("etcdctl", "user", "grant-role", "--", user, "root"),
	}, "\n")
}
