package etcdcheck_test

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/checktest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/etcdtest"
)

var update = flag.Bool("update", false, "rewrite the golden reports")

func TestOffline(t *testing.T) {
	t.Parallel()
	good := installed(t, checktest.NewCA(t, "ca"), "1")
	dials := func(urls ...string) files {
		return good.replace(t, kubeadmFile, "https://192.0.2.1:2379", strings.Join(urls, "\n    - "))
	}
	const unusable, unknown = etcdcheck.Unusable, etcdcheck.Unknown
	type codes = []diag.Code
	tests := []struct {
		name    string
		files   files
		opts    etcdcheck.Options
		verdict etcdcheck.Verdict
		want    codes
	}{
		{name: "correct", files: good, verdict: unknown},
		{name: "other members, known from initial-cluster", files: dials("https://192.0.2.2:2379", "https://192.0.2.3:2379"), verdict: unknown},
		{name: "a name, which offline may be anything", files: dials("https://etcd.example:2379"), verdict: unknown},
		{name: "a wildcard, which may be any address", files: dials("https://192.0.2.9:2379").replace(t, envFile, `LISTEN_CLIENT_URLS="https://192.0.2.1`, `LISTEN_CLIENT_URLS="https://0.0.0.0`), verdict: unknown},
		{name: "before kubeadm init", files: files{kubeadmFile: "apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration"}, verdict: unknown},
		{name: "no endpoint matches", files: dials("https://192.0.2.9:2379"), verdict: unusable, want: codes{diag.EndpointNotServed}},
		{name: "one endpoint does not match", files: dials("https://192.0.2.1:2379", "https://192.0.2.9:2379"), verdict: unknown, want: codes{diag.EndpointNotServed}},
		{name: "one wrong port throughout", files: dials("https://192.0.2.1:2399", "https://192.0.2.2:2399"), verdict: unusable, want: codes{diag.EndpointNotServed}},
		{name: "a misspelt variable that leaves etcd on localhost", files: good.replace(t, envFile, "LISTEN_CLIENT_URLS", "LISTEN_CLIENT_URL"), verdict: unusable, want: codes{diag.ConfigIgnored, diag.EndpointNotServed}},
		{name: "a declared load balancer", files: dials("https://192.0.2.9:2379"), opts: etcdcheck.Options{LoadBalancers: []string{"192.0.2.9:2379"}}, verdict: unknown},
		{name: "an ignored code", files: dials("https://192.0.2.9:2379"), opts: etcdcheck.Options{Ignore: codes{diag.EndpointNotServed}}, verdict: unknown},
		{name: "plaintext off the host", files: files{kubeadmFile: "kind: ClusterConfiguration\netcd: {external: {endpoints: [http://192.0.2.1:2379]}}"}, verdict: unknown, want: codes{diag.TLSInsecure}},
		{name: "a member that cannot start takes its endpoint with it", files: good.replace(t, envFile, "ETCD_NAME=m1", "ETCD_NAME=other"), verdict: unusable, want: codes{diag.ConfigInvalid}},
		{name: "a flag that this version has", files: good.replace(t, unitFile, "bin/etcd", "bin/etcd --enable-v2"), opts: etcdcheck.Options{EtcdVersion: "3.5.30"}, verdict: unknown},
		{name: "a flag that the newest lacks", files: good.replace(t, unitFile, "bin/etcd", "bin/etcd --enable-v2"), verdict: unusable, want: codes{diag.ConfigFlagUnsupported}},
		{name: "too old for kubeadm", files: good, opts: etcdcheck.Options{EtcdVersion: "3.4.16", KubernetesVersion: "1.34.3"}, verdict: unknown, want: codes{diag.ClusterVersionUnsupported}},
		{name: "old enough for its Kubernetes", files: good, opts: etcdcheck.Options{EtcdVersion: "3.4.16", KubernetesVersion: "1.29"}, verdict: unknown},
		{name: "a broken file, and the other checks still run", files: good.with(files{kubeadmFile: "\x00", "/pki/member-key.pem": "junk"}), verdict: unknown, want: codes{diag.ConfigUnreadable, diag.TLSFileInvalid}},
		{name: "a certificate outside the pod's mounts", files: files{"/ca": good["/pki/ca.pem"], apiManifest: "kind: Pod\nspec: {containers: [{command: [kube-apiserver, '--etcd-servers=https://a:1', --etcd-cafile=/ca]}]}"},
			verdict: unusable, want: codes{diag.TLSFileUnreadable}},
		{name: "a data dir that is a file", files: good.with(files{"/var/lib/etcd": ""}), verdict: unusable, want: codes{diag.MemberDataUnwritable}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			tt.opts.Offline = true
			tt.opts.Dial = func(context.Context, string, string) (net.Conn, error) {
				t.Error("an offline check dialled")
				return nil, net.ErrClosed
			}
			report := checktest.Finds(t, discover(t, tt.files.tree(t)), tt.opts, tt.want...)
			assert.Equal(t, tt.verdict, report.Verdict, report)
			if tt.verdict == unusable {
				assert.Error(t, report.Err())
			}
		})
	}
}

func TestNothingToCheck(t *testing.T) {
	t.Parallel()
	_, err := etcdcheck.Run(t.Context(), checktest.Rendered(files{"compose.yml": "services: {}"}), offline)
	require.ErrorIs(t, err, etcdcheck.ErrNothingToCheck)
	require.ErrorContains(t, err, "compose.yml")
	_, err = etcdcheck.Run(t.Context(), nil, offline)
	require.ErrorIs(t, err, etcdcheck.ErrNothingToCheck)
	require.ErrorContains(t, etcdcheck.Judge(offline).Err(), "no observation")
}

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
	units := good.replace(t, unitFile, "bin/etcd\n", "bin/etcd \\\n  --snapshot-count=5 \\\n  --memory-mlock=false\n").with(files{
		apiUnit: "[Service]\nExecStart=/bin/kube-apiserver \\\n  --etcd-servers=https://192.0.2.1:2379,https://192.0.2.2:2379 \\\n  --etcd-cafile=/pki/ca.pem --etcd-certfile=/pki/client.pem --etcd-keyfile=/pki/client-key.pem",
	})
	delete(units, kubeadmFile)
	crlf := good.replace(t, kubeadmFile, "\n", "\r\n")
	both := good.replace(t, envFile, `LISTEN_CLIENT_URLS="https://192.0.2.1:2379`, `LISTEN_CLIENT_URLS="https://127.0.0.1:2379,https://192.0.2.1:2379`)
	tests := []struct {
		name           string
		good           files
		file, from, to string
		want           diag.Code
	}{
		{"the endpoint, which the certificate contradicts", good, kubeadmFile, "192.0.2.1", "192.0.2.9", diag.EndpointNotServed},
		{"the same with CRLF", crlf, kubeadmFile, "192.0.2.1", "192.0.2.9", diag.EndpointNotServed},
		{"the listen address, which the certificate contradicts", good, envFile, "192.0.2.1:2379", "192.0.2.9:2379", diag.EndpointNotServed},
		{"a listener on loopback only", both, envFile, `127.0.0.1:2379,https://192.0.2.1:2379`, `127.0.0.1:2379`, diag.EndpointNotServed},
		{"the peer port", good, kubeadmFile, "2379", "2380", diag.EndpointWrongPort},
		{"no port", good, kubeadmFile, ":2379", "", diag.EndpointInvalid},
		{"the scheme", good, kubeadmFile, "https", "http", diag.EndpointSchemeMismatch},
		{"the scheme of a whole list", units, apiUnit, "https", "http", diag.EndpointSchemeMismatch},
		{"one item of a list", units, apiUnit, "1:2379,", "1:2380,", diag.EndpointWrongPort},
		{"the CA", good, kubeadmFile, "/pki/ca.pem", "/pki/other.pem", diag.TLSServerUntrusted},
		{"the CA, on a last line without a newline", units, apiUnit, "/pki/ca.pem", "/pki/other.pem", diag.TLSServerUntrusted},
		{"a misspelt key", good, kubeadmFile, "caFile", "cafile", diag.ConfigIgnored},
		{"a slash after a URL", good, envFile, "LISTEN_PEER_URLS=https://192.0.2.1:2380", "LISTEN_PEER_URLS=https://192.0.2.1:2380/", diag.ConfigInvalid},
		{"export", good, envFile, "\nETCD_PEER", "\nexport ETCD_PEER", diag.ConfigIgnored},
		{"a lost backslash", units, unitFile, "count=5 \\", "count=5", diag.ConfigSyntax},
		{"a space after a backslash", units, unitFile, "count=5 \\", "count=5 \\ ", diag.ConfigSyntax},
		{"a removed flag", units, unitFile, "  --snapshot", "  --enable-v2=true \\\n  --snapshot", diag.ConfigFlagUnsupported},
		{"a renamed flag", units, unitFile, "--memory", "--experimental-memory", diag.ConfigFlagUnsupported},
		{"a misspelt flag", units, unitFile, "snapshot-count", "snapshot-cont", diag.ConfigFlagUnsupported},
		{"a flag that repeats its variable", units, unitFile, "  --snapshot", "  --name=m1 \\\n  --snapshot", diag.ConfigConflict},
	}
	opts := etcdcheck.Options{Offline: true, EtcdVersion: "3.7.0"}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			root := tt.good.replace(t, tt.file, tt.from, tt.to).tree(t)
			report := run(t, discover(t, root), opts)
			require.Equal(t, tt.want, report.Findings[0].Code, report)
			applyDiff(t, report, root)

			checktest.Finds(t, discover(t, root), opts)
			patched, err := os.ReadFile(filepath.Join(root, tt.file))
			require.NoError(t, err)
			assert.Empty(t, cmp.Diff(tt.good[tt.file], string(patched)))
		})
	}

	t.Run("none where the certificate fits both sides", func(t *testing.T) {
		member := ca.Issue(t, checktest.Spec{Hosts: []string{"192.0.2.1", "192.0.2.9"}})
		broken := good.replace(t, kubeadmFile, "192.0.2.1", "192.0.2.9").with(files{"/pki/member.pem": string(member.Cert), "/pki/member-key.pem": string(member.Key)})
		assert.Empty(t, checktest.Finds(t, discover(t, broken.tree(t)), opts, diag.EndpointNotServed).Findings[0].Edits)
	})
}

func TestEditsThatNeedTheLiveCluster(t *testing.T) {
	t.Parallel()
	c := etcdtest.New(t, etcdtest.Options{Members: 3})
	api := files{"/etc/kubernetes/apiserver": "KUBE_ETCD_SERVERS=--etcd-servers=" + strings.Join(c.Endpoints(), ",") + "\n"}

	root := api.replace(t, "/etc/kubernetes/apiserver", "\n", ",http://127.0.0.1:1\n").tree(t)
	applyDiff(t, checktest.Finds(t, discover(t, root), patient, diag.EndpointNotServed), root)
	checktest.Finds(t, discover(t, root), patient)

	joiner, err := c.AddUnstarted(false)
	require.NoError(t, err)
	node := api.with(files{unitFile: "[Service]\nExecStart=/bin/etcd \\\n" + strings.Join(joiner.Flags(), " \\\n") + "\n"})
	for want, broken := range map[diag.Code]files{
		diag.MemberCountMismatch: node.replace(t, unitFile, "etcd3="+c.Members[2].PeerURL+",", ""),
		diag.ConfigInvalid:       node.replace(t, unitFile, "state=existing", "state=new"),
	} {
		root := broken.tree(t)
		applyDiff(t, checktest.Finds(t, discover(t, root), patient, want), root)
		checktest.Finds(t, discover(t, root), patient, diag.MemberUnstarted)
	}
}

func TestIncidents(t *testing.T) {
	t.Parallel()
	tests := []struct {
		files    string
		first    diag.Code
		mentions []string
	}{
		{"floating-address/kubeadm.yaml floating-address/etcd.conf", diag.EndpointNotServed, []string{"kubeadm.yaml:16", "etcd.conf:4"}},
		{"floating-address/kubeadm.yaml floating-address/etcd.conf floating-address/etcd.yml", diag.EndpointNotServed, []string{"config-conflict", "key-file"}},
		{"floating-address/pasted-kubeadm.yaml", diag.ConfigSyntax, []string{"pasted-kubeadm.yaml:5"}},
		{"hard-way/etcd.service hard-way/start-apiserver.sh hard-way/journal.txt", diag.ConfigFlagUnsupported, []string{"config-relative-path", "cluster-slow", "cluster-fragile"}},
		{"five-masters/member-list.txt five-masters/cluster-health.txt", diag.MemberIDMismatch, []string{"d57b28c1f4a6e903", "e0413bd6a87c95f2", "member-no-client-url"}},
		{"events-cluster/first-start.log", diag.MemberPeerURLMismatch, []string{"b61a7d3e40c9f218", "events-a1", "first-start.log:4"}},
		{"events-cluster/restart.log", diag.MemberStaleData, []string{"71***e0", "3c***f6"}},
		{"keystone/cloud_config keystone/join.yaml keystone/kubelet.log", diag.TLSServerUntrusted, []string{"ca-file", "unsafeSkipCAVerification"}},
	}
	for _, tt := range tests {
		t.Run(tt.files, func(t *testing.T) {
			var paths []string
			for name := range strings.FieldsSeq(tt.files) {
				paths = append(paths, "testdata/incidents/"+name)
			}
			in, err := etcdcheck.ReadInput("", paths...)
			require.NoError(t, err)
			report := run(t, in.Config, etcdcheck.Options{Offline: true, Transcripts: in.Transcripts})
			assert.Equal(t, tt.first, report.Findings[0].Code, report)
			for _, text := range tt.mentions {
				assert.Contains(t, report.String(), text)
			}
		})
	}
}

func TestWholeControlPlane(t *testing.T) {
	t.Parallel()
	ca := checktest.NewCA(t, "ca")
	third := installed(t, ca, "3")
	tests := []struct {
		name    string
		third   files
		clock   time.Duration
		want    diag.Code
		mention string
	}{
		{name: "all agree", third: third},
		{name: "initial-cluster in another order", third: third.replace(t, envFile, "m1=https://192.0.2.1:2380,m2=https://192.0.2.2:2380", "m2=https://192.0.2.2:2380,m1=https://192.0.2.1:2380")},
		{name: "another initial-cluster", third: third.replace(t, envFile, "m2=https://192.0.2.2:2380", "m2=https://192.0.2.7:2380"), want: diag.ConfigConflict, mention: "initial-cluster"},
		{name: "another token", third: third.replace(t, envFile, "hunter2", "hunter3"), want: diag.ConfigConflict, mention: "token"},
		{name: "one name twice", third: third.replace(t, envFile, "m1=", "m0=").replace(t, envFile, "m3", "m1"), want: diag.ConfigConflict, mention: `both call their member "m1"`},
		{name: "another CA", third: installed(t, checktest.NewCA(t, "ca"), "3"), want: diag.TLSServerUntrusted, mention: "same name"},
		{name: "a clock an hour ahead", third: third, clock: time.Hour, want: diag.ClusterClockSkew, mention: "node3"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			var observations []*etcdcheck.Observation
			for n, node := range []files{installed(t, ca, "1"), installed(t, ca, "2"), tt.third} {
				opts := etcdcheck.Options{Offline: true, Node: "node" + string(rune('1'+n)), Now: func() time.Time { return time.Now().Add(tt.clock * time.Duration(n/2)) }}
				observation := saveAndOpen(t, gather(t, discover(t, node.tree(t)), opts))
				require.Empty(t, etcdcheck.Judge(offline, observation).Findings, "no single node shows it")
				observations = append(observations, observation)
			}
			report := etcdcheck.Judge(etcdcheck.Options{Thresholds: etcdcheck.Thresholds{GatherSpread: time.Minute}}, observations...)
			assert.Len(t, report.Nodes, 3)
			if tt.want == "" {
				assert.Empty(t, report.Findings, report)
				return
			}
			require.NotEmpty(t, report.Findings)
			for _, f := range report.Findings {
				assert.Equal(t, tt.want, f.Code, report)
			}
			assert.Contains(t, report.Findings[0].Summary, tt.mention)
			assert.NotContains(t, report.String(), "hunter")
		})
	}
}

func TestOneWayReachability(t *testing.T) {
	t.Parallel()
	c := etcdtest.New(t, etcdtest.Options{Members: 3})
	var observations []*etcdcheck.Observation
	for i, m := range c.Members {
		opts := patient
		opts.Node, opts.Dial = m.Name, func(ctx context.Context, network, address string) (net.Conn, error) {
			if i == 0 && (address == hostPort(c.Members[2].ClientURL) || address == hostPort(c.Members[2].PeerURL)) {
				address = "127.0.0.1:1"
			}
			return (&net.Dialer{}).DialContext(ctx, network, address)
		}
		observations = append(observations, saveAndOpen(t, gather(t, m.Config(), opts)))
	}
	report := etcdcheck.Judge(patient, observations...)
	require.NotEmpty(t, report.Findings)
	for _, f := range report.Findings {
		assert.True(t, f.Code == diag.MemberUnreachable || f.Severity == diag.Info, report)
	}
	assert.Equal(t, "etcd1", report.Findings[0].Node)
	assert.Contains(t, report.Findings[0].Summary, "one way only")
}

func saveAndOpen(t *testing.T, observation *etcdcheck.Observation) *etcdcheck.Observation {
	t.Helper()
	data, err := json.Marshal(observation)
	require.NoError(t, err)
	opened := &etcdcheck.Observation{}
	require.NoError(t, json.Unmarshal(data, opened))
	require.Empty(t, cmp.Diff(etcdcheck.Judge(patient, observation), etcdcheck.Judge(patient, opened)), "saving loses nothing")
	return opened
}

// The stored files are never regenerated: every later release must open them whole.
func TestStoredFormatsOpenWhole(t *testing.T) {
	t.Parallel()
	reopen := func(name string, into any) {
		stored, err := os.ReadFile(filepath.Join("testdata", name))
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(stored, into))
		again, err := json.Marshal(into)
		require.NoError(t, err)
		assert.JSONEq(t, string(stored), string(again), name)
	}
	observation, stored := &etcdcheck.Observation{}, &etcdcheck.Report{}
	reopen("observation-1.json", observation)
	reopen("report-1.json", stored)

	report := etcdcheck.Judge(etcdcheck.Options{}, observation)
	assert.Equal(t, stored.Verdict, report.Verdict)
	assert.Equal(t, stored.Findings[0].Code, report.Findings[0].Code)

	var text bytes.Buffer
	require.NoError(t, report.WriteText(&text))
	if *update {
		require.NoError(t, os.WriteFile("testdata/report.txt", text.Bytes(), 0o600))
	}
	golden, err := os.ReadFile("testdata/report.txt")
	require.NoError(t, err)
	assert.Empty(t, cmp.Diff(string(golden), text.String()))

	require.ErrorContains(t, json.Unmarshal([]byte(`{"observation_format":2,"config":1}`), observation), "format 2")
}

func FuzzJudge(f *testing.F) {
	stored, err := os.ReadFile("testdata/observation-1.json")
	require.NoError(f, err)
	f.Add(stored)
	f.Add([]byte(`{"observation_format":1,"config":{"etcd":[{"name":"etcd"}],"apiserver":{"name":"kube-apiserver","settings":{"etcd-servers":{"value":"https://a:1"}}}},"members":[{}],"probes":[{"role":"endpoint","cluster":"main","url":"https://a:1","failure":"tls"}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		observation := &etcdcheck.Observation{}
		if json.Unmarshal(data, observation) == nil {
			require.NotContains(t, etcdcheck.Judge(etcdcheck.Options{}, observation, observation).String(), "\x1b")
		}
	})
}
