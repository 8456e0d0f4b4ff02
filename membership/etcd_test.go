package membership_test

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/checktest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/etcdtest"
	"github.com/etcdpreflight/etcdpreflight/internal/task"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

var patient = etcdcheck.Options{Timeout: 30 * time.Second, Thresholds: etcdcheck.Thresholds{Read: time.Minute, Connect: time.Minute}}

func dial(t *testing.T, endpoints ...string) *clientv3.Client {
	t.Helper()
	client, err := clientv3.New(clientv3.Config{Endpoints: endpoints, Logger: zap.NewNop()})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, client.Close()) })
	return client
}

func observe(t *testing.T, c *etcdtest.Cluster) membership.Cluster {
	t.Helper()
	observation, err := etcdcheck.Gather(t.Context(), c.Config(), patient)
	require.NoError(t, err)
	return observation.Clusters()[0]
}

func number(t *testing.T, id membership.ID) uint64 {
	t.Helper()
	n, err := strconv.ParseUint(string(id), 16, 64)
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
		m := c.Members[slices.IndexFunc(c.Members, func(m *etcdtest.Member) bool { return m.Name == step.Node.Name })]
		if step.Action == membership.ActionStart {
			require.NoError(t, m.Join(step.InitialCluster))
			continue
		}
		client, id := dial(t, step.Endpoints...), uint64(0)
		if step.Action != membership.ActionAdd {
			id = number(t, m.ID)
		}
		require.EventuallyWithT(t, func(collect *assert.CollectT) {
			var err error
			switch step.Action {
			case membership.ActionAdd:
				_, err = client.MemberAddAsLearner(t.Context(), step.Node.PeerURLs)
			case membership.ActionPromote:
				_, err = client.MemberPromote(t.Context(), id)
			default:
				_, err = client.MemberRemove(t.Context(), id)
			}
			assert.NoError(collect, err)
		}, time.Minute, 100*time.Millisecond, step.Command())
	}
}

// together runs subtests at once whatever -parallel says, since they mostly wait for etcd's five-second rule.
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
	scenario := func(want int, plan func(*testing.T, *etcdtest.Cluster) membership.Plan) func(*testing.T) {
		return func(t *testing.T) {
			c := etcdtest.New(t, etcdtest.Options{Members: 3, Strict: true})
			for i := range 20 {
				_, err := dial(t, c.Members[0].ClientURL).Put(t.Context(), fmt.Sprint("/registry/", i), "value")
				require.NoError(t, err)
			}
			carryOut(t, c, plan(t, c))

			members := observe(t, c).Members()
			require.Len(t, members, want)
			var urls []string
			for _, m := range members {
				assert.False(t, m.Learner)
				got, err := dial(t, m.ClientURLs...).Get(t.Context(), "/registry/", clientv3.WithPrefix())
				require.NoError(t, err)
				assert.Len(t, got.Kvs, 20, m.Name)
				urls = append(urls, "--etcd-servers="+m.ClientURLs[0])
			}
			report := checktest.Finds(t, c.Members[len(c.Members)-1].Config(urls...), patient)
			assert.Equal(t, etcdcheck.Usable, report.Verdict)
		}
	}
	together(t, map[string]func(*testing.T){
		"three to five": scenario(5, func(t *testing.T, c *etcdtest.Cluster) membership.Plan {
			return observe(t, c).PlanAdd(spare(t, c), spare(t, c))
		}),
		"replace a dead member": scenario(3, func(t *testing.T, c *etcdtest.Cluster) membership.Plan {
			c.Members[2].Stop()
			return observe(t, c).PlanReplace(c.Members[2].ID, spare(t, c))
		}),
		"recover a wiped member": scenario(3, func(t *testing.T, c *etcdtest.Cluster) membership.Plan {
			require.NoError(t, c.Members[2].Wipe())
			return observe(t, c).PlanReplace(c.Members[2].ID, nodeOf(c.Members[2]))
		}),
	})
}

func TestSafeIsWhatEtcdAccepts(t *testing.T) {
	t.Parallel()
	tests := map[string]func(*testing.T){}
	for _, shape := range [][2]int{{1, 0}, {2, 0}, {2, 1}, {3, 0}, {3, 1}, {3, 2}, {4, 1}, {5, 1}, {5, 2}} {
		size, down := shape[0], shape[1]
		tests[fmt.Sprintf("%d members, %d down", size, down)] = func(t *testing.T) {
			c := etcdtest.New(t, etcdtest.Options{Members: size, Strict: true})
			for _, m := range c.Members[size-down:] {
				m.Stop()
			}
			time.Sleep(6 * time.Second) // etcd counts a peer as connected only after five
			client := dial(t, c.Members[0].ClientURL)
			// accepted retries, since an election refuses what the rules would allow.
			accepted := func(want bool, request func(context.Context) error) bool {
				for try := 0; ; try++ {
					ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
					err := request(ctx)
					if cancel(); err == nil || !want || try == 20 {
						return err == nil
					}
					time.Sleep(500 * time.Millisecond)
				}
			}

			node := spare(t, c)
			plan := observe(t, c).PlanAdd(node)
			var added *clientv3.MemberAddResponse
			require.Equal(t, plan.Safe(), accepted(plan.Safe(), func(ctx context.Context) (err error) {
				added, err = client.MemberAddAsLearner(ctx, node.PeerURLs)
				return err
			}), "add: %s", plan.Refusal)
			if plan.Safe() {
				id := membership.FormatID(added.Member.ID)
				require.False(t, observe(t, c).PlanPromote(id).Safe())
				require.False(t, accepted(false, func(ctx context.Context) error { _, err := client.MemberPromote(ctx, added.Member.ID); return err }))
				require.True(t, observe(t, c).PlanRemove(id).Safe())
				require.True(t, accepted(true, func(ctx context.Context) error { _, err := client.MemberRemove(ctx, added.Member.ID); return err }))
			}

			// A running member first; if that is refused, one that is down.
			for _, m := range []*etcdtest.Member{c.Members[size-down-1], c.Members[size-1]} {
				plan := observe(t, c).PlanRemove(m.ID)
				require.Equal(t, plan.Safe(), accepted(plan.Safe(), func(ctx context.Context) error {
					_, err := client.MemberRemove(ctx, number(t, m.ID))
					return err
				}), "remove %s: %s", m.Name, plan.Refusal)
				if plan.Safe() {
					break
				}
			}
		}
	}
	together(t, tests)
}
