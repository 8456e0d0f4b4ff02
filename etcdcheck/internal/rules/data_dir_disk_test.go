package rules

import (
	"testing"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/datadir"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
)

func TestDataDirDisk(t *testing.T) {
	none, few := uint64(0), uint64(3)
	withRoom := func(onDisk, inBackend uint64) func(*sitetest.Site) {
		return withData(func(c *datadir.Contents) {
			c.Disks[0].Free = onDisk
			c.Backend.Unused = &inBackend
		})
	}
	testRule(t, dataDirDisk, []ruleTest{
		{
			name:    "a large disk",
			change:  withData(func(*datadir.Contents) {}),
			verdict: rank.Usable,
		},
		{
			name:    "read-only",
			change:  withData(func(c *datadir.Contents) { c.Disks[0].ReadOnly = true }),
			want:    leading{diag.Error, diag.MemberDataUnwritable, "etcd.env:2"},
			says:    "read-only",
			verdict: rank.Usable,
		},
		{
			name:    "no inode",
			change:  withData(func(c *datadir.Contents) { c.Disks[0].FreeInodes = &none }),
			want:    leading{diag.Error, diag.MemberDataUnwritable, "etcd.env:2"},
			says:    "no inode",
			verdict: rank.Usable,
		},
		{
			name:    "few inodes",
			change:  withData(func(c *datadir.Contents) { c.Disks[0].FreeInodes = &few }),
			want:    leading{diag.Warning, diag.MemberDiskLow, "etcd.env:2"},
			says:    "3 inodes",
			verdict: rank.Usable,
		},
		{
			name:    "full, and the room in the backend is not known",
			change:  withData(func(c *datadir.Contents) { c.Disks[0].Free = 0 }),
			want:    leading{diag.Warning, diag.MemberDiskLow, "etcd.env:2"},
			says:    "0 B free",
			verdict: rank.Usable,
		},
		{
			name:    "full, with free pages in the backend",
			change:  withRoom(0, 1<<20),
			want:    leading{diag.Warning, diag.MemberDiskLow, "etcd.env:2"},
			says:    "0 B free",
			verdict: rank.Usable,
		},
		{
			name:    "full, and so is the backend",
			change:  withRoom(4096, 3*4096),
			want:    leading{diag.Error, diag.MemberDataUnwritable, "etcd.env:2"},
			says:    "next commit",
			verdict: rank.Usable,
		},
		{
			name:    "a full backend that can grow",
			change:  withRoom(1<<30, 0),
			verdict: rank.Usable,
		},
		{
			name: "room for one more file beside the one that is set aside",
			change: withData(func(c *datadir.Contents) {
				c.Disks[0].Free = datadir.SegmentSize
				c.Disks[0].Spare = datadir.SegmentSize
			}),
			verdict: rank.Usable,
		},
		{
			name: "no room for the first file",
			change: withData(func(c *datadir.Contents) {
				*c = datadir.Contents{WAL: datadir.WAL{Absent: true}, Disks: c.Disks}
				c.Disks[0].Free = 50_000_000
			}),
			want:    leading{diag.Error, diag.MemberDataUnwritable, "etcd.env:2"},
			says:    "50 MB free",
			verdict: rank.Usable,
		},
	})
}
