//go:build unix

package datadir

import (
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

func owner(info fs.FileInfo) (uid, gid string, known bool) {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return "", "", false
	}
	return fmt.Sprint(stat.Uid), fmt.Sprint(stat.Gid), true
}

// bytesOnDisk is the size of a file without its holes.
func bytesOnDisk(file *os.File) (size uint64, known bool) {
	const blockSize = 512
	var stat syscall.Stat_t
	if syscall.Fstat(int(file.Fd()), &stat) != nil { //nolint:gosec // a descriptor is small
		return 0, false
	}
	return uint64(stat.Blocks) * blockSize, true //nolint:gosec // a count is not negative
}

// isLocked asks the kernel whether a lock on the file would be refused. It takes none.
func isLocked(file *os.File) bool {
	lock := syscall.Flock_t{Type: syscall.F_WRLCK}
	return syscall.FcntlFlock(file.Fd(), syscall.F_GETLK, &lock) == nil && lock.Type != syscall.F_UNLCK
}
