package membership_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

func peer(i int) string   { return fmt.Sprintf("http://192.0.2.%d:2380", i+1) }
func client(i int) string { return fmt.Sprintf("http://192.0.2.%d:2379", i+1) }

func member(i int) membership.Member {
	return membership.Member{
		ID:         membership.FormatID(uint64(0xa000 + i)),
		Name:       fmt.Sprint("m", i),
		PeerURLs:   []string{peer(i)},
		ClientURLs: []string{client(i)},
	}
}

// model is a healthy cluster, which each case breaks in one way.
type model struct {
	members []membership.Member
	views   []membership.View
	local   []membership.Local
}

func healthy(size int) *model {
	m := &model{}
	for i := range size {
		m.members = append(m.members, member(i))
		m.views = append(m.views, membership.View{
			URL:       client(i),
			Endpoint:  true,
			ID:        member(i).ID,
			ClusterID: "c1",
			Health:    membership.Healthy,
			Version:   "3.6.17",
			RaftIndex: 1000,
		})
	}
	return m
}

func (m *model) cluster() membership.Cluster {
	c := membership.Cluster{Name: "main", Views: slices.Clone(m.views), Local: m.local}
	for i, view := range c.Views {
		if view.ClusterID == "c1" {
			c.Views[i].Members = m.members
		}
	}
	return c
}

func (m *model) down(indexes ...int) {
	for _, i := range indexes {
		m.views[i] = membership.View{
			URL:      client(i),
			Endpoint: true,
			Health:   membership.Down,
			Error:    "refused",
		}
	}
}

func (m *model) alone(i int) {
	own := member(i)
	own.ID = "5e1f"
	m.views[i] = membership.View{
		URL:       client(i),
		Endpoint:  true,
		ID:        own.ID,
		ClusterID: "c2",
		Health:    membership.Healthy,
		Members:   []membership.Member{own},
	}
}

// node makes member i the local one, with these members in its initial-cluster.
func (m *model) node(i int, data membership.DataDir, initial ...int) *membership.Local {
	var entries []string
	for _, other := range initial {
		entries = append(entries, member(other).Name+"="+peer(other))
	}
	data.Path = "/var/lib/etcd"
	m.local = []membership.Local{
		{
			Name:           member(i).Name,
			PeerURLs:       []string{peer(i)},
			InitialCluster: strings.Join(entries, ","),
			Joining:        true,
			Data:           &data,
		},
	}
	return &m.local[0]
}

func (m *model) addUnstarted() {
	i := len(m.members)
	m.members = append(m.members, membership.Member{ID: member(i).ID, PeerURLs: []string{peer(i)}})
}

func TestValidate(t *testing.T) {
	empty, own := membership.DataDir{}, membership.DataDir{ID: member(0).ID, ClusterID: "c1"}
	tests := []struct {
		name    string
		change  func(*model)
		want    []diag.Code
		mention string
	}{
		{
			name:   "healthy",
			change: func(*model) {},
		},
		{
			name:   "initial settings that etcd no longer reads",
			change: func(m *model) { m.node(0, own, 7, 8) },
		},
		{
			name:    "one down",
			change:  func(m *model) { m.down(2) },
			want:    []diag.Code{diag.MemberUnreachable},
			mention: "0 more failures",
		},
		{
			name:    "one cut off",
			change:  func(m *model) { m.views[2].Health = membership.Stalled },
			want:    []diag.Code{diag.MemberUnreachable},
			mention: "cut off",
		},
		{
			name: "two down",
			change: func(m *model) {
				m.down(1, 2)
				m.views[0].Health = membership.Stalled
			},
			want:    []diag.Code{diag.ClusterNoQuorum},
			mention: "only 1 of 3",
		},
		{
			name:    "two unreachable from here only",
			change:  func(m *model) { m.down(1, 2) },
			want:    []diag.Code{diag.MemberUnreachable, diag.MemberUnreachable},
			mention: "has quorum",
		},
		{
			name:    "endpoints of two clusters",
			change:  func(m *model) { m.alone(2) },
			want:    []diag.Code{diag.ClusterSplit},
			mention: "2 separate",
		},
		{
			name: "a stranger that is not dialled",
			change: func(m *model) {
				m.alone(2)
				m.views[2].Endpoint = false
			},
			want:    []diag.Code{diag.MemberIDMismatch},
			mention: "5e1f",
		},
		{
			name:    "unstarted",
			change:  func(m *model) { m.addUnstarted() },
			want:    []diag.Code{diag.MemberUnstarted, diag.ClusterFragile},
			mention: peer(3),
		},
		{
			name:    "no client URL",
			change:  func(m *model) { m.members[2].ClientURLs = nil },
			want:    []diag.Code{diag.MemberNoClientURL},
			mention: "m2",
		},
		{
			name: "an unstarted learner",
			change: func(m *model) {
				m.addUnstarted()
				m.members[3].Learner = true
			},
			want:    []diag.Code{diag.MemberLearnerStuck},
			mention: "never started",
		},
		{
			name: "a learner far behind",
			change: func(m *model) {
				m.members[2].Learner = true
				m.views[2].RaftIndex = 800
			},
			want:    []diag.Code{diag.MemberLearnerStuck, diag.ClusterFragile},
			mention: "behind",
		},
		{
			name:    "NOSPACE",
			change:  func(m *model) { m.views[1].Alarms = []string{"NOSPACE"} },
			want:    []diag.Code{diag.ClusterNoSpace},
			mention: "refuses every write",
		},
		{
			name: "near the quota",
			change: func(m *model) {
				m.views[1].DBSize = 95
				m.views[1].Quota = 100
			},
			want:    []diag.Code{diag.ClusterNoSpace},
			mention: "95%",
		},
		{
			name:    "CORRUPT",
			change:  func(m *model) { m.views[1].Alarms = []string{"CORRUPT"} },
			want:    []diag.Code{diag.ClusterCorrupt},
			mention: "CORRUPT",
		},
		{
			name:    "diverged",
			change:  func(m *model) { m.views[1].Diverged = true },
			want:    []diag.Code{diag.ClusterCorrupt},
			mention: "a001",
		},
		{
			name:    "minor versions differ",
			change:  func(m *model) { m.views[1].Version = "3.5.9" },
			want:    []diag.Code{diag.ClusterVersionSkew},
			mention: "3.5.9 and 3.6.17",
		},
		{
			name:   "patch versions differ",
			change: func(m *model) { m.views[1].Version = "3.6.1" },
		},
		{
			name:   "a masked ID",
			change: func(m *model) { m.views[1].ID = "a***1" },
		},

		{
			name: "ready to join",
			change: func(m *model) {
				m.addUnstarted()
				m.node(3, empty, 0, 1, 2, 3)
			},
			want:    []diag.Code{diag.MemberUnstarted, diag.ClusterFragile},
			mention: "never started",
		},
		{
			name:    "not added",
			change:  func(m *model) { m.node(3, empty, 0, 1, 2, 3) },
			want:    []diag.Code{diag.MemberNotAdded},
			mention: peer(3),
		},
		{
			name: "a replacement that was never registered",
			change: func(m *model) {
				m.down(2)
				m.node(3, empty, 0, 1, 3)
			},
			want:    []diag.Code{diag.MemberPeerURLMismatch},
			mention: peer(2),
		},
		{
			name: "added under another scheme",
			change: func(m *model) {
				m.addUnstarted()
				m.members[3].PeerURLs[0] = strings.Replace(peer(3), "http", "https", 1)
				m.node(3, empty, 0, 1, 2, 3)
			},
			want:    []diag.Code{diag.MemberPeerURLMismatch, diag.ClusterFragile},
			mention: "https",
		},
		{
			name: "too few in initial-cluster",
			change: func(m *model) {
				m.addUnstarted()
				m.node(3, empty, 0, 1, 3)
			},
			want:    []diag.Code{diag.MemberCountMismatch, diag.ClusterFragile},
			mention: "the cluster has 4",
		},
		{
			name: "added, but set to found a cluster",
			change: func(m *model) {
				m.addUnstarted()
				m.node(3, empty, 0, 1, 2, 3).Joining = false
			},
			want:    []diag.Code{diag.ConfigInvalid, diag.ClusterFragile},
			mention: "state=new",
		},
		{
			name:    "a name that initial-cluster lacks",
			change:  func(m *model) { m.node(3, empty, 0, 1, 2) },
			want:    []diag.Code{diag.ConfigInvalid},
			mention: `"m3"`,
		},
		{
			name: "data lost",
			change: func(m *model) {
				m.down(0)
				m.node(0, empty, 0, 1, 2)
			},
			want:    []diag.Code{diag.MemberDataLost},
			mention: "is empty",
		},
		{
			name: "data damaged",
			change: func(m *model) {
				m.down(0)
				m.node(0, membership.DataDir{Damage: "torn"}, 0, 1, 2)
			},
			want:    []diag.Code{diag.MemberDataLost},
			mention: "torn",
		},
		{
			name: "stale data",
			change: func(m *model) {
				m.down(0)
				m.node(0, membership.DataDir{ID: "1", ClusterID: "c9"}, 0, 1, 2)
			},
			want:    []diag.Code{diag.MemberStaleData},
			mention: "c9",
		},
		{
			name: "removed",
			change: func(m *model) {
				m.node(3, membership.DataDir{ID: "dead", ClusterID: "c1"}, 0, 1, 2, 3)
			},
			want:    []diag.Code{diag.MemberRemoved},
			mention: "dead",
		},
		{
			name: "moved to another address",
			change: func(m *model) {
				m.down(0)
				m.node(0, own, 0, 1, 2).PeerURLs = []string{peer(9)}
			},
			want:    []diag.Code{diag.MemberPeerURLMismatch},
			mention: peer(9),
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			m := healthy(3)
			tt.change(m)
			found, _ := membership.Validate(m.cluster())
			var codes []diag.Code
			for _, f := range found {
				codes = append(codes, f.Code)
				assert.NotEmpty(t, f.Evidence)
			}
			require.Empty(t, cmp.Diff(tt.want, codes), found)
			if tt.mention != "" {
				assert.Contains(t, found[0].Summary, tt.mention)
			}
		})
	}
}

func TestNamesAreResolvedBeforeURLsAreCompared(t *testing.T) {
	m := healthy(3)
	m.addUnstarted()
	local := m.node(3, membership.DataDir{}, 0, 1, 2, 3)
	local.InitialCluster = strings.Replace(local.InitialCluster, "192.0.2.1", "first.test", 1)
	c := m.cluster()
	found, _ := membership.Validate(c)
	assert.Equal(t, diag.MemberPeerURLMismatch, found[0].Code)

	c.Hosts = map[string][]string{"first.test": {"192.0.2.1"}}
	found, _ = membership.Validate(c)
	assert.Equal(t, diag.MemberUnstarted, found[0].Code)
}

func anyModel(t *rapid.T) *model {
	size := rapid.IntRange(1, 7).Draw(t, "size")
	m := healthy(size)
	versions := []string{"3.3.27", "3.4.16", "3.5.36", "3.6.17"}
	version := rapid.SampledFrom(versions).Draw(t, "version")
	for i := range size {
		m.views[i].Version = version
		switch rapid.IntRange(0, 9).Draw(t, "fate") {
		case 0, 1:
			m.down(i)
		case 2:
			m.alone(i)
		case 3:
			m.members[i].Learner = i > 0
		}
	}
	return m
}

func TestOrderNeverMatters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := anyModel(t).cluster()
		shuffled := c
		shuffled.Views = rapid.Permutation(c.Views).Draw(t, "views")
		for i, view := range shuffled.Views {
			shuffled.Views[i].Members = rapid.Permutation(view.Members).Draw(t, "members")
		}
		found, skipped := membership.Validate(c)
		foundAgain, skippedAgain := membership.Validate(shuffled)
		require.Empty(t, cmp.Diff(found, foundAgain))
		require.Empty(t, cmp.Diff(skipped, skippedAgain))
		node := membership.Node{Name: "new", PeerURLs: []string{peer(20)}}
		id := member(0).ID
		require.Empty(t, cmp.Diff(c.PlanReplace(id, node), shuffled.PlanReplace(id, node)))
	})
}

func BenchmarkValidate(b *testing.B) {
	for _, size := range []int{3, 30} {
		c := healthy(size).cluster()
		b.Run(fmt.Sprint(size, " members"), func(b *testing.B) {
			for b.Loop() {
				membership.Validate(c)
			}
		})
	}
}
