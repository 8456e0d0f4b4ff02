package rules

import "github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"

var nodesClock = Rule{
	Name:     "nodes-clock",
	Doc:      "Each node's clock agrees with the first node's, if the caller says how far apart they were read.",
	Upstream: "etcd server/etcdserver/api/rafthttp/probing_status.go warns of a drift over one second",
	Check:    checkNodesClock,
}

func checkNodesClock(node *model.Node, out *Output) {
	first := node.All[0]
	if node == first {
		return
	}
	limits := node.Options.Thresholds
	offset := node.Time.Sub(first.Time)
	switch {
	case limits.GatherSpread > 0 && offset.Abs() > limits.GatherSpread+limits.ClockSkew:
		out.Add(standalone(clockSkew(node.Name, first.Name, offset)))
	case limits.GatherSpread == 0 && node.Offline:
		// Live, each node has compared its clock with every member's.
		out.Skip("clocks", "offline, they can be compared only if the time between the observations is stated")
	}
}
