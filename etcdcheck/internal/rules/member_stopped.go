package rules

import (
	"fmt"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/facts"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

var memberStopped = Rule{
	Name:     "member-stopped",
	Doc:      "Each local member answers on its client port, even if no endpoint leads to it.",
	Upstream: "etcd server/embed/serve.go, serve: the client port is served once the member has joined",
	Check:    checkMemberStopped,
}

func checkMemberStopped(node *model.Node, out *Output) {
	for _, m := range node.Members {
		p := m.Probe
		if p == nil || m.Standby || p.Identified() {
			continue
		}
		if p.View.Health != membership.Down {
			if p.Role == facts.LocalClient {
				out.Skip("member "+m.MemberName(), "no certificate on this node gets through to it: "+p.Error)
			}
			continue
		}
		f := diag.Finding{
			Code:     diag.MemberUnreachable,
			Severity: diag.Error,
			Subject:  m.MemberName(),
			Cluster:  m.Cluster.Name,
			Summary:  fmt.Sprintf("the local member %s does not answer at %s", m.MemberName(), p.URL),
			Evidence: []diag.Source{m.Get("listen-client-urls").At(p.URL), {Text: p.Error}},
			Fix:      startMember(m),
		}
		if p.Failure == probe.Refused {
			f.Code = diag.EndpointRefused
		}
		if m.Cluster.HasQuorum() {
			f.Severity = diag.Warning
		}
		out.Add(rank.Finding{
			Finding:       f,
			SymptomOf:     []rank.Topic{rank.Cluster(m.Cluster)},
			LastResortFor: rank.Member(m),
		})
	}
}
