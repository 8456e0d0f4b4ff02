package cmdline_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/cmdline"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/readertest"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/text"
)

func ExampleAPIServer() {
	args := cmdline.APIServer(text.Literals(
		"--etcd_servers=https://a:2379", "--v", "2", "--etcd-servers", "https://b:2379"))
	fmt.Println(args.Flags["etcd-servers"].Value.Text)
	// Output: https://a:2379,https://b:2379
}

type testCase struct {
	name     string
	args     string
	want     map[string]string
	findings []string
	partial  bool
}

// check puts each argument on a line of its own.
func (tt testCase) check(t *testing.T, read func([]text.Word) cmdline.Arguments) {
	t.Helper()
	doc := readertest.Document(strings.Fields(tt.args)...)
	var words []text.Word
	for i, line := range doc.Lines {
		words = append(words, doc.Word(line, i+1, i+1))
	}
	args := read(words)
	values := map[string]string{}
	for flag, assignment := range args.Flags {
		values[flag] = assignment.Value.Text
	}
	assert.Empty(t, cmp.Diff(tt.want, values))
	assert.Equal(t, tt.findings, readertest.Places(args.Findings))
	assert.Equal(t, tt.partial, args.Partial)
}

func TestEtcd(t *testing.T) {
	tests := []testCase{
		{
			name: "one dash or two, and the last repeat",
			args: "-name a --auto-tls --name=b --unknown --cors x",
			want: map[string]string{"name": "b", "auto-tls": "true", "unknown": "true", "cors": "x"},
		},
		{
			name:     "nothing is read after a word that is no flag",
			args:     "--auto-tls false --name=a",
			want:     map[string]string{"auto-tls": "true"},
			findings: []string{"config-invalid f:2"},
		},
		{
			name:     "a flag without its value",
			args:     "--name=a --data-dir",
			want:     map[string]string{"name": "a"},
			findings: []string{"config-invalid f:2"},
		},
		{
			name:     "a variable that nothing expands",
			args:     "--name=a ${OPTS}",
			want:     map[string]string{"name": "a"},
			findings: []string{"config-unresolved f:2"},
		},
		{
			name:    "a word that only the running system knows",
			args:    text.RuntimeMark + "${OPTS} --name=a",
			want:    map[string]string{"name": "a"},
			partial: true,
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			tt.check(t, func(args []text.Word) cmdline.Arguments { return cmdline.Etcd(args, false) })
		})
	}
}

func TestAPIServer(t *testing.T) {
	tests := []testCase{
		{
			name: "only flags for etcd are kept, even misspelt ones",
			args: "--v 2 --etcd-prefix /p --etcd-server=a",
			want: map[string]string{"etcd-prefix": "/p", "etcd-server": "a"},
		},
		{
			name:     "a space in a list",
			args:     "--etcd-servers=a, b",
			want:     map[string]string{"etcd-servers": "a,"},
			findings: []string{"config-invalid f:2"},
		},
		{
			name:     "a typographic dash",
			args:     "--v=2 –etcd-servers=a",
			want:     map[string]string{},
			findings: []string{"config-syntax f:2"},
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) { tt.check(t, cmdline.APIServer) })
	}
}

func TestTheRestOfASecretIsNotShown(t *testing.T) {
	args := cmdline.Etcd(text.Literals("--discovery-password=two", "hidden"), false)
	assert.Len(t, args.Findings, 1)
	assert.NotContains(t, fmt.Sprintf("%#v", args.Findings), "hidden")
}
