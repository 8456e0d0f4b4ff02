package datadir

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/server/v3/storage/wal"
	"go.etcd.io/raft/v3/raftpb"
	"go.uber.org/zap"

	"github.com/etcdpreflight/etcdpreflight/internal/nodefs"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

// written returns a data dir that etcd's own WAL code has written, and still holds locked.
func written(tb testing.TB, segments int) string {
	tb.Helper()
	dir := tb.TempDir()
	require.NoError(tb, os.MkdirAll(dir+"/member/snap", 0o700))
	require.NoError(tb, os.WriteFile(dir+"/member/snap/db", nil, 0o600))
	metadata, err := (&pb.Metadata{NodeID: 0x8e9e05c52164694d, ClusterID: 0xcdf818194e3a8c32}).Marshal()
	require.NoError(tb, err)
	wal.SegmentSizeBytes = 8192
	log, err := wal.Create(zap.NewNop(), dir+"/member/wal", metadata)
	require.NoError(tb, err)
	tb.Cleanup(func() { assert.NoError(tb, log.Close()) })
	for i := 1; i < segments; i++ {
		entry := raftpb.Entry{Index: uint64(i), Term: 1, Data: make([]byte, 9000)}
		require.NoError(tb, log.Save(raftpb.HardState{Term: 1}, []raftpb.Entry{entry}))
	}
	return dir
}

func newest(tb testing.TB, dir string) string {
	tb.Helper()
	names, err := filepath.Glob(dir + "/member/wal/*.wal")
	require.NoError(tb, err)
	return slices.Max(names)
}

func TestRead(t *testing.T) {
	overwrite := func(offset int, data string) func(*testing.T, string) error {
		return func(t *testing.T, dir string) error {
			content, err := os.ReadFile(newest(t, dir))
			require.NoError(t, err)
			copy(content[offset:], data)
			return os.WriteFile(newest(t, dir), content, 0o600)
		}
	}
	tests := []struct {
		name     string
		segments int
		change   func(t *testing.T, dir string) error
		id       membership.ID
		damage   string
	}{
		{name: "first segment", segments: 1, id: "8e9e05c52164694d"},
		{name: "a later segment, whose checksum has a seed", segments: 3, id: "8e9e05c52164694d"},
		{
			name: "no WAL",
			change: func(_ *testing.T, dir string) error {
				return os.Rename(dir+"/member/wal", dir+"/member/wal.tmp")
			},
		},
		{
			name: "no backend",
			change: func(_ *testing.T, dir string) error {
				return os.Remove(dir + "/member/snap/db")
			},
			id:     "8e9e05c52164694d",
			damage: "db is missing",
		},
		{
			name: "truncated",
			change: func(t *testing.T, dir string) error {
				return os.Truncate(newest(t, dir), 30)
			},
			damage: "cut short",
		},
		{name: "foreign", change: overwrite(0, "SQLite format 3"), damage: "not etcd's"},
		{name: "one changed byte", change: overwrite(40, "\x81"), damage: "damaged"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			dir := written(t, tt.segments)
			if tt.change != nil {
				require.NoError(t, tt.change(t, dir))
			}
			data, err := Read(nodefs.FS{}, dir, "")
			require.NoError(t, err)
			assert.Equal(t, tt.id, data.ID)
			assert.Equal(t, tt.id != "", data.ClusterID == "cdf818194e3a8c32")
			assert.Equal(t, tt.damage == "", data.Damage == "", data.Damage)
			assert.Contains(t, data.Damage, tt.damage)
		})
	}
}

func FuzzIDs(f *testing.F) {
	head, err := readHead(nodefs.FS{}, newest(f, written(f, 2)))
	require.NoError(f, err)
	f.Add(head[:128])
	f.Fuzz(func(t *testing.T, head []byte) {
		member, _, err := ids(head)
		require.Equal(t, err == nil, member != 0)
	})
}
