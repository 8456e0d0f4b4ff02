//go:build !unix

package datadir

import (
	"io/fs"
	"os"
)

func owner(fs.FileInfo) (uid, gid string, known bool) { return "", "", false }

func bytesOnDisk(*os.File) (size uint64, known bool) { return 0, false }

func isLocked(*os.File) bool { return false }
