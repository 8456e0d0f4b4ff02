package rules

import (
	"fmt"
	"slices"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

var endpointConnection = Rule{
	Name:     "endpoint-connection",
	Doc:      "Each endpoint resolves, accepts a connection, and answers as etcd 3.",
	Upstream: "etcd client/v3/options.go: calls wait for a connection, so each of these shows only as a deadline",
	Check:    checkEndpointConnection,
}

func checkEndpointConnection(node *model.Node, out *Output) {
	for _, e := range node.Endpoints {
		switch e.Failure() {
		case probe.DNS:
			out.Add(nameDoesNotResolve(e))
		case probe.Refused:
			out.Add(nothingListens(e))
		case probe.Unreachable:
			out.Add(noRoute(e))
		case probe.ConnectTimeout:
			out.Add(noConnection(e))
		case probe.Silent, probe.Lost:
			out.Add(noAnswer(e))
		case probe.Closed:
			if isMembersAddress(e) {
				out.Add(noAnswer(e))
			} else {
				out.Add(notEtcd(e))
			}
		case probe.NotEtcd:
			out.Add(notEtcd(e))
		case probe.V2:
			out.Add(onlyV2(e))
		default:
			// The probe got further, and other rules judge it.
		}
	}
}

// isMembersAddress tells a member that hangs up, as it does while it stops, from a load balancer that does.
func isMembersAddress(e *model.Endpoint) bool { return e.Local != nil || isListedClientURL(e) }

func nameDoesNotResolve(e *model.Endpoint) rank.Finding {
	return ofEndpoint(e, diag.Finding{
		Code:     diag.EndpointDNS,
		Severity: diag.Error,
		Summary:  fmt.Sprintf("the API server dials %s, and that name does not resolve", e.Address.Host),
		Fix:      fmt.Sprintf("Correct the name%s, or add it to DNS or /etc/hosts.", words.In(e.Setting.File)),
	})
}

func nothingListens(e *model.Endpoint) rank.Finding {
	fix := fmt.Sprintf("Start etcd on %s, or correct the address%s.", e.Address.Host, words.In(e.Setting.File))
	if e.Local != nil {
		fix = startMember(e.Local)
	}
	return symptomAt(e, diag.Finding{
		Code:     diag.EndpointRefused,
		Severity: diag.Error,
		Summary:  fmt.Sprintf("the API server dials %s, and nothing listens there", e.Address.HostPort()),
		Evidence: localListener(e),
		Fix:      fix,
	})
}

func noRoute(e *model.Endpoint) rank.Finding {
	return symptomAt(e, diag.Finding{
		Code:     diag.EndpointUnreachable,
		Severity: diag.Error,
		Summary:  fmt.Sprintf("the API server dials %s, and there is no route to it", e.Address.HostPort()),
		Fix:      "Bring up that host or the route to it, or correct the address.",
	})
}

func noConnection(e *model.Endpoint) rank.Finding {
	return symptomAt(e, diag.Finding{
		Code:     diag.EndpointTimeout,
		Severity: diag.Error,
		Summary: fmt.Sprintf("the API server dials %s, and no connection came about in %s",
			e.Address.HostPort(), e.Node.Facts.Waited),
		Fix: "Open the port in the firewalls on the way, or bring up that host.",
	})
}

func noAnswer(e *model.Endpoint) rank.Finding {
	return symptomAt(e, diag.Finding{
		Code:     diag.EndpointTimeout,
		Severity: diag.Error,
		Summary: e.Address.HostPort() + " accepts the connection and does not complete a request: " +
			"etcd is frozen, stopping, or started without quorum",
		Evidence: localListener(e),
		Fix: "Read that member's log. If it waits for peers, start them; " +
			"if it hangs, look at its disk and restart it.",
	})
}

func notEtcd(e *model.Endpoint) rank.Finding {
	if m := stoppedBackend(e.Cluster); m != nil && e.Failure() == probe.Closed {
		found := symptomAt(e, diag.Finding{
			Code:     diag.EndpointRefused,
			Severity: diag.Error,
			Summary: e.Address.HostPort() + " hangs up as a load balancer does with no member behind it, " +
				"and the local member is not running",
			Evidence: []diag.Source{m.Get("listen-client-urls").At("")},
			Fix:      startMember(m),
		})
		found.SymptomOf = append(found.SymptomOf, rank.Member(m))
		return found
	}
	return symptomAt(e, diag.Finding{
		Code:     diag.EndpointNotEtcd,
		Severity: diag.Error,
		Summary: fmt.Sprintf("what answers at %s is not etcd, or is a load balancer with no member behind it",
			e.Address.HostPort()),
		Fix: fmt.Sprintf("Correct the address%s, or the load balancer's backends.", words.In(e.Setting.File)),
	})
}

// stoppedBackend returns a local member that is stopped, if no member of its cluster is seen to run.
func stoppedBackend(c *model.Cluster) *model.Member {
	if slices.ContainsFunc(c.Seen.Views, func(v membership.View) bool { return v.Health != membership.Down }) {
		return nil
	}
	for _, m := range c.Members {
		if m.Probe != nil && m.Probe.Failure == probe.Refused {
			return m
		}
	}
	return nil
}

func onlyV2(e *model.Endpoint) rank.Finding {
	return ofEndpoint(e, diag.Finding{
		Code:     diag.ClusterVersionUnsupported,
		Severity: diag.Error,
		Summary: fmt.Sprintf("%s is etcd %s, a v2-only server, and Kubernetes has needed the v3 API since 1.13",
			e.Address.HostPort(), e.Probe.View.Version),
		Fix: "Back up the data dir, upgrade etcd one minor version at a time, and migrate the data to v3.",
	})
}

// localListener returns the line that makes a local member listen at the endpoint, if one does.
func localListener(e *model.Endpoint) []diag.Source {
	if e.Local == nil {
		return nil
	}
	return []diag.Source{e.Local.Get("listen-client-urls").At(e.ListenURL)}
}
