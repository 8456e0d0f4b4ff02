//go:build unix

package etcdcheck_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/checktest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/etcdtest"
)

func TestOddFilesDoNotHang(t *testing.T) {
	t.Parallel()
	odd := map[string]func(path string) error{
		"FIFO":         func(path string) error { return syscall.Mkfifo(path, 0o600) },
		"directory":    func(path string) error { return os.Mkdir(path, 0o700) },
		"symlink loop": func(path string) error { return os.Symlink(filepath.Base(path), path) },
	}
	const wal = "/var/lib/etcd/member/wal/0000000000000000-0000000000000000.wal"
	good := installed(t, checktest.NewCA(t, "ca"), "1").with(files{wal: ""})
	for path, want := range map[string]diag.Code{
		envFile:           diag.ConfigUnreadable,
		kubeadmFile:       diag.ConfigUnreadable,
		"/pki/client.pem": diag.TLSFileUnreadable,
		wal:               diag.MemberDataLost,
	} {
		for name, create := range odd {
			t.Run(name+" at "+path, func(t *testing.T) {
				root := good.tree(t)
				require.NoError(t, os.Remove(filepath.Join(root, path)))
				require.NoError(t, create(filepath.Join(root, path)))
				assert.Equal(t, want, run(t, discover(t, root), offline).Findings[0].Code)
			})
		}
	}
	endless := apiServer("--etcd-servers=https://a:1", "--etcd-cafile=/dev/zero")
	checktest.Finds(t, endless, offline, diag.TLSFileUnreadable)
}

func TestEtcdsUserCannotUseItsFiles(t *testing.T) {
	t.Parallel()
	node := installed(t, checktest.NewCA(t, "ca"), "1").replace(t, unitFile, "[Service]", "[Service]\nUser=etcd").
		with(files{"/etc/passwd": "etcd:x:61234:61234::/:/bin/false\n", "/var/lib/etcd/.keep": ""})
	checktest.Finds(t, discover(t, node.tree(t)), offline, diag.MemberDataUnwritable, diag.TLSFileUnreadable)
}

func TestWithoutRoot(t *testing.T) {
	t.Parallel()
	if os.Geteuid() == 0 {
		runAsNobody(t)
		return
	}
	c := etcdtest.New(t, etcdtest.Options{TLS: true})
	require.NoError(t, os.Chmod(c.KeyFile, 0))
	report := checktest.Finds(t, c.Members[0].Config(), patient, diag.ConfigUnreadable)
	assert.Equal(t, etcdcheck.Unknown, report.Verdict)
	require.ErrorContains(t, report.Err(), "this check cannot read "+c.KeyFile)
}

// runAsNobody runs the test again in a copy of the test binary, since root may read anything.
func runAsNobody(t *testing.T) {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	binary, err := os.ReadFile(self)
	require.NoError(t, err)
	dir, err := os.MkdirTemp("", "nobody") //nolint:usetesting // the parent of t.TempDir admits only its owner
	require.NoError(t, err)
	defer os.RemoveAll(dir)
	require.NoError(t, os.Chmod(dir, 0o777))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "test"), binary, 0o755))
	child := exec.CommandContext(t.Context(), filepath.Join(dir, "test"), "-test.v", "-test.run=^"+t.Name()+"$")
	child.Dir, child.Env = dir, []string{"TMPDIR=" + dir}
	child.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	output, err := child.CombinedOutput()
	require.NoError(t, err, string(output))
	assert.Contains(t, string(output), "--- PASS: "+t.Name())
}
