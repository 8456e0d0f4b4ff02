//go:build !unix

package datadir

import "io/fs"

func owner(fs.FileInfo) (uid, gid string, known bool) { return "", "", false }
