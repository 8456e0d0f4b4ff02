package datadir

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/etcdpreflight/etcdpreflight/internal/nodefs"
)

func TestDisks(t *testing.T) {
	root := t.TempDir()
	account := Lookup(nodefs.FS{Root: root}, "")
	dirs := Dirs{Data: "/var/lib/etcd"}
	assert.Empty(t, account.Disks(dirs), "a root without even /var is no node's disk")

	spare := filepath.Join(root, dirs.wal(), "0.tmp")
	require.NoError(t, os.MkdirAll(filepath.Dir(spare), 0o700))
	require.NoError(t, os.WriteFile(spare, nil, 0o600))
	require.NoError(t, os.Truncate(spare, SegmentSize))

	disks := account.Disks(dirs)
	require.Len(t, disks, 1)
	assert.Positive(t, disks[0].Free)
	assert.Equal(t, uint64(SegmentSize), disks[0].Spare)
	assert.False(t, disks[0].ReadOnly)
}

func TestAReadOnlyMountIsNoReadOnlyFileSystem(t *testing.T) {
	const mounts = `30 1 8:1 / /host ro,relatime shared:1 - ext4 /dev/sda1 rw,errors=remount-ro
31 30 8:17 / /host/var/lib/etcd rw,relatime - ext4 /dev/sdb1 ro,errors=remount-ro
`
	assert.False(t, isReadOnlyEverywhere(mounts, unix.Mkdev(8, 1)))
	assert.True(t, isReadOnlyEverywhere(mounts, unix.Mkdev(8, 17)))
	assert.False(t, isReadOnlyEverywhere(mounts, unix.Mkdev(8, 33)))
}

func TestAHoleInTheBackendIsNoRoom(t *testing.T) {
	f := files{TB: t}
	name := backendOf(t, pageSize, 100, 500)
	unused := func() int64 {
		backend := readBackend(t.Context(), nodefs.FS{}, name, false)
		require.NotNil(t, backend.Unused)
		return int64(*backend.Unused) //nolint:gosec // the file is small
	}
	before := unused()
	assert.Less(t, before, int64(smallestCommit), "a new file has next to no free pages")

	const added = 1 << 20
	content := f.read(name)
	f.must(os.Truncate(name, int64(len(content)+added)))
	assert.Equal(t, before, unused())

	// Zeros would be no test on a file system that compresses.
	filling := make([]byte, added)
	_, err := rand.NewChaCha8([32]byte{}).Read(filling)
	f.must(err)
	f.must(os.WriteFile(name, append(content, filling...), 0o600))
	assert.GreaterOrEqual(t, unused(), before+added)
}
