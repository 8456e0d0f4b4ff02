package rules

import (
	"fmt"
	"time"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
)

var memberClock = Rule{
	Name:     "member-clock",
	Doc:      "Each member's clock agrees with this node's.",
	Upstream: "etcd server/etcdserver/api/rafthttp/probing_status.go warns of a drift over one second",
	Check:    checkMemberClock,
}

func checkMemberClock(node *model.Node, out *Output) {
	for _, p := range node.MeasuredMembers() {
		if p.Clock == nil {
			continue
		}
		if leastSkew := p.Clock.Offset.Abs() - p.Clock.Margin; leastSkew > node.Options.Thresholds.ClockSkew {
			f := clockSkew(p.URL, "this node", p.Clock.Offset)
			f.Cluster = p.Cluster
			out.Add(standalone(f))
		}
	}
}

func clockSkew(subject, reference string, offset time.Duration) diag.Finding {
	direction := "ahead of"
	if offset < 0 {
		direction = "behind"
	}
	summary := fmt.Sprintf("the clock of %s is about %s %s that of %s",
		subject, offset.Abs().Round(time.Second), direction, reference)
	return diag.Finding{
		Code:     diag.ClusterClockSkew,
		Severity: diag.Warning,
		Subject:  subject,
		Summary:  summary,
		Evidence: []diag.Source{{Text: summary}},
		Fix:      "Synchronise the clocks with NTP: certificates and leases go by them.",
	}
}
