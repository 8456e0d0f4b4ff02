package rules

import (
	"fmt"
	"time"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

var memberLatency = Rule{
	Name:     "member-latency",
	Doc:      "By its own metrics, each member has a fast disk, near peers and a steady leader.",
	Upstream: "etcd contrib/mixin, whose alerts watch the same series",
	Check:    checkMemberLatency,
}

func checkMemberLatency(node *model.Node, out *Output) {
	for _, p := range node.MeasuredMembers() {
		if p.Metrics == nil {
			continue
		}
		signs := signsOfSlowness(*p.Metrics, node.Options.Thresholds)
		if len(signs) == 0 {
			continue
		}
		out.Add(standalone(diag.Finding{
			Code:     diag.ClusterSlow,
			Severity: diag.Warning,
			Subject:  p.URL,
			Cluster:  p.Cluster,
			Summary:  fmt.Sprintf("member %s is slow: %s", p.View.ID, words.List(signs)),
			Evidence: []diag.Source{{Text: "the metrics of " + p.URL + ", since the member started"}},
			Fix:      "Give etcd a fast disk and CPU time of its own, and keep its members close to each other.",
		}))
	}
}

func signsOfSlowness(metrics probe.Metrics, limits model.Thresholds) []string {
	var signs []string
	latencies := []struct {
		what        string
		took, limit time.Duration
	}{
		{"WAL fsyncs", metrics.Fsync, limits.Fsync},
		{"backend commits", metrics.Commit, limits.Commit},
		{"round trips to a peer", metrics.PeerRoundTrip, limits.PeerRoundTrip},
	}
	for _, l := range latencies {
		if l.took >= l.limit {
			signs = append(signs, fmt.Sprintf("over 1%% of its %s take more than %s", l.what, l.took))
		}
	}
	// A young member is held to the allowance of a whole hour.
	allowedChanges := float64(limits.LeaderChangesPerHour) * max(1, metrics.Uptime.Hours())
	if metrics.Uptime > 0 && float64(metrics.LeaderChanges) > allowedChanges {
		signs = append(signs, fmt.Sprintf("it has seen %d leader changes in %s",
			metrics.LeaderChanges, metrics.Uptime.Round(time.Minute)))
	}
	return signs
}
