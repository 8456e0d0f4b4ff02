package membership_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/etcdtest"
	"github.com/etcdpreflight/etcdpreflight/internal/task"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

var patient = etcdcheck.Options{
	Timeout:    30 * time.Second,
	Thresholds: etcdcheck.Thresholds{Read: time.Minute, Connect: time.Minute},
}

func dial(t *testing.T, endpoints ...string) *clientv3.Client {
	t.Helper()
	client, err := clientv3.New(clientv3.Config{Endpoints: endpoints, Logger: zap.NewNop()})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, client.Close()) })
	return client
}

func observe(t *testing.T, c *etcdtest.Cluster) membership.Cluster {
	t.Helper()
	// A starved host has elections at any time, and a plan made during one is rightly refused.
	var cluster membership.Cluster
	require.Eventually(t, func() bool {
		observation, err := etcdcheck.Gather(t.Context(), c.Config(), patient)
		if err != nil {
			return false
		}
		cluster = observation.Clusters()[0]
		return isSettled(cluster)
	}, 2*time.Minute, 10*time.Millisecond)
	return cluster
}

// isSettled reports whether every endpoint that runs has a leader, if enough of them run to elect one.
func isSettled(c membership.Cluster) bool {
	var endpoints, running, healthy int
	for _, view := range c.Views {
		if !view.Endpoint {
			continue
		}
		endpoints++
		if !strings.Contains(view.Error, syscall.ECONNREFUSED.Error()) {
			running++
		}
		if view.Health == membership.Healthy {
			healthy++
		}
	}
	return healthy == running || 2*running <= endpoints
}

// doneEarlier reports whether a request fails because an earlier try, which seemed to time out, went through.
func doneEarlier(err error) bool {
	return errors.Is(err, rpctypes.ErrPeerURLExist) ||
		errors.Is(err, rpctypes.ErrMemberNotFound) ||
		errors.Is(err, rpctypes.ErrMemberNotLearner)
}

func number(t *testing.T, id membership.ID) uint64 {
	t.Helper()
	n, err := id.Uint64()
	require.NoError(t, err)
	return n
}

func nodeOf(m *etcdtest.Member) membership.Node {
	return membership.Node{Name: m.Name, PeerURLs: []string{m.PeerURL}}
}

func spare(t *testing.T, c *etcdtest.Cluster) membership.Node {
	t.Helper()
	m, err := c.NewMember()
	require.NoError(t, err)
	return nodeOf(m)
}

func carryOut(t *testing.T, c *etcdtest.Cluster, plan membership.Plan) {
	t.Helper()
	require.True(t, plan.Safe(), plan.Refusal)
	for _, step := range plan.Steps {
		i := slices.IndexFunc(c.Members, func(m *etcdtest.Member) bool {
			return m.Name == step.Node.Name
		})
		m := c.Members[i]
		if step.Action == membership.ActionStart {
			require.NoError(t, m.Join(step.InitialCluster))
			continue
		}
		client := dial(t, step.Endpoints...)
		var id uint64
		if step.Action != membership.ActionAdd {
			id = number(t, m.ID)
		}
		require.EventuallyWithT(t, func(collect *assert.CollectT) {
			// etcd waits for ever on a change whose proposal was lost in an election.
			ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
			defer cancel()
			var err error
			switch step.Action {
			case membership.ActionAdd:
				_, err = client.MemberAddAsLearner(ctx, step.Node.PeerURLs)
			case membership.ActionPromote:
				_, err = client.MemberPromote(ctx, id)
			default:
				_, err = client.MemberRemove(ctx, id)
			}
			assert.True(collect, err == nil || doneEarlier(err), err)
		}, time.Minute, 100*time.Millisecond, step.Command())
	}
}

// together runs subtests at once whatever -parallel says,
// since they mostly wait for etcd's five-second rule.
func together(t *testing.T, tests map[string]func(*testing.T)) {
	t.Helper()
	var all task.Group
	for name, test := range tests {
		all.Go(func() { t.Run(name, test) })
	}
	all.Wait()
}

func TestPlansWorkOnRealEtcd(t *testing.T) {
	t.Parallel()
	type change func(*testing.T, *etcdtest.Cluster) membership.Plan
	scenario := func(want int, plan change) func(*testing.T) {
		return func(t *testing.T) {
			c := etcdtest.New(t, etcdtest.Options{Members: 3, Strict: true})
			writer := dial(t, c.Members[0].ClientURL)
			for i := range 20 {
				key := fmt.Sprint("/registry/", i)
				require.True(t, accepted(t, true, func(ctx context.Context) error {
					_, err := writer.Put(ctx, key, "value")
					return err
				}))
			}
			carryOut(t, c, plan(t, c))

			members := observe(t, c).Members()
			require.Len(t, members, want)
			var urls []string
			for _, m := range members {
				assert.False(t, m.Learner)
				client := dial(t, m.ClientURLs...)
				require.EventuallyWithT(t, func(collect *assert.CollectT) {
					got, err := client.Get(t.Context(), "/registry/", clientv3.WithPrefix())
					require.NoError(collect, err)
					assert.Len(collect, got.Kvs, 20, m.Name)
				}, time.Minute, 100*time.Millisecond)
				urls = append(urls, "--etcd-servers="+m.ClientURLs[0])
			}
			cfg := c.Members[len(c.Members)-1].Config(urls...)
			require.EventuallyWithT(t, func(collect *assert.CollectT) {
				report, err := etcdcheck.Run(t.Context(), cfg, patient)
				require.NoError(collect, err)
				assert.Equal(collect, etcdcheck.Usable, report.Verdict)
				for _, f := range report.Findings {
					assert.True(collect, f.Severity == diag.Info || f.Code == diag.ClusterSlow, f)
				}
			}, time.Minute, 100*time.Millisecond)
		}
	}
	grow := func(t *testing.T, c *etcdtest.Cluster) membership.Plan {
		return observe(t, c).PlanAdd(spare(t, c), spare(t, c))
	}
	replaceDead := func(t *testing.T, c *etcdtest.Cluster) membership.Plan {
		c.Members[2].Stop()
		return observe(t, c).PlanReplace(c.Members[2].ID, spare(t, c))
	}
	recoverWiped := func(t *testing.T, c *etcdtest.Cluster) membership.Plan {
		require.NoError(t, c.Members[2].Wipe())
		return observe(t, c).PlanReplace(c.Members[2].ID, nodeOf(c.Members[2]))
	}
	together(t, map[string]func(*testing.T){
		"three to five":          scenario(5, grow),
		"replace a dead member":  scenario(3, replaceDead),
		"recover a wiped member": scenario(3, recoverWiped),
	})
}

// accepted reports whether etcd carries a request out. One that is expected to
// pass is tried again, since an election refuses what the rules would allow.
func accepted(t *testing.T, expected bool, request func(context.Context) error) bool {
	t.Helper()
	for try := 0; ; try++ {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		err := request(ctx)
		cancel()
		done := err == nil || (try > 0 && doneEarlier(err))
		if done || !expected || try == 60 {
			return done
		}
		time.Sleep(500 * time.Millisecond)
	}
}

func TestSafeIsWhatEtcdAccepts(t *testing.T) {
	t.Parallel()
	shapes := []struct{ size, down int }{
		{size: 1, down: 0},
		{size: 2, down: 0},
		{size: 2, down: 1},
		{size: 3, down: 0},
		{size: 3, down: 1},
		{size: 3, down: 2},
		{size: 4, down: 1},
		{size: 5, down: 1},
		{size: 5, down: 2},
	}
	tests := map[string]func(*testing.T){}
	for _, shape := range shapes {
		size, down := shape.size, shape.down
		tests[fmt.Sprintf("%d members, %d down", size, down)] = func(t *testing.T) {
			c := etcdtest.New(t, etcdtest.Options{Members: size, Strict: true})
			for _, m := range c.Members[size-down:] {
				m.Stop()
			}
			time.Sleep(6 * time.Second) // etcd counts a peer as connected only after five
			client := dial(t, c.Members[0].ClientURL)

			compareAdd(t, c, client)
			// A running member first; if that is refused, one that is down.
			if removed := compareRemove(t, c, client, c.Members[size-down-1]); !removed {
				compareRemove(t, c, client, c.Members[size-1])
			}
		}
	}
	together(t, tests)
}

// compareAdd has etcd and a plan judge a new learner, and leaves the cluster as it was.
func compareAdd(t *testing.T, c *etcdtest.Cluster, client *clientv3.Client) {
	t.Helper()
	node := spare(t, c)
	add := func(ctx context.Context) error {
		_, err := client.MemberAddAsLearner(ctx, node.PeerURLs)
		return err
	}
	plan := observe(t, c).PlanAdd(node)
	require.Equal(t, plan.Safe(), accepted(t, plan.Safe(), add), "add: %s", plan.Refusal)
	if !plan.Safe() {
		return
	}

	members := observe(t, c).Members()
	i := slices.IndexFunc(members, func(m membership.Member) bool { return m.Learner })
	require.GreaterOrEqual(t, i, 0, "the learner is listed")
	id := members[i].ID
	require.False(t, observe(t, c).PlanPromote(id).Safe())
	require.False(t, accepted(t, false, func(ctx context.Context) error {
		_, err := client.MemberPromote(ctx, number(t, id))
		return err
	}))
	require.True(t, observe(t, c).PlanRemove(id).Safe())
	require.True(t, accepted(t, true, func(ctx context.Context) error {
		_, err := client.MemberRemove(ctx, number(t, id))
		return err
	}))
}

// compareRemove has etcd and a plan judge a removal, and reports whether it took place.
func compareRemove(
	t *testing.T, c *etcdtest.Cluster, client *clientv3.Client, m *etcdtest.Member,
) bool {
	t.Helper()
	plan := observe(t, c).PlanRemove(m.ID)
	removed := accepted(t, plan.Safe(), func(ctx context.Context) error {
		_, err := client.MemberRemove(ctx, number(t, m.ID))
		return err
	})
	require.Equal(t, plan.Safe(), removed, "remove %s: %s", m.Name, plan.Refusal)
	return removed
}
