package datadir

import "github.com/etcdpreflight/etcdpreflight/membership"

// Contents is what a data dir holds, whichever version of etcd is to start from it.
// Its JSON form is part of a saved observation.
type Contents struct {
	// Running says that etcd had the files open, or changed them while they were read. No damage
	// is then recorded, and of the WAL only the IDs.
	Running bool    `json:"running,omitempty"`
	Backend Backend `json:"backend,omitzero"`
	WAL     WAL     `json:"wal,omitzero"`
	// Snapshot is the newest snapshot file that is sound, and that the WAL records.
	Snapshot Snapshot `json:"snapshot,omitzero"`
	// Received are the indexes of the databases that a leader has sent, and that wait to replace the backend.
	Received []uint64 `json:"received,omitempty"`

	// Members is the member list as the data last had it. MembersCertain says that none can be missing.
	Members        []membership.Member `json:"members,omitempty"`
	MembersCertain bool                `json:"members_certain,omitempty"`
	// Disks has the file system of the data dir and then, if it is another, that of the WAL.
	Disks []Disk `json:"disks,omitempty"`
}

// Backend is the bbolt file that holds the keys.
type Backend struct {
	File string `json:"file,omitempty"`
	// Absent says that the file is missing or empty. etcd then makes a new one.
	Absent bool `json:"absent,omitempty"`
	// Damage is why etcd cannot load it, and Unread why this check did not finish.
	Damage string `json:"damage,omitempty"`
	Unread string `json:"unread,omitempty"`
	// LostHeader says that only one of its two header pages is sound.
	LostHeader bool `json:"lost_header,omitempty"`
	// Unused is the room in the file for new pages, in bytes. It is nil unless the whole file was read.
	Unused *uint64 `json:"unused,omitempty"`

	// ConsistentIndex is that of the last entry of the WAL that was applied to it.
	ConsistentIndex uint64 `json:"consistent_index,omitempty"`
	ClusterVersion  string `json:"cluster_version,omitempty"`
	StorageVersion  string `json:"storage_version,omitempty"`
	// DowngradeTarget is set while a downgrade is enabled.
	DowngradeTarget string `json:"downgrade_target,omitempty"`
}

// WAL is the write-ahead log.
type WAL struct {
	// File is the segment at which reading stopped, or the directory if that has none.
	File   string `json:"file,omitempty"`
	Absent bool   `json:"absent,omitempty"`
	// Damage is why etcd cannot read it, and Unread why this check did not finish.
	Damage string `json:"damage,omitempty"`
	Unread string `json:"unread,omitempty"`
	// TornAt is the offset of a record that was only partly written. etcd cuts the last segment there.
	TornAt int64 `json:"torn_at,omitempty"`
	// CutInEntry says that the file itself ends within an entry. A power cut leaves zeros there instead.
	CutInEntry bool `json:"cut_in_entry,omitempty"`

	// The log has every entry from FirstIndex to LastIndex. Commit is the last that is known to be committed.
	FirstIndex uint64 `json:"first_index,omitempty"`
	LastIndex  uint64 `json:"last_index,omitempty"`
	Commit     uint64 `json:"commit,omitempty"`
	// Snapshot is the index of the newest committed snapshot that the log records.
	Snapshot uint64 `json:"snapshot,omitempty"`
	// Restored says that the log began with a restore, so that it lacks the keys of the backup.
	Restored bool `json:"restored,omitempty"`

	// LastV2Key is the index of the last request of the v2 API that is not about the cluster's own members or version.
	LastV2Key uint64 `json:"last_v2_key,omitempty"`
	// ClusterVersion is the last that an entry sets.
	ClusterVersion string `json:"cluster_version,omitempty"`
}

// Snapshot is a file with the v2 store, which before etcd 3.7 is where the replay of the WAL starts.
type Snapshot struct {
	File  string `json:"file,omitempty"`
	Index uint64 `json:"index,omitempty"`
	// Unread is why this check cannot tell which snapshot etcd would load.
	Unread string `json:"unread,omitempty"`
	// HasV2Keys says that it holds more than the cluster's own members and version.
	HasV2Keys      bool   `json:"has_v2_keys,omitempty"`
	ClusterVersion string `json:"cluster_version,omitempty"`
}

// Disk is a file system that etcd writes to.
type Disk struct {
	// Dir is the directory of etcd's that lies on it.
	Dir      string `json:"dir"`
	ReadOnly bool   `json:"read_only,omitempty"`
	// Free is the bytes that etcd's user may still use.
	Free uint64 `json:"free"`
	// Spare is the bytes that etcd has already set aside for its next segment.
	Spare uint64 `json:"spare,omitempty"`
	// FreeInodes is nil on a file system that makes them as it goes.
	FreeInodes *uint64 `json:"free_inodes,omitempty"`
}
