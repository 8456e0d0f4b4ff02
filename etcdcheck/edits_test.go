package etcdcheck_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/checktest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/etcdtest"
)

func applyDiff(t *testing.T, report *etcdcheck.Report, root string) string {
	t.Helper()
	if _, err := exec.LookPath("patch"); err != nil {
		t.Skip("patch is not installed")
	}
	var diff strings.Builder
	require.NoError(t, report.WriteDiff(&diff, root))
	require.NotEmpty(t, diff.String(), report)
	patch := exec.CommandContext(t.Context(), "patch", "-p1", "--batch")
	patch.Dir, patch.Stdin = root, strings.NewReader(diff.String())
	output, err := patch.CombinedOutput()
	require.NoError(t, err, "%s\n%s", diff.String(), output)
	return diff.String()
}

// Each case breaks correct files in one way, and the patch must bring back exactly those files.
func TestEditsRestoreTheCorrectFiles(t *testing.T) {
	t.Parallel()
	ca := checktest.NewCA(t, "ca")
	good := installed(t, ca, "1").with(files{"/pki/other.pem": string(checktest.NewCA(t, "other").Cert)})
	const apiUnit = "/etc/systemd/system/kube-apiserver.service"
	units := good.replace(t, unitFile, "bin/etcd\n", "bin/etcd \\\n  --snapshot-count=5 \\\n  --memory-mlock=false\n")
	units[apiUnit] = `[Service]
ExecStart=/bin/kube-apiserver \
  --etcd-servers=https://192.0.2.1:2379,https://192.0.2.2:2379 \
  --etcd-cafile=/pki/ca.pem --etcd-certfile=/pki/client.pem --etcd-keyfile=/pki/client-key.pem`
	delete(units, kubeadmFile)
	crlf := good.replace(t, kubeadmFile, "\n", "\r\n")
	both := good.replace(t, envFile, `LISTEN_CLIENT_URLS="`, `LISTEN_CLIENT_URLS="https://127.0.0.1:2379,`)
	tests := []struct {
		name           string
		good           files
		file, from, to string
		want           diag.Code
	}{
		{
			name: "the endpoint, which the certificate contradicts",
			good: good,
			file: kubeadmFile,
			from: "192.0.2.1",
			to:   "192.0.2.9",
			want: diag.EndpointNotServed,
		},
		{
			name: "the same with CRLF",
			good: crlf,
			file: kubeadmFile,
			from: "192.0.2.1",
			to:   "192.0.2.9",
			want: diag.EndpointNotServed,
		},
		{
			name: "the listen address, which the certificate contradicts",
			good: good,
			file: envFile,
			from: "192.0.2.1:2379",
			to:   "192.0.2.9:2379",
			want: diag.EndpointNotServed,
		},
		{
			name: "a listener on loopback only",
			good: both,
			file: envFile,
			from: `127.0.0.1:2379,https://192.0.2.1:2379`,
			to:   `127.0.0.1:2379`,
			want: diag.EndpointNotServed,
		},
		{
			name: "the peer port",
			good: good,
			file: kubeadmFile,
			from: "2379",
			to:   "2380",
			want: diag.EndpointWrongPort,
		},
		{
			name: "no port",
			good: good,
			file: kubeadmFile,
			from: ":2379",
			to:   "",
			want: diag.EndpointInvalid,
		},
		{
			name: "the scheme",
			good: good,
			file: kubeadmFile,
			from: "https",
			to:   "http",
			want: diag.EndpointSchemeMismatch,
		},
		{
			name: "the scheme of a whole list",
			good: units,
			file: apiUnit,
			from: "https",
			to:   "http",
			want: diag.EndpointSchemeMismatch,
		},
		{
			name: "one item of a list",
			good: units,
			file: apiUnit,
			from: "1:2379,",
			to:   "1:2380,",
			want: diag.EndpointWrongPort,
		},
		{
			name: "the CA",
			good: good,
			file: kubeadmFile,
			from: "/pki/ca.pem",
			to:   "/pki/other.pem",
			want: diag.TLSServerUntrusted,
		},
		{
			name: "the CA, on a last line without a newline",
			good: units,
			file: apiUnit,
			from: "/pki/ca.pem",
			to:   "/pki/other.pem",
			want: diag.TLSServerUntrusted,
		},
		{
			name: "a misspelt key",
			good: good,
			file: kubeadmFile,
			from: "caFile",
			to:   "cafile",
			want: diag.ConfigIgnored,
		},
		{
			name: "a slash after a URL",
			good: good,
			file: envFile,
			from: "LISTEN_PEER_URLS=https://192.0.2.1:2380",
			to:   "LISTEN_PEER_URLS=https://192.0.2.1:2380/",
			want: diag.ConfigInvalid,
		},
		{
			name: "export",
			good: good,
			file: envFile,
			from: "\nETCD_PEER",
			to:   "\nexport ETCD_PEER",
			want: diag.ConfigIgnored,
		},
		{
			name: "a lost backslash",
			good: units,
			file: unitFile,
			from: "count=5 \\",
			to:   "count=5",
			want: diag.ConfigSyntax,
		},
		{
			name: "a space after a backslash",
			good: units,
			file: unitFile,
			from: "count=5 \\",
			to:   "count=5 \\ ",
			want: diag.ConfigSyntax,
		},
		{
			name: "a removed flag",
			good: units,
			file: unitFile,
			from: "  --snapshot",
			to:   "  --enable-v2=true \\\n  --snapshot",
			want: diag.ConfigFlagUnsupported,
		},
		{
			name: "a renamed flag",
			good: units,
			file: unitFile,
			from: "--memory",
			to:   "--experimental-memory",
			want: diag.ConfigFlagUnsupported,
		},
		{
			name: "a misspelt flag",
			good: units,
			file: unitFile,
			from: "snapshot-count",
			to:   "snapshot-cont",
			want: diag.ConfigFlagUnsupported,
		},
		{
			name: "a flag that repeats its variable",
			good: units,
			file: unitFile,
			from: "  --snapshot",
			to:   "  --name=m1 \\\n  --snapshot",
			want: diag.ConfigConflict,
		},
	}
	opts := etcdcheck.Options{Offline: true, EtcdVersion: "3.7.0"}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			root := tt.good.replace(t, tt.file, tt.from, tt.to).tree(t)
			report := run(t, discover(t, root), opts)
			require.Equal(t, tt.want, report.Findings[0].Code, report)
			require.NotEmpty(t, report.Findings[0].Edits, report)
			assert.Equal(t, tt.file, report.Findings[0].Edits[0].File)
			applyDiff(t, report, root)

			checktest.Finds(t, discover(t, root), opts)
			patched, err := os.ReadFile(filepath.Join(root, tt.file))
			require.NoError(t, err)
			assert.Empty(t, cmp.Diff(tt.good[tt.file], string(patched)))
		})
	}

	t.Run("none where the certificate fits both sides", func(t *testing.T) {
		member := ca.Issue(t, checktest.Spec{Hosts: []string{"192.0.2.1", "192.0.2.9"}})
		broken := good.replace(t, kubeadmFile, "192.0.2.1", "192.0.2.9").
			with(files{"/pki/member.pem": string(member.Cert), "/pki/member-key.pem": string(member.Key)})
		report := checktest.Finds(t, discover(t, broken.tree(t)), opts, diag.EndpointNotServed)
		assert.Empty(t, report.Findings[0].Edits)
	})
}

func TestEditsThatNeedTheLiveCluster(t *testing.T) {
	t.Parallel()
	c := etcdtest.New(t, etcdtest.Options{Members: 3})
	api := files{
		"/etc/kubernetes/apiserver": "KUBE_ETCD_SERVERS=--etcd-servers=" + strings.Join(c.Endpoints(), ",") + "\n",
	}

	root := api.replace(t, "/etc/kubernetes/apiserver", "\n", ",http://127.0.0.1:1\n").tree(t)
	applyDiff(t, checktest.Finds(t, discover(t, root), patient, diag.EndpointNotServed), root)
	checktest.Finds(t, discover(t, root), patient)

	joiner, err := c.AddUnstarted(false)
	require.NoError(t, err)
	unit := "[Service]\nExecStart=/bin/etcd \\\n" + strings.Join(joiner.Flags(), " \\\n") + "\n"
	node := api.with(files{unitFile: unit})
	for want, broken := range map[diag.Code]files{
		diag.MemberCountMismatch: node.replace(t, unitFile, "etcd3="+c.Members[2].PeerURL+",", ""),
		diag.ConfigInvalid:       node.replace(t, unitFile, "state=existing", "state=new"),
	} {
		root := broken.tree(t)
		applyDiff(t, checktest.Finds(t, discover(t, root), patient, want), root)
		checktest.Finds(t, discover(t, root), patient, diag.MemberUnstarted)
	}
}
