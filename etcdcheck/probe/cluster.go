package probe

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/internal/task"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

// Cluster asks the endpoints for the member list, and then asks them and all
// listed members at once, as "etcdctl endpoint health --cluster" does. A member
// is reached in the same way as the endpoint that listed it.
//
// A member that is down is no error: give the cluster to [membership.Validate],
// or plan a change with it. The error says that no endpoint gave a member list,
// and wraps each one's [Failure]. If ctx is cancelled, it is the context's.
//
// A silent member takes the whole deadline, which is 5 s if ctx has none.
// So does a lost quorum, unless the targets have FailFast.
func Cluster(ctx context.Context, endpoints ...Target) (membership.Cluster, error) {
	if len(endpoints) == 0 {
		return membership.Cluster{}, errors.New("no endpoint to ask for the member list")
	}
	ctx, cancel := withDefaultTimeout(ctx)
	defer cancel()

	results := askForList(ctx, endpoints)
	targets := slices.Clone(endpoints)
	for i, result := range results {
		targets = appendMembers(targets, endpoints[i], result.View.Members)
	}
	err := whyNoList(results)
	if err == nil {
		results = task.Map(targets, func(target Target) Result { return Endpoint(ctx, target) })
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return membership.Cluster{}, ctx.Err()
	}

	cluster := membership.Cluster{Hosts: map[string][]string{}}
	for i, result := range results {
		result.View.Endpoint = i < len(endpoints)
		cluster.Views = append(cluster.Views, result.View)
		if asked := address.Of(result.URL); asked.Named() {
			cluster.Hosts[asked.Host] = append(cluster.Hosts[asked.Host], result.Addrs...)
		}
	}
	return cluster, err
}

// askForList ends at the first member list, so that a silent endpoint leaves time for the members.
func askForList(ctx context.Context, endpoints []Target) []Result {
	ctx, gotList := context.WithCancel(ctx)
	defer gotList()
	return task.Map(endpoints, func(target Target) Result {
		result := run(ctx, target, askOnlyForList)
		if len(result.View.Members) > 0 {
			gotList()
		}
		return result
	})
}

func askOnlyForList(ctx context.Context, r route, result *Result) {
	r.withClient(ctx, result, func(c *client) {
		list, err := c.memberList(ctx)
		result.recordHandshake(c.conn)
		if err != nil {
			result.failRequest(ctx, err, isEtcdsAnswer(err))
			return
		}
		result.recordList(list, nil)
	})
}

// whyNoList returns nil if one of the results has a member list.
func whyNoList(results []Result) error {
	var reasons []error
	for _, result := range results {
		if len(result.View.Members) > 0 {
			return nil
		}
		reason := result.Err()
		if reason == nil {
			reason = fmt.Errorf("%s: its list is empty, or has more than %d members", result.URL, maxMembers)
		}
		reasons = append(reasons, reason)
	}
	return fmt.Errorf("no endpoint gave a member list: %w", errors.Join(reasons...))
}

// appendMembers adds a target for each member that has none yet.
func appendMembers(targets []Target, listedBy Target, members []membership.Member) []Target {
	listedBy.MetricsURL = ""
	if listedBy.TLS != nil {
		listedBy.TLS = listedBy.TLS.Clone()
		listedBy.TLS.ServerName = ""
	}
	for _, m := range members {
		target := listedBy
		target.URL = address.OfMember(m.ClientURLs, m.PeerURLs)
		known := slices.ContainsFunc(targets, func(other Target) bool {
			return address.Of(other.URL) == address.Of(target.URL)
		})
		if target.URL != "" && !known {
			targets = append(targets, target)
		}
	}
	return targets
}
