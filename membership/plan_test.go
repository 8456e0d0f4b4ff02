package membership_test

import (
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"mvdan.cc/sh/v3/shell"
	"pgregory.net/rapid"

	"github.com/etcdpreflight/etcdpreflight/membership"
)

func TestMain(m *testing.M) {
	// A fixed seed by default; -rapid.seed on the command line still wins.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		log.Fatal(err)
	}
	os.Exit(m.Run())
}

func node(i int) membership.Node {
	return membership.Node{Name: fmt.Sprint("m", i), PeerURLs: []string{peer(i)}}
}

func TestPlans(t *testing.T) {
	version := func(m *model, v string) {
		for i := range m.views {
			m.views[i].Version = v
		}
	}
	tests := []struct {
		name                    string
		size                    int
		plan                    func(*model) membership.Plan
		steps, warning, refusal string
	}{
		{
			name:  "three to five",
			size:  3,
			plan:  func(m *model) membership.Plan { return m.cluster().PlanAdd(node(3), node(4)) },
			steps: "add m3, start m3, promote m3, add m4, start m4, promote m4",
		},
		{
			name:    "a second voter",
			size:    1,
			plan:    func(m *model) membership.Plan { return m.cluster().PlanAdd(node(1)) },
			steps:   "add m1, start m1, promote m1",
			warning: "second voter",
		},
		{
			name: "without learners",
			size: 1,
			plan: func(m *model) membership.Plan {
				version(m, "3.3.27")
				return m.cluster().PlanAdd(node(1))
			},
			steps:   "add m1, start m1",
			warning: "no quorum from the add",
		},
		{
			name: "replace a dead member",
			size: 3,
			plan: func(m *model) membership.Plan {
				m.down(2)
				return m.cluster().PlanReplace(member(2).ID, node(2))
			},
			steps: "remove m2, add m2, start m2, promote m2",
		},
		{
			name: "add with one of five down",
			size: 5,
			plan: func(m *model) membership.Plan {
				m.down(4)
				return m.cluster().PlanAdd(node(5))
			},
			steps:   "add m5, start m5, promote m5",
			warning: "6 voters",
		},
		{
			name: "the same on an older etcd",
			size: 5,
			plan: func(m *model) membership.Plan {
				version(m, "3.6.10")
				m.down(4)
				return m.cluster().PlanAdd(node(5))
			},
			refusal: "all voters",
		},
		{
			name: "add with one of three down",
			size: 3,
			plan: func(m *model) membership.Plan {
				m.down(2)
				return m.cluster().PlanAdd(node(3))
			},
			refusal: "quorum of 3",
		},
		{
			name:    "add a known URL",
			size:    3,
			plan:    func(m *model) membership.Plan { return m.cluster().PlanAdd(node(2)) },
			refusal: "already has that peer URL",
		},
		{
			name: "add a bad URL",
			size: 3,
			plan: func(m *model) membership.Plan {
				return m.cluster().PlanAdd(membership.Node{Name: "x", PeerURLs: []string{"x:2380"}})
			},
			refusal: "no peer URL",
		},
		{
			name: "a second learner",
			size: 3,
			plan: func(m *model) membership.Plan {
				m.members[2].Learner = true
				return m.cluster().PlanAdd(node(3))
			},
			refusal: "slot",
		},
		{
			name: "promote",
			size: 3,
			plan: func(m *model) membership.Plan {
				m.members[2].Learner = true
				return m.cluster().PlanPromote(member(2).ID)
			},
			steps: "promote m2",
		},
		{
			name: "promote one that is behind",
			size: 3,
			plan: func(m *model) membership.Plan {
				m.members[2].Learner = true
				m.views[2].RaftIndex = 10
				return m.cluster().PlanPromote(member(2).ID)
			},
			refusal: "90%",
		},
		{
			name: "promote a voter",
			size: 3,
			plan: func(m *model) membership.Plan {
				return m.cluster().PlanPromote(member(2).ID)
			},
			refusal: "already a voter",
		},
		{
			name:    "remove the last",
			size:    1,
			plan:    func(m *model) membership.Plan { return m.cluster().PlanRemove(member(0).ID) },
			refusal: "last voter",
		},
		{
			name:    "remove a stranger",
			size:    3,
			plan:    func(m *model) membership.Plan { return m.cluster().PlanRemove("ffff") },
			refusal: "no member",
		},
		{
			name: "without quorum",
			size: 3,
			plan: func(m *model) membership.Plan {
				m.down(1, 2)
				m.views[0].Health = membership.Stalled
				return m.cluster().PlanRemove(member(2).ID)
			},
			refusal: "no quorum: only 1 of 3",
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			plan := tt.plan(healthy(tt.size))
			var steps []string
			for _, step := range plan.Steps {
				steps = append(steps, string(step.Action)+" "+step.Node.Name)
			}
			assert.Equal(t, tt.steps, strings.Join(steps, ", "))
			assert.Equal(t, tt.refusal == "", plan.Safe(), plan.Refusal)
			assert.Contains(t, plan.Refusal, tt.refusal)
			assert.Equal(t, tt.warning == "", len(plan.Warnings) == 0, plan.Warnings)
			assert.Contains(t, strings.Join(plan.Warnings, "\n"), tt.warning)
		})
	}
}

func TestCommandsKeepUsersTextAsText(t *testing.T) {
	name := `-a b'$(reboot)";`
	url := "http://[2001:db8::1]:2380"
	plan := healthy(3).cluster().PlanAdd(membership.Node{Name: name, PeerURLs: []string{url}})
	add, err := shell.Fields(plan.Steps[0].Command(), nil)
	require.NoError(t, err)
	want := []string{"member", "add", "--peer-urls=" + url, "--learner", "--", name}
	assert.Equal(t, want, add[2:])
	start, err := shell.Fields(plan.Steps[1].Command(), nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"etcd", "--name=" + name}, start[:2])
}

// The steps are played on a second, naive count of who votes and who runs.
func TestNoStepLosesQuorum(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := anyModel(t)
		c := m.cluster()
		target := member(rapid.IntRange(0, len(m.members)-1).Draw(t, "target")).ID
		plan := rapid.SampledFrom([]membership.Plan{
			c.PlanAdd(node(20), node(21)),
			c.PlanRemove(target),
			c.PlanPromote(target),
			c.PlanReplace(target, node(20)),
		}).Draw(t, "plan")
		votes, runs := map[string]bool{}, map[string]bool{}
		for _, listed := range c.Members() {
			votes[listed.Name] = !listed.Learner
			runs[listed.Name] = slices.ContainsFunc(c.Views, func(v membership.View) bool {
				return v.ID == listed.ID && v.URL == listed.ClientURLs[0]
			})
		}
		for _, step := range plan.Steps {
			switch name := step.Node.Name; step.Action {
			case membership.ActionAdd:
				votes[name] = !step.Learner
			case membership.ActionStart:
				runs[name] = true
				require.Len(t, strings.Split(step.InitialCluster, ","), len(votes))
			case membership.ActionPromote:
				votes[name] = true
			case membership.ActionRemove:
				delete(votes, name)
			}
			voters, running := 0, 0
			for name, isVoter := range votes {
				if isVoter {
					voters++
				}
				if isVoter && runs[name] {
					running++
				}
			}
			// Before learners, there was no other way from one member to two,
			// and the plan warns of it.
			addsSecondVoter := step.Action == membership.ActionAdd && voters == 2
			warned := strings.Contains(strings.Join(plan.Warnings, " "), "no learners")
			hasQuorum := 2*running > voters
			require.True(t, hasQuorum || (addsSecondVoter && warned),
				"after %s, %d of %d run", step.Command(), running, voters)
		}
	})
}
