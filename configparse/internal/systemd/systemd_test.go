package systemd_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/readertest"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/systemd"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/text"
)

func Example() {
	doc := text.NewDocument("etcd.service", `[Service]
EnvironmentFile=/etc/default/%p
ExecStart=/usr/bin/etcd $DAEMON_ARGS
`)
	files := readertest.Files{"/etc/default/etcd": `DAEMON_ARGS="--name a"`}
	service := systemd.Read(systemd.Unit{Name: "etcd.service", Documents: []*text.Document{doc}}, files)
	for command := range service.Commands() {
		for _, arg := range command.Args {
			fmt.Println(arg.Source(), arg.Text)
		}
	}
	// Output:
	// etcd.service:3 /usr/bin/etcd
	// /etc/default/etcd:1 --name
	// /etc/default/etcd:1 a
}

// read returns the one command of a unit whose directives start on line 2.
func read(t *testing.T, files readertest.Files, directives ...string) text.Invocation {
	t.Helper()
	doc := readertest.Document(append([]string{"[Service]"}, directives...)...)
	service := systemd.Read(systemd.Unit{Name: "etcd@a.service", Documents: []*text.Document{doc}}, files)
	commands := slices.Collect(service.Commands())
	require.Len(t, commands, 1)
	return commands[0]
}

func TestExecStart(t *testing.T) {
	tests := []struct {
		name       string
		directives []string
		want       []string
		findings   []string
	}{
		{
			name:       "quotes and escapes",
			directives: []string{`ExecStart=-etcd a="b c" '' d\se \x`},
			want:       []string{"etcd", "a=b c", "", "d e", `\x`},
		},
		{
			name:       "a comment within a continued line",
			directives: []string{`ExecStart=etcd \`, "# no", " a"},
			want:       []string{"etcd", "a"},
		},
		{
			name:       "each form of a variable",
			directives: []string{`Environment="V=a b"`, "ExecStart=etcd $V ${V} x$V $$V $NONE ${NONE}"},
			want:       []string{"etcd", "a", "b", "a b", "x$V", "$V", "!${NONE}"},
		},
		{
			name:       "specifiers",
			directives: []string{"ExecStart=etcd %i %S/%p 100%% %H"},
			want:       []string{"etcd", "a", "/var/lib/etcd", "100%", "?%H"},
		},
		{
			name:       "prefixes that rename the process and turn expansion off",
			directives: []string{"ExecStart=@:etcd argv0 $V"},
			want:       []string{"etcd", "$V"},
		},
		{
			name:       "an empty value resets, and other sections do not count",
			directives: []string{"ExecStart=old", "ExecStart=", "ExecStart=new", "[Install]", "ExecStart=no"},
			want:       []string{"new"},
		},
		{
			name:       "a lost backslash",
			directives: []string{`ExecStart=etcd \`, " --a", " --b"},
			want:       []string{"etcd", "--a"},
			findings:   []string{"config-syntax f:3"},
		},
		{
			name:       "an unclosed quote",
			directives: []string{`ExecStart=etcd "a`},
			want:       []string{"etcd", "a"},
			findings:   []string{"config-syntax f:2"},
		},
		{
			name: "only a required file is missed",
			directives: []string{
				"EnvironmentFile=-/optional",
				"EnvironmentFile=/run/later",
				"EnvironmentFile=/required",
				"ExecStart=etcd ${V}",
			},
			want:     []string{"etcd", "?${V}"},
			findings: []string{"config-unreadable f:4"},
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			command := read(t, nil, tt.directives...)
			assert.Equal(t, tt.want, readertest.Texts(command.Args...))
			assert.Equal(t, tt.findings, readertest.Places(command.Findings))
		})
	}
}

func TestEnvironmentFile(t *testing.T) {
	tests := []struct {
		name     string
		content  string
		want     []string
		findings []string
	}{
		{
			name:    "quotes count only at the start",
			content: `A = "a" 'b'c"d" `,
			want:    []string{`A=abc"d"`},
		},
		{
			name:    "continued lines, and no expansion",
			content: "A=a\\\nb\nB=\"$A\n\\\"\\x\"",
			want:    []string{"A=ab", "B=$A\n\"\\x"},
		},
		{
			name:     "a comment is part of the value, which matters only for etcd",
			content:  "A=a # x\nETCD_NAME=a # x",
			want:     []string{"A=a # x", "ETCD_NAME=a # x"},
			findings: []string{"config-syntax /env:2"},
		},
		{
			name:     "an unclosed quote",
			content:  "\nA='a\nETCD_NAME=a",
			want:     []string{"A=?"},
			findings: []string{"config-syntax /env:2"},
		},
		{
			name:     "a byte order mark",
			content:  "\ufeffETCD_NAME=a",
			findings: []string{"config-syntax /env:1"},
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			command := read(t, readertest.Files{"/env": tt.content}, "EnvironmentFile=/env", "ExecStart=etcd")
			assert.Equal(t, tt.want, readertest.Variables(command.Env))
			assert.Equal(t, tt.findings, readertest.Places(command.Findings))
		})
	}
}

func TestExportedVariablesShareOneFinding(t *testing.T) {
	files := readertest.Files{"/env": `export OTHER=1
export ETCD_NAME=a
export KUBE_ARGS="--v=2 --etcd_servers=http://a:1"
export ETCD_NAME=b`}
	command := read(t, files, "EnvironmentFile=/env", "ExecStart=etcd")
	assert.Empty(t, command.Env.Names())
	require.Equal(t, []string{"config-ignored /env:2"}, readertest.Places(command.Findings))
	assert.Equal(t, []string{"name", "etcd-servers"}, command.Findings[0].Flags)
	assert.Len(t, command.Findings[0].Edits, 3)
}

func TestLooseEnvFileMayBeReadByAShell(t *testing.T) {
	file := systemd.ReadLooseEnvFile(readertest.Document(
		"export IP=192.0.2.1",
		"ETCD_NAME=$(hostname) # mine",
		`KUBE_Z="--etcd-servers=http://$IP:1"`,
		`KUBE_A="--v=2"`))
	assert.Equal(t, []string{"config-syntax f:2"}, readertest.Places(file.Findings))
	require.NotNil(t, file.Etcd)
	assert.Contains(t, readertest.Variables(file.Etcd.Env), "ETCD_NAME=?$(hostname)")
	require.NotNil(t, file.APIServer)
	want := []string{"--etcd-servers=http://192.0.2.1:1", "--v=2"}
	assert.Equal(t, want, readertest.Texts(file.APIServer.Args...))
}
