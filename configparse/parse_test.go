package configparse_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
)

type files map[string]string

func (f files) parse() *configparse.Config {
	var list []configparse.File
	for _, path := range slices.Sorted(maps.Keys(f)) {
		list = append(list, configparse.File{Path: path, Data: append([]byte{}, f[path]...)})
	}
	return configparse.Parse("", list...)
}

func programs(cfg *configparse.Config) []*configparse.Program {
	all := slices.Concat(cfg.Etcd, cfg.Cloud)
	if cfg.APIServer != nil {
		all = append(all, cfg.APIServer)
	}
	return all
}

// stated lists each setting that a file states, as "flag=value file:line".
func stated(cfg *configparse.Config) []string {
	var out []string
	for _, p := range programs(cfg) {
		for _, flag := range slices.Sorted(maps.Keys(p.Settings)) {
			if s := p.Settings[flag]; s.Origin == configparse.OriginDefault {
				continue
			} else if s.Unknown {
				out = append(out, fmt.Sprintf("%s=? %s", flag, s.Source))
			} else {
				out = append(out, fmt.Sprintf("%s=%s %s", flag, s.Value, s.Source))
			}
		}
	}
	return out
}

func findings(cfg *configparse.Config) []diag.Finding {
	all := slices.Clone(cfg.Findings)
	for _, p := range programs(cfg) {
		all = append(all, p.Validate()...)
	}
	return all
}

// verdicts lists each finding as "severity code file:line".
func verdicts(cfg *configparse.Config) []string {
	var out []string
	for _, f := range findings(cfg) {
		out = append(out, strings.TrimSpace(fmt.Sprintf("%s %s %s", f.Severity, f.Code, f.Evidence[0])))
	}
	return out
}

func unit(lines ...string) string { return "[Service]\n" + strings.Join(lines, "\n") + "\n" }

func pod(name, container string) string {
	return "apiVersion: v1\nkind: Pod\nmetadata: {name: " + name + "}\nspec:\n  containers:\n  - " + strings.ReplaceAll(container, "\n", "\n    ") + "\n"
}

func kubeadm(version, body string) string {
	return "apiVersion: kubeadm.k8s.io/" + version + "\nkind: ClusterConfiguration\n" + body + "\n"
}

var readable = []struct {
	name  string
	files files
	want  []string
}{
	{"unit with continuations, comments and both flag forms", files{"e.service": unit(`ExecStart = -/usr/bin/etcd -name a \`, `# --name=no \`, `  --data-dir="/a b" --client-cert-auth \`, `  --wal-dir='/w'`)},
		[]string{"client-cert-auth=true e.service:4", "data-dir=/a b e.service:4", "name=a e.service:2", "wal-dir=/w e.service:5"}},
	{"the last of a repeated flag", files{"e.service": unit(`ExecStart=/usr/bin/etcd --name=a \`, ` --name=b`)}, []string{"name=b e.service:3"}},
	{"unit variables and specifiers", files{"etcd.service": unit(`Environment="OPTS=--wal-dir /w" ETCD_NAME=%H`, `Environment=D=/d`, `ExecStart=/usr/bin/etcd $OPTS $UNSET --data-dir=${D}/%p`)},
		[]string{"data-dir=/d/etcd etcd.service:4", "name=? etcd.service:2", "wal-dir=/w etcd.service:2"}},
	{"a variable leads to its own file", files{"e.service": unit("EnvironmentFile=/opt/e.conf", "ExecStart=/usr/bin/etcd --name=${N}"), "e.conf": "ETCD_DATA_DIR=/d\nN='a'\n"},
		[]string{"data-dir=/d e.conf:1", "name=a e.conf:2"}},
	{"a drop-in resets ExecStart", files{"etcd.service": unit("ExecStart=/usr/bin/etcd --name=old"), "etcd.service.d/a.conf": unit("ExecStart=", `ExecStart=/bin/bash -c "GOMAXPROCS=$(nproc) /usr/bin/etcd --name=\"new\""`)},
		[]string{"name=new etcd.service.d/a.conf:3"}},
	{"docker run has flags of its own", files{"e.service": unit("ExecStart=/usr/bin/docker run --rm --name box -e ETCD_DATA_DIR=/d -v /h:/d quay.io/coreos/etcd:v3.5.9 etcd --name a")},
		[]string{"data-dir=/d e.service:2", "name=a e.service:2"}},
	{"env file", files{"etcd.conf": "#[member]\n#ETCD_NAME=no\nETCD_NAME = \"a\"\nexport ETCD_DATA_DIR='/d'\nETCD_WAL_DIR=\nETCDCTL_API=3\nETCD_CLIENT_CERT_AUTH=True"},
		[]string{"client-cert-auth=True etcd.conf:7", "data-dir=/d etcd.conf:4", "name=a etcd.conf:3"}},
	{"flags in a continued variable", files{"apiserver": "KUBE_API_ARGS=\"--v=2 \\\n  --etcd_servers=http://a:1\\\n  --etcd-prefix /p\""},
		[]string{"etcd-prefix=/p apiserver:3", "etcd-servers=http://a:1 apiserver:2"}},
	{"repeated endpoints append", files{"a.sh": "#!/bin/sh\nkube-apiserver --etcd-servers=http://a:1 \\\n --etcd-servers=http://b:1"}, []string{"etcd-servers=http://a:1,http://b:1 a.sh:2"}},
	{"script with variables, an array and a source", files{
		"run.sh": "#!/bin/bash\nset -e\n. /etc/vars\nDIR=/d\nARGS=(--name \"$ETCD_N\")\nif true; then W=/w; fi\nnohup etcd \"${ARGS[@]}\" --data-dir $DIR --wal-dir=$W --cors=$(hostname) >log 2>&1 &", "vars": "ETCD_N=a"},
		[]string{"cors=? run.sh:7", "data-dir=/d run.sh:4", "name=a vars:1", "wal-dir=? run.sh:7"}},
	{"pod with command, args and env", files{"p.yaml": pod("etcd", "command: [etcd]\nargs:\n- --name=$(N)\n- --data-dir\n- /d\n- --wal-dir=$(IP)\nenv:\n- {name: N, value: one}\n- {name: IP, valueFrom: {}}")},
		[]string{"data-dir=/d p.yaml:10", "name=one p.yaml:13", "wal-dir=? p.yaml:11"}},
	{"pod with a folded shell command", files{"p.yaml": pod("api", "command:\n- /bin/sh\n- -c\n- mkfifo /p; (tee -a /l < /p & ) ; exec /usr/local/bin/kube-apiserver\n  --etcd-servers=http://a:1 > /p 2>&1")},
		[]string{"etcd-servers=http://a:1 p.yaml:10"}},
	{"go-runner and hyperkube", files{"p.yaml": pod("api", "command: [/go-runner]\nargs: [--log-file=/l, /hyperkube, apiserver, --etcd-servers=http://a:1]")}, []string{"etcd-servers=http://a:1 p.yaml:7"}},
	{"the image's entry point", files{"p.yaml": pod("etcd", "image: example.test/etcd:3.5.9-0\nargs: [--name=a]")}, []string{"name=a p.yaml:7"}},
	{"etcd YAML", files{"e.yml": "name: 'a'\ndata-dir:\ninitial-cluster-state: new\npeer-transport-security:\n  client-cert-auth: yes\n  allowed-cn: [x, z]"},
		[]string{"initial-cluster-state=new e.yml:3", "name=a e.yml:1", "peer-cert-allowed-cn=x,z e.yml:6", "peer-client-cert-auth=true e.yml:5"}},
	{"kubeadm v1beta2, where extraArgs win", files{"k.yaml": kubeadm("v1beta2", "apiServer:\n  extraArgs:\n    etcd-cafile: /x\netcd:\n  external:\n    caFile: /ca\n    endpoints:\n    - https://a:1\n    - https://b:1")},
		[]string{"etcd-cafile=/x k.yaml:5", "etcd-servers=https://a:1,https://b:1 k.yaml:9"}},
	{"kubeadm v1beta4 among other documents", files{"k.yaml": "kind: KubeletConfiguration\n---\n" + kubeadm("v1beta4", "etcd:\n  local:\n    extraArgs:\n    - name: advertise-client-urls\n      value: https://a:1")},
		[]string{"advertise-client-urls=https://a:1 k.yaml:9", "etcd-servers=https://a:1 k.yaml:9"}},
	{"kubeadm's ConfigMap", files{"cm.yaml": "apiVersion: v1\nkind: ConfigMap\ndata:\n  ClusterConfiguration: |\n    kind: ClusterConfiguration\n    etcd: {external: {endpoints: [http://a:1]}}"}, []string{"etcd-servers=http://a:1 cm.yaml:6"}},
	{"cloud config", files{"cloud.conf": "[Global]\nAuth-URL = \"https://k:5000/v3\" ; x\npassword=p\n[BlockStorage]\nx=1"}, []string{"auth-url=https://k:5000/v3 cloud.conf:2"}},
	{"a Markdown fence", files{"paste": "```yaml\ndata-dir: /d\n```"}, []string{"data-dir=/d paste:2"}},
	{"a prompt around a paste", files{"paste": "[root@m ~]# cat /etc/etcd/etcd.conf\nETCD_NAME=a\n[root@m ~]# "}, []string{"name=a paste:2"}},
}

func TestReadsEachFormat(t *testing.T) {
	for _, tt := range readable {
		t.Run(tt.name, func(t *testing.T) {
			cfg := tt.files.parse()
			assert.Empty(t, cmp.Diff(tt.want, stated(cfg)))
			assert.Empty(t, verdicts(cfg))
		})
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	changes := map[string]func(string) string{
		"CRLF":                 func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"BOM":                  func(s string) string { return "\ufeff" + s },
		"trailing blank lines": func(s string) string { return s + "\n\n\n" },
	}
	for name, change := range changes {
		for _, tt := range readable {
			t.Run(name+"/"+tt.name, func(t *testing.T) {
				changed := files{}
				for path, text := range tt.files {
					changed[path] = change(text)
				}
				cfg := changed.parse()
				if found := findings(cfg); len(found) > 0 {
					assert.Contains(t, found[0].Summary, name, "where the real reader chokes, the finding names the cause")
				} else {
					assert.Empty(t, cmp.Diff(tt.want, stated(cfg)))
				}
			})
		}
	}
}

var faulty = []struct {
	name    string
	files   files
	want    []string
	mention string
}{
	{"binary", files{"f": "\x7fELF\x00\x01"}, []string{"error config-unreadable f"}, "binary"},
	{"too large", files{"f": strings.Repeat("#", 1<<20+1)}, []string{"error config-unreadable f"}, "1 MiB"},
	{"deep YAML", files{"f": "kind: Pod\na: " + strings.Repeat("[", 100) + strings.Repeat("]", 100)}, []string{"error config-unreadable f"}, "64 levels"},
	{"YAML aliases that multiply", files{"f": "kind: Pod\n" + laughs()}, []string{"error config-unreadable f"}, "aliases"},
	{"a script that sources itself", files{"/a.sh": "#!/bin/sh\n. /a.sh\netcd --name=a"}, []string{"error config-unreadable /a.sh:2"}, "deeper"},
	{"deep shell", files{"a.sh": "#!/bin/sh\netcd " + strings.Repeat("$(", 5000)}, []string{"error config-unreadable a.sh"}, "limit"},
	{"too many endpoints", files{"a.sh": "kube-apiserver --etcd-servers=" + strings.Repeat("a:1,", 300)}, []string{"error config-unreadable a.sh:1"}, "256"},
	{"too many members", files{"f": "ETCD_INITIAL_CLUSTER=" + strings.Repeat("a=http://a:1,", 300)}, []string{"error config-unreadable f:1"}, "256"},
	{"variables that double", files{"f": "#!/bin/sh\nA=x\n" + strings.Repeat("A=$A$A\n", 50) + "etcd --name=$A"}, []string{"error config-unreadable f"}, "expand"},
	{"Compose", files{"f": "services:\n  etcd:\n    image: etcd"}, []string{"warning config-unreadable f"}, "out of scope"},
	{"Helm", files{"f": "kind: Pod\nname: {{ .Values.name }}"}, []string{"warning config-unreadable f"}, "Helm"},
	{"k3s", files{"f": "datastore-endpoint: https://a:1"}, []string{"warning config-unreadable f"}, "k3s"},
	{"kubeadm v1alpha", files{"f": "apiVersion: kubeadm.k8s.io/v1alpha2\nkind: MasterConfiguration"}, []string{"warning config-unreadable f:1"}, "v1alpha"},

	{"lost backslash in a unit", files{"f": unit(`ExecStart=/bin/etcd --name=a`, `  --data-dir=/d`)}, []string{"error config-syntax f:2"}, "drops --data-dir"},
	{"space after a backslash", files{"f": unit(`ExecStart=/bin/etcd --name=a \ `, `  --data-dir=/d`)}, []string{"error config-syntax f:2"}, "white space"},
	{"blank line in a command", files{"f": unit(`ExecStart=/bin/etcd --name=a \`, ``, `  --data-dir=/d`)}, []string{"error config-syntax f:3"}, "blank"},
	{"lost backslash in a script", files{"f": "#!/bin/sh\netcd --name=a\n --data-dir=/d"}, []string{"error config-syntax f:2"}, "the shell"},
	{"script that does not parse", files{"f": "#!/bin/sh\netcd --name='a"}, []string{"error config-syntax f:2"}, "quote"},
	{"unclosed quote in an env file", files{"f": "ETCD_NAME=\"a\nETCD_DATA_DIR=/d\n"}, []string{"error config-syntax f:1"}, "never closed"},
	{"comment after a value", files{"e.service": unit("EnvironmentFile=/f", "ExecStart=/bin/etcd"), "f": "ETCD_NAME=a # mine"}, []string{"error config-syntax f:1"}, "comment"},
	{"UTF-16 unit", files{"f": utf16(unit("ExecStart=/bin/etcd"))}, []string{"error config-syntax f:1"}, "UTF-16"},
	{"tab in YAML", files{"f": kubeadm("v1beta4", "etcd:\n\tlocal: {}")}, []string{"error config-syntax f:4"}, "tab"},
	{"non-breaking space in YAML", files{"f": kubeadm("v1beta4", "etcd:\u00a0{}\na: b")}, []string{"error config-syntax f:3"}, "non-breaking"},
	{"lost indentation", files{"f": kubeadm("v1beta4", "etcd:\nexternal:\nendpoints:\n- http://a:1")}, []string{"error config-syntax f:4"}, "indentation"},
	{"a flag indented too far", files{"f": pod("etcd", "command:\n- etcd\n- --name=a\n - --data-dir=/d")}, []string{"error config-syntax f:9"}, "indented"},
	{"two files in one paste", files{"f": "$ cat a\nETCD_NAME=a\n$ cat b\nname: b"}, []string{"error config-syntax f:3"}, "several"},
	{"a pod without the host's network", files{"f": pod("etcd", "command: [etcd, '--listen-client-urls=http://127.0.0.1:1', '--advertise-client-urls=http://a:1']")}, []string{"warning config-address-not-local f:6"}, "hostNetwork"},
	{"lost separator", files{"f": "kind: InitConfiguration\n" + kubeadm("v1beta4", "")}, []string{"error config-syntax f:3"}, "---"},
	{"separator as an em dash", files{"f": "kind: InitConfiguration\n—\n" + kubeadm("v1beta4", "")}, []string{"error config-syntax f:2"}, "web form"},
	{"a number as a pod's variable", files{"f": pod("etcd", "command: [etcd]\nenv: [{name: ETCD_SNAPSHOT_COUNT, value: 10}]")}, []string{"error config-syntax f:7"}, "string"},
	{"underscore in a cloud config", files{"f": "[Global]\nauth-url=https://k\nca_file=/ca"}, []string{"error config-syntax f:3"}, "underscore"},

	{"template tag", files{"f": "ETCD_NAME={{ etcd_member_name }}"}, []string{"error config-unresolved f:1"}, "{{ etcd_member_name }}"},
	{"template tag in YAML", files{"f": kubeadm("v1beta4", "etcd:\n  external:\n    endpoints:\n    - {{ url }}")}, []string{"error config-unresolved f:6"}, "{{ url }}"},
	{"variable that nothing sets", files{"f": unit("ExecStart=/bin/etcd --name=${N}")}, []string{"error config-unresolved f:2"}, "${N}"},
	{"systemd leaves $N inside a word", files{"f": unit("Environment=N=a", "ExecStart=/bin/etcd --name=$N")}, []string{"error config-unresolved f:3"}, "$N"},

	{"flag and variable", files{"f": unit("Environment=ETCD_NAME=a", "ExecStart=/bin/etcd --name=a")}, []string{"error config-conflict f:3"}, "newest is assumed"},
	{"flag and variable before 3.4", files{"f": pod("etcd", "image: etcd:3.3.1\nargs: [--name=a]\nenv: [{name: ETCD_NAME, value: b}]")}, []string{"warning config-ignored f:7"}, "no effect"},
	{"two files for one member", files{"a.conf": "ETCD_DATA_DIR=/a", "b.yml": "data-dir: /b"}, []string{"warning config-conflict a.conf:1"}, "data-dir"},
	{"flags beside a config file", files{"f": unit("ExecStart=/bin/etcd --config-file=/e.yml --wal-dir=/w"), "e.yml": "data-dir: /d"}, []string{"warning config-ignored f:2"}, "--wal-dir"},
	{"export under systemd", files{"e.service": unit("EnvironmentFile=/f", "ExecStart=/bin/etcd"), "f": "export ETCD_NAME=a"}, []string{"error config-ignored f:1"}, "export"},
	{"TLS key at the top of etcd's YAML", files{"f": "data-dir: /d\ncert-file: /c"}, []string{"warning config-ignored f:2"}, "cert-file"},
	{"misspelt variable", files{"f": "ETCD_NAME=a\nETCD_LISTEN_CLIENT_URL=http://a:1"}, []string{"info config-ignored f:2"}, "only warns"},
	{"misspelt kubeadm key", files{"f": kubeadm("v1beta4", "etcd:\n  external:\n    endpoints: [https://a:1]\n    cafile: /ca")}, []string{"error config-ignored f:6"}, "cafile"},
	{"tls-insecure that is not exactly true", files{"f": "[Global]\nauth-url=https://k\ntls-insecure=True"}, []string{"warning config-ignored f:3"}, "exactly"},

	{"removed flag", files{"f": pod("etcd", "image: etcd:3.6.1\nargs: [--enable-v2]")}, []string{"error config-flag-unsupported f:7"}, "removed in 3.6"},
	{"flag of a later version", files{"f": pod("etcd", "image: etcd:3.5.1\nargs: [--max-learners=2]")}, []string{"error config-flag-unsupported f:7"}, "needs etcd 3.6"},
	{"misspelt API server flag", files{"f": "kube-apiserver --etcd-server=http://a:1"}, []string{"error config-flag-unsupported f:1"}, "no flag"},
	{"boolean with a separate value", files{"f": "etcd --client-cert-auth false"}, []string{"error config-invalid f:1"}, "not a flag"},
	{"space in the endpoint list", files{"f": "kube-apiserver --etcd-servers=http://a:1, http://b:1"}, []string{"error config-invalid f:1"}, "http://b:1"},
	{"malformed override", files{"f": "kube-apiserver --etcd-servers=http://a:1 --etcd-servers-overrides=/events#http://a:2,http://b:2"}, []string{"error config-invalid f:1"}, "group/resource"},
	{"no endpoints", files{"f": "kube-apiserver --v=2"}, []string{"error config-invalid f"}, "not set"},
	{"extraArgs of the other version", files{"f": kubeadm("v1beta4", "apiServer:\n  extraArgs:\n    v: \"2\"")}, []string{"error config-invalid f:4"}, "list"},
	{"relative path", files{"f": unit("ExecStart=/bin/etcd --data-dir=var/lib/etcd")}, []string{"warning config-relative-path f:2"}, "var/lib/etcd"},
}

func laughs() string {
	text := "a0: &a0 [x]\n"
	for i := 1; i < 30; i++ {
		text += fmt.Sprintf("a%d: &a%d [*a%d, *a%d]\n", i, i, i-1, i-1)
	}
	return text
}

func utf16(ascii string) string {
	return "\xff\xfe" + strings.Join(strings.Split(ascii, ""), "\x00") + "\x00"
}

func TestPredictsWhatReadersRefuse(t *testing.T) {
	for _, tt := range faulty {
		t.Run(tt.name, func(t *testing.T) {
			cfg := tt.files.parse()
			require.Empty(t, cmp.Diff(tt.want, verdicts(cfg)), findings(cfg))
			assert.Contains(t, findings(cfg)[0].Summary, tt.mention)
			assert.NotEmpty(t, findings(cfg)[0].Fix)
		})
	}
}

func TestHostPath(t *testing.T) {
	p := &configparse.Program{Dir: "/", Container: &configparse.Container{Mounts: map[string]string{"/pki": "/etc/pki", "/pki/etcd": "/srv", "/tmp": ""}}}
	for _, tt := range []struct {
		path, want string
		mounted    bool
	}{
		{"/pki/ca.crt", "/etc/pki/ca.crt", true},
		{"/pki/etcd/ca.crt", "/srv/ca.crt", true},
		{"pki/ca.crt", "/etc/pki/ca.crt", true},
		{"/pki-etcd/ca.crt", "/pki-etcd/ca.crt", false},
		{"/pki/../ca.crt", "/ca.crt", false},
		{"/tmp/ca.crt", "", true},
	} {
		got, mounted := p.HostPath(tt.path)
		assert.Equal(t, tt.want, got, tt.path)
		assert.Equal(t, tt.mounted, mounted, tt.path)
	}
}

func TestFromKubeadm(t *testing.T) {
	type object = map[string]any
	cfg, err := configparse.FromKubeadm(object{"etcd": object{"external": object{"endpoints": []string{"http://a:1", "http://b:1"}}}})
	require.NoError(t, err)
	assert.Equal(t, []string{"etcd-servers=http://a:1,http://b:1 "}, stated(cfg))

	_, err = configparse.FromKubeadm(object{"other": 1})
	require.ErrorIs(t, err, configparse.ErrNotFound)
	_, err = configparse.FromKubeadm(make(chan int))
	require.Error(t, err)
}

// FuzzParse reaches every format, as the content decides which reader runs.
func FuzzParse(f *testing.F) {
	for _, tt := range readable {
		texts := slices.Sorted(maps.Values(tt.files))
		f.Add(texts[0], texts[len(texts)-1])
	}
	for _, tt := range faulty {
		if texts := slices.Sorted(maps.Values(tt.files)); len(texts[0]) < 1000 {
			f.Add(texts[0], texts[len(texts)-1])
		}
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		cfg := files{"etcd.service": first, "f": second}.parse()
		for _, found := range findings(cfg) {
			require.NotEmpty(t, found.Evidence, found)
			require.NotEmpty(t, found.Fix, found)
		}
		for _, p := range programs(cfg) {
			for _, s := range p.Settings {
				require.False(t, strings.ContainsAny(s.Value, "\ue000\ue001") && !strings.Contains(first+second, `\`), "an internal mark is left in %q", s.Value)
			}
		}
	})
}

func BenchmarkParse(b *testing.B) {
	for _, flags := range []int{30, 300} {
		text := pod("api", "command:\n- kube-apiserver\n- --etcd-servers=https://a:1"+strings.Repeat("\n- --other=value", flags))
		b.Run(fmt.Sprint(flags, " flags"), func(b *testing.B) {
			for b.Loop() {
				files{"pod.yaml": text}.parse()
			}
		})
	}
}
