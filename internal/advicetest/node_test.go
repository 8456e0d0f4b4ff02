package advicetest

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/etcdtest"
)

// node is a host whose systemd unit runs one member. The member itself runs in this process.
type node struct {
	t       *testing.T
	cluster *etcdtest.Cluster
	member  *etcdtest.Member
	dir     string
	// env is the content of the unit's environment file.
	env map[string]string
	// endpoints are the API server's.
	endpoints []string
}

func newNode(t *testing.T, c *etcdtest.Cluster, m *etcdtest.Member) *node {
	t.Helper()
	n := &node{t: t, cluster: c, member: m, dir: t.TempDir(), env: map[string]string{}, endpoints: c.Endpoints()[:2]}
	for _, flag := range m.Flags() {
		name, value, _ := strings.Cut(strings.TrimPrefix(flag, "--"), "=")
		n.env["ETCD_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_"))] = value
	}
	return n
}

func (n *node) check() (*etcdcheck.Report, error) {
	var env strings.Builder
	for _, name := range slices.Sorted(maps.Keys(n.env)) {
		env.WriteString(name + "=" + n.env[name] + "\n")
	}
	envFile, unitFile := filepath.Join(n.dir, "etcd.env"), filepath.Join(n.dir, "etcd.service")
	unit := "[Service]\nEnvironmentFile=" + envFile + "\nExecStart=/usr/bin/etcd\n"
	for file, content := range map[string]string{envFile: env.String(), unitFile: unit} {
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			return nil, err
		}
	}
	cfg := configparse.Load("/", unitFile)
	cfg.APIServer = n.cluster.Config("--etcd-servers=" + strings.Join(n.endpoints, ",")).APIServer
	return etcdcheck.Run(n.t.Context(), cfg, etcdcheck.Options{Timeout: 30 * time.Second})
}

var sentence = regexp.MustCompile(`^[A-Z][a-z]+[ ,]`)

// follow does what a fix says. Only systemctl is played by the test; every other command goes to a shell.
func (n *node) follow(fix string) {
	for line := range strings.SplitSeq(fix, "\n") {
		switch {
		case sentence.MatchString(line):
		case strings.HasPrefix(line, "ETCD_"):
			name, value, _ := strings.Cut(line, "=")
			n.env[name] = value
		case line == "systemctl stop etcd.service":
			n.member.Stop()
		case line == "systemctl start etcd.service", line == "systemctl restart etcd.service":
			n.member.Stop()
			n.member.Name = n.env["ETCD_NAME"]
			require.NoError(n.t, n.member.Join(n.env["ETCD_INITIAL_CLUSTER"]))
		default:
			n.run(line)
		}
	}
}

// run repeats a command that fails, as the fixes say to while etcd is not ready for it.
func (n *node) run(command string) (output string) {
	require.EventuallyWithT(n.t, func(collect *assert.CollectT) {
		shell := exec.CommandContext(n.t.Context(), "sh", "-c", command)
		shell.Dir = n.dir
		shell.Env = []string{"PATH=" + binDir + ":" + os.Getenv("PATH")}
		out, err := shell.CombinedOutput()
		output = string(out)
		assert.NoError(collect, err, output)
	}, 40*time.Second, 200*time.Millisecond, command)
	return output
}

// etcdctl runs a command of the test's own at one endpoint.
func (n *node) etcdctl(endpoint, args string) string {
	c := n.cluster
	return n.run("etcdctl --endpoints=" + endpoint +
		" --cacert=" + c.CAFile + " --cert=" + c.CertFile + " --key=" + c.KeyFile + " " + args)
}
