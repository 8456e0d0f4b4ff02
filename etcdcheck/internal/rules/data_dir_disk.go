package rules

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/datadir"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
)

var dataDirDisk = Rule{
	Name:     "data-dir-disk",
	Doc:      "The data dir's file system is writable, and has room for a commit and for the next two WAL files.",
	Upstream: "etcd server/storage/wal/file_pipeline.go sets each file aside early, and etcd exits once it needs one",
	Check:    checkDataDirDisk,
}

// fewInodes is about as many as etcd's snapshots and WAL files take before it purges the old ones.
const fewInodes = 16

func checkDataDirDisk(node *model.Node, out *Output) {
	for _, m := range node.Members {
		if m.Standby || m.Contents == nil {
			continue
		}
		for _, disk := range m.Contents.Disks {
			f, found := diskFault(m, disk)
			if !found {
				continue
			}
			f.Subject = m.MemberName()
			f.Evidence = []diag.Source{m.Get("data-dir").At(""), {File: disk.Dir, Text: describeDisk(disk)}}
			out.Add(ofMember(m, f))
		}
	}
}

func diskFault(m *model.Member, disk datadir.Disk) (f diag.Finding, found bool) {
	hasInodesBelow := func(n uint64) bool { return disk.FreeInodes != nil && *disk.FreeInodes < n }
	room := disk.Free + disk.Spare
	free := humanize.Bytes(disk.Free)

	f = diag.Finding{
		Code:     diag.MemberDataUnwritable,
		Severity: diag.Error,
		Fix:      "Free space on that file system, or grow it. Delete nothing in the data dir.",
	}
	var state string
	switch {
	case disk.ReadOnly:
		state = "is read-only"
		f.Fix = "Read the kernel's log for why, as a disk's errors make it so. Mend that, and mount it writable again."
	case hasInodesBelow(1):
		state = "has no inode left, and etcd makes a file at each start"
	case m.Contents.WAL.Absent && room < datadir.SegmentSize:
		state = fmt.Sprintf("has %s free, and etcd's first WAL file takes 64 MB", free)
	case m.Contents.HasNoRoomToCommit(disk):
		state = fmt.Sprintf("has %s free, and the backend has no room of its own, so etcd exits at its next commit", free)
	case hasInodesBelow(fewInodes):
		f.Code, f.Severity = diag.MemberDiskLow, diag.Warning
		state = fmt.Sprintf("has %d inodes left, and etcd exits when it cannot make a file", *disk.FreeInodes)
	case room < 2*datadir.SegmentSize:
		f.Code, f.Severity = diag.MemberDiskLow, diag.Warning
		state = fmt.Sprintf("has %s free, and etcd exits when it has no room for a WAL file of 64 MB", free)
	default:
		return f, false
	}
	f.Summary = fmt.Sprintf("the file system of %s %s", disk.Dir, state)
	return f, true
}

func describeDisk(disk datadir.Disk) string {
	if disk.ReadOnly {
		return "is on a read-only file system"
	}
	return fmt.Sprintf("is on a file system with %d bytes free", disk.Free)
}
