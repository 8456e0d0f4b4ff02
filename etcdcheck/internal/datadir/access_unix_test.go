//go:build unix

package datadir_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/datadir"
	"github.com/etcdpreflight/etcdpreflight/internal/nodefs"
)

func TestAUnitsGroupsGiveAccess(t *testing.T) {
	root, gid := t.TempDir(), os.Getegid()
	require.NoError(t, os.Mkdir(filepath.Join(root, "etc"), 0o700))
	for name, content := range map[string]string{
		"etc/passwd": "etcd:x:64990:64990::/:/sbin/nologin\n",
		"etc/group":  fmt.Sprintf("ssl-cert:x:%d:\n", gid),
		"key":        "",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(content), 0o600))
	}
	require.NoError(t, os.Chown(filepath.Join(root, "key"), -1, gid))
	require.NoError(t, os.Chmod(filepath.Join(root, "key"), 0o640)) //nolint:gosec // the group's access is the point

	for group, mayRead := range map[string]bool{"ssl-cert": true, strconv.Itoa(gid): true, "other": false} {
		reason := datadir.Lookup(nodefs.FS{Root: root}, "etcd", group).CannotRead("/key")
		assert.Equal(t, mayRead, reason == "", "%s: %s", group, reason)
	}
}
