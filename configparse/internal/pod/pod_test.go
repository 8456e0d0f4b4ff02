package pod_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/pod"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/readertest"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/text"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/yamlnode"
)

func Example() {
	roots, _ := yamlnode.Parse(text.NewDocument("etcd.yaml", `
metadata: {name: etcd, namespace: kube-system}
spec:
  containers:
  - command: [etcd, --name=$(NODE)]
    env: [{name: NODE, value: a}]
`))
	p, _ := pod.Read(roots[0])
	for command := range p.Commands() {
		fmt.Println(p.Name, "at", command.Source, "passes", command.Args[1].Text)
	}
	// Output: kube-system/etcd at etcd.yaml:5 passes --name=a
}

// read returns the command of a pod whose one container starts on line 5.
func read(t *testing.T, container ...string) text.Invocation {
	t.Helper()
	roots, refusal := yamlnode.Parse(readertest.Document(
		"spec:",
		"  volumes: [{name: host, hostPath: {path: /srv}}, {name: scratch}]",
		"  hostAliases: [{ip: 192.0.2.1, hostnames: [a]}]",
		"  containers:",
		"  - "+strings.Join(container, "\n    "),
	))
	require.Nil(t, refusal)
	p, refusal := pod.Read(roots[0])
	require.Nil(t, refusal)
	commands := slices.Collect(p.Commands())
	require.Len(t, commands, 1)
	return commands[0]
}

func TestArguments(t *testing.T) {
	tests := []struct {
		name      string
		container []string
		want      []string
	}{
		{
			name:      "the image's entry point",
			container: []string{"image: etcd:3.5.9", "args: [--name=a]"},
			want:      []string{"etcd", "--name=a"},
		},
		{
			name:      "undefined and escaped references stay",
			container: []string{"command: [$(A), $$(B)]", "env: [{name: B, value: b}]"},
			want:      []string{"$(A)", "$(B)"},
		},
		{
			name:      "valueFrom is known only at run time",
			container: []string{"command: [$(A)]", "env: [{name: A, valueFrom: {}}]"},
			want:      []string{"?$(A)"},
		},
		{
			name:      "envFrom may define anything",
			container: []string{"command: [$(A)]", "envFrom: [{}]"},
			want:      []string{"?$(A)"},
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			command := read(t, tt.container...)
			assert.Equal(t, tt.want, readertest.Texts(command.Args...))
			assert.Empty(t, command.Findings)
		})
	}
}

func TestMounts(t *testing.T) {
	command := read(t,
		"volumeMounts:",
		"- {name: host, mountPath: /a, subPath: etcd}",
		"- {name: scratch, mountPath: /b/}")
	want := &text.Container{
		Mounts: map[string]string{"/a": "/srv/etcd", "/b": ""},
		Hosts:  map[string]string{"a": "192.0.2.1"},
	}
	assert.Empty(t, cmp.Diff(want, command.Container))
}

func TestFaults(t *testing.T) {
	tests := []struct {
		name      string
		container []string
		want      string
	}{
		{
			name:      "undeclared volumes, reported once",
			container: []string{"volumeMounts:", "- name: a", "- name: b"},
			want:      "config-invalid f:6",
		},
		{
			name:      "values that are no strings, reported once",
			container: []string{"command:", "- etcd", "- 1", "- true"},
			want:      "config-syntax f:7",
		},
		{
			name:      "a flag indented too far",
			container: []string{"command:", "- --name=a", " - --data-dir=/d"},
			want:      "config-syntax f:7",
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			assert.Equal(t, []string{tt.want}, readertest.Places(read(t, tt.container...).Findings))
		})
	}
}

func TestPodWithoutContainers(t *testing.T) {
	roots, _ := yamlnode.Parse(readertest.Document("kind: Pod", "spec:", "containers: [{}]"))
	_, refusal := pod.Read(roots[0])
	assert.Equal(t, "config-syntax f:2", readertest.Place(refusal))
}
