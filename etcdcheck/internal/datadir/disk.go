package datadir

import (
	"path"

	"github.com/etcdpreflight/etcdpreflight/internal/nodefs"
)

// SegmentSize is the room that etcd sets aside for each file of its WAL.
const SegmentSize = 64_000_000

// smallestCommit is the room that a write of one key takes in the backend. bbolt changes no page in
// place: it writes a new copy of each one on the way from the root to that key, and to etcd's own records.
const smallestCommit = 6 * 4096

// HasNoRoomToCommit reports whether the backend cannot take one more write, since
// neither the file nor its file system has the room. It is false if that is not known.
func (c *Contents) HasNoRoomToCommit(disk Disk) bool {
	// The data dir's file system is the first. Another holds only the WAL.
	holdsBackend := len(c.Disks) > 0 && c.Disks[0].Dir == disk.Dir
	if !holdsBackend || c.Backend.Unused == nil {
		return false
	}
	return *c.Backend.Unused+disk.Free < smallestCommit
}

// Disks describes the file systems that hold the directories, or would once etcd has made them.
// It gives none where this system cannot tell.
func (a Account) Disks(dirs Dirs) []Disk {
	var disks []Disk
	var previous uint64
	for _, dir := range []string{dirs.Data, dirs.wal()} {
		existing, _, err := a.nearestExisting(dir)
		if err != nil {
			continue
		}
		disk, device, known := a.statDisk(existing)
		if known && (len(disks) == 0 || device != previous) {
			disk.Dir = dir
			disks, previous = append(disks, disk), device
		}
	}
	if len(disks) > 0 {
		disks[len(disks)-1].Spare = spareSize(a.tree, dirs.wal())
	}
	return disks
}

// spareSize finds the file that etcd keeps ready, under one of two names, to become its next segment.
func spareSize(tree nodefs.FS, walDir string) uint64 {
	for _, name := range []string{"0.tmp", "1.tmp"} {
		if info, err := tree.Stat(path.Join(walDir, name)); err == nil && info.Size() >= SegmentSize {
			return SegmentSize
		}
	}
	return 0
}
