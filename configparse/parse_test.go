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
)

var readable = []struct {
	name  string
	files files
	want  []string
}{
	{
		name: "unit with continuations, comments and both flag forms",
		files: files{
			"e.service": unit(
				`ExecStart = -/usr/bin/etcd -name a \`,
				`# --name=no \`,
				`  --data-dir="/a b" --client-cert-auth \`,
				`  --wal-dir='/w'`,
			),
		},
		want: []string{
			"client-cert-auth=true e.service:4",
			"data-dir=/a b e.service:4",
			"name=a e.service:2",
			"wal-dir=/w e.service:5",
		},
	},
	{
		name:  "the last of a repeated flag",
		files: files{"e.service": unit(`ExecStart=/usr/bin/etcd --name=a \`, ` --name=b`)},
		want:  []string{"name=b e.service:3"},
	},
	{
		name: "unit variables and specifiers",
		files: files{
			"etcd.service": unit(
				`Environment="OPTS=--wal-dir /w" ETCD_NAME=%H`,
				`Environment=D=/d`,
				`ExecStart=/usr/bin/etcd $OPTS $UNSET --data-dir=${D}/%p`,
			),
		},
		want: []string{
			"data-dir=/d/etcd etcd.service:4",
			"name=? etcd.service:2",
			"wal-dir=/w etcd.service:2",
		},
	},
	{
		name: "a variable leads to its own file",
		files: files{
			"e.service": unit("EnvironmentFile=/opt/e.conf", "ExecStart=/usr/bin/etcd --name=${N}"),
			"e.conf":    "ETCD_DATA_DIR=/d\nN='a'\n",
		},
		want: []string{"data-dir=/d e.conf:1", "name=a e.conf:2"},
	},
	{
		name: "a drop-in resets ExecStart",
		files: files{
			"etcd.service": unit("ExecStart=/usr/bin/etcd --name=old"),
			"etcd.service.d/a.conf": unit(
				"ExecStart=",
				`ExecStart=/bin/bash -c "GOMAXPROCS=$(nproc) /usr/bin/etcd --name=\"new\""`,
			),
		},
		want: []string{"name=new etcd.service.d/a.conf:3"},
	},
	{
		name: "docker run has flags of its own",
		files: files{
			"e.service": unit(
				"ExecStart=/usr/bin/docker run --rm --name box -e ETCD_DATA_DIR=/d -v /h:/d " +
					"quay.io/coreos/etcd:v3.5.9 etcd --name a",
			),
		},
		want: []string{"data-dir=/d e.service:2", "name=a e.service:2"},
	},
	{
		name: "env file",
		files: files{
			"etcd.conf": "" +
				"#[member]\n" +
				"#ETCD_NAME=no\n" +
				"ETCD_NAME = \"a\"\n" +
				"export ETCD_DATA_DIR='/d'\n" +
				"ETCD_WAL_DIR=\n" +
				"ETCDCTL_API=3\n" +
				"ETCD_CLIENT_CERT_AUTH=True",
		},
		want: []string{
			"client-cert-auth=True etcd.conf:7",
			"data-dir=/d etcd.conf:4",
			"name=a etcd.conf:3",
		},
	},
	{
		name: "flags in a continued variable",
		files: files{
			"apiserver": "" +
				"KUBE_API_ARGS=\"--v=2 \\\n" +
				"  --etcd_servers=http://a:1\\\n" +
				"  --etcd-prefix /p\"",
		},
		want: []string{"etcd-prefix=/p apiserver:3", "etcd-servers=http://a:1 apiserver:2"},
	},
	{
		name: "repeated endpoints append",
		files: files{
			"a.sh": "" +
				"#!/bin/sh\n" +
				"kube-apiserver --etcd-servers=http://a:1 \\\n" +
				" --etcd-servers=http://b:1",
		},
		want: []string{"etcd-servers=http://a:1,http://b:1 a.sh:2"},
	},
	{
		name: "script with variables, an array and a source",
		files: files{
			"run.sh": "" +
				"#!/bin/bash\n" +
				"set -e\n" +
				". /etc/vars\n" +
				"DIR=/d\n" +
				"ARGS=(--name \"$ETCD_N\")\n" +
				"if true; then W=/w; fi\n" +
				"nohup etcd \"${ARGS[@]}\" --data-dir $DIR --wal-dir=$W --cors=$(hostname) >log 2>&1 &",
			"vars": "ETCD_N=a",
		},
		want: []string{
			"cors=? run.sh:7",
			"data-dir=/d run.sh:4",
			"name=a vars:1",
			"wal-dir=? run.sh:7",
		},
	},
	{
		name: "pod with command, args and env",
		files: files{
			"p.yaml": pod(
				"etcd",
				"command: [etcd]\n"+
					"args:\n"+
					"- --name=$(N)\n"+
					"- --data-dir\n"+
					"- /d\n"+
					"- --wal-dir=$(IP)\n"+
					"env:\n"+
					"- {name: N, value: one}\n"+
					"- {name: IP, valueFrom: {}}",
			),
		},
		want: []string{"data-dir=/d p.yaml:10", "name=one p.yaml:13", "wal-dir=? p.yaml:11"},
	},
	{
		name: "pod with a folded shell command",
		files: files{
			"p.yaml": pod(
				"api",
				"command:\n"+
					"- /bin/sh\n"+
					"- -c\n"+
					"- mkfifo /p; (tee -a /l < /p & ) ; exec /usr/local/bin/kube-apiserver\n"+
					"  --etcd-servers=http://a:1 > /p 2>&1",
			),
		},
		want: []string{"etcd-servers=http://a:1 p.yaml:10"},
	},
	{
		name: "go-runner and hyperkube",
		files: files{
			"p.yaml": pod(
				"api",
				"command: [/go-runner]\n"+
					"args: [--log-file=/l, /hyperkube, apiserver, --etcd-servers=http://a:1]",
			),
		},
		want: []string{"etcd-servers=http://a:1 p.yaml:7"},
	},
	{
		name:  "the image's entry point",
		files: files{"p.yaml": pod("etcd", "image: example.test/etcd:3.5.9-0\nargs: [--name=a]")},
		want:  []string{"name=a p.yaml:7"},
	},
	{
		name: "etcd YAML",
		files: files{
			"e.yml": "" +
				"name: 'a'\n" +
				"data-dir:\n" +
				"initial-cluster-state: new\n" +
				"peer-transport-security:\n" +
				"  client-cert-auth: yes\n" +
				"  allowed-cn: [x, z]",
		},
		want: []string{
			"initial-cluster-state=new e.yml:3",
			"name=a e.yml:1",
			"peer-cert-allowed-cn=x,z e.yml:6",
			"peer-client-cert-auth=true e.yml:5",
		},
	},
	{
		name: "kubeadm v1beta2, where extraArgs win",
		files: files{
			"k.yaml": kubeadm(
				"v1beta2",
				"apiServer:\n"+
					"  extraArgs:\n"+
					"    etcd-cafile: /x\n"+
					"etcd:\n"+
					"  external:\n"+
					"    caFile: /ca\n"+
					"    endpoints:\n"+
					"    - https://a:1\n"+
					"    - https://b:1",
			),
		},
		want: []string{"etcd-cafile=/x k.yaml:5", "etcd-servers=https://a:1,https://b:1 k.yaml:9"},
	},
	{
		name: "kubeadm v1beta4 among other documents",
		files: files{
			"k.yaml": "kind: KubeletConfiguration\n---\n" +
				kubeadm(
					"v1beta4",
					"etcd:\n"+
						"  local:\n"+
						"    extraArgs:\n"+
						"    - name: advertise-client-urls\n"+
						"      value: https://a:1",
				),
		},
		want: []string{
			"advertise-client-urls=https://a:1 k.yaml:9",
			"etcd-servers=https://a:1 k.yaml:9",
		},
	},
	{
		name: "kubeadm's ConfigMap",
		files: files{
			"cm.yaml": "" +
				"apiVersion: v1\n" +
				"kind: ConfigMap\n" +
				"data:\n" +
				"  ClusterConfiguration: |\n" +
				"    kind: ClusterConfiguration\n" +
				"    etcd: {external: {endpoints: [http://a:1]}}",
		},
		want: []string{"etcd-servers=http://a:1 cm.yaml:6"},
	},
	{
		name: "cloud config",
		files: files{
			"cloud.conf": "" +
				"[Global]\n" +
				"Auth-URL = \"https://k:5000/v3\" ; x\n" +
				"password=p\n" +
				"[BlockStorage]\n" +
				"x=1",
		},
		want: []string{"auth-url=https://k:5000/v3 cloud.conf:2"},
	},
	{
		name:  "a Markdown fence",
		files: files{"paste": "```yaml\ndata-dir: /d\n```"},
		want:  []string{"data-dir=/d paste:2"},
	},
	{
		name:  "a prompt around a paste",
		files: files{"paste": "[root@m ~]# cat /etc/etcd/etcd.conf\nETCD_NAME=a\n[root@m ~]# "},
		want:  []string{"name=a paste:2"},
	},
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
					assert.Contains(t, found[0].Summary, name,
						"where the real reader chokes, the finding names the cause")
				} else {
					assert.Empty(t, cmp.Diff(tt.want, stated(cfg)))
				}
			})
		}
	}
}

func TestHostPath(t *testing.T) {
	mounts := map[string]string{"/pki": "/etc/pki", "/pki/etcd": "/srv", "/tmp": ""}
	p := &configparse.Program{Dir: "/", Container: &configparse.Container{Mounts: mounts}}
	tests := []struct {
		path, want string
		mounted    bool
	}{
		{path: "/pki/ca.crt", want: "/etc/pki/ca.crt", mounted: true},
		{path: "/pki/etcd/ca.crt", want: "/srv/ca.crt", mounted: true},
		{path: "pki/ca.crt", want: "/etc/pki/ca.crt", mounted: true},
		{path: "/pki-etcd/ca.crt", want: "/pki-etcd/ca.crt", mounted: false},
		{path: "/pki/../ca.crt", want: "/ca.crt", mounted: false},
		{path: "/tmp/ca.crt", want: "", mounted: true},
	}
	for _, tt := range tests {
		got, mounted := p.HostPath(tt.path)
		assert.Equal(t, tt.want, got, tt.path)
		assert.Equal(t, tt.mounted, mounted, tt.path)
	}
}

func TestFromKubeadm(t *testing.T) {
	type object = map[string]any
	external := object{"endpoints": []string{"http://a:1", "http://b:1"}}
	cfg, err := configparse.FromKubeadm(object{"etcd": object{"external": external}})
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
				hasMark := strings.ContainsAny(s.Value, "\ue000\ue001")
				mayBeEscaped := strings.Contains(first+second, `\`)
				require.False(t, hasMark && !mayBeEscaped, "an internal mark is left in %q", s.Value)
			}
		}
	})
}

func BenchmarkParse(b *testing.B) {
	for _, flags := range []int{30, 300} {
		others := strings.Repeat("\n- --other=value", flags)
		text := pod("api", "command:\n- kube-apiserver\n- --etcd-servers=https://a:1"+others)
		b.Run(fmt.Sprint(flags, " flags"), func(b *testing.B) {
			for b.Loop() {
				files{"pod.yaml": text}.parse()
			}
		})
	}
}
