//go:build unix

package datadir

import (
	"fmt"
	"io/fs"
	"syscall"
)

func owner(info fs.FileInfo) (uid, gid string, known bool) {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return "", "", false
	}
	return fmt.Sprint(stat.Uid), fmt.Sprint(stat.Gid), true
}
