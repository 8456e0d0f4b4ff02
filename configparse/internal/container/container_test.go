package container_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/container"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/readertest"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/text"
)

func ExampleReadRun() {
	docker := text.Invocation{
		Args: text.Literals("run", "-v", "/srv/etcd:/data", "etcd:v3.5.9", "--data-dir=/data/a"),
	}
	etcd, _ := container.ReadRun(docker, readertest.Files{})
	fmt.Println(etcd.Args[0].Text, container.ImageVersion(etcd.Image, "etcd"))
	fmt.Println(etcd.HostPath("/data/a"))
	// Output:
	// etcd 3.5.9
	// /srv/etcd/a true
}

// docker returns a command on line 1 of "f", on a host that sets IP.
func docker(args string) text.Invocation {
	doc := readertest.Document(args)
	inv := text.Invocation{Source: doc.Source(1)}
	for arg := range strings.FieldsSeq(args) {
		inv.Args = append(inv.Args, doc.Word(arg, 1, 1))
	}
	inv.Env.Set("IP", text.Word{Text: "192.0.2.1"})
	return inv
}

func TestReadRun(t *testing.T) {
	files := readertest.Files{"/env": "A=file\n# B=no\nC=\"quoted\""}
	tests := []struct {
		name      string
		args      string
		want      []string
		variables []string
		findings  []string
	}{
		{
			name: "docker's own options",
			args: "run --rm -it --name box image etcd --name a",
			want: []string{"etcd", "--name", "a"},
		},
		{
			name: "the program that the image is named for",
			args: "run example.test/hardened-etcd-arm64@sha256:0 --name=a",
			want: []string{"etcd", "--name=a"},
		},
		{
			name: "another entry point",
			args: "run --entrypoint=/bin/etcd image gateway",
			want: []string{"/bin/etcd", "gateway"},
		},
		{
			name:      "variables override files, in which quotes stay",
			args:      "run -e A=flag -e IP -e UNSET --env-file /env etcd",
			want:      []string{"etcd"},
			variables: []string{"A=flag", `C="quoted"`, "IP=192.0.2.1"},
		},
		{
			name:     "a missing file",
			args:     "run --env-file /gone etcd",
			want:     []string{"etcd"},
			findings: []string{"config-unreadable f:1"},
		},
		{
			name: "another subcommand",
			args: "stop etcd",
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			inner, skips := container.ReadRun(docker(tt.args), files)
			assert.Equal(t, tt.want, readertest.Texts(inner.Args...))
			assert.Equal(t, tt.variables, readertest.Variables(inner.Env))
			assert.Equal(t, tt.findings, readertest.Places(inner.Findings))
			assert.Empty(t, skips)
		})
	}
}

func TestMountsAndNetwork(t *testing.T) {
	const args = "run --net=host -v /a:/b:ro -v named:/c -v /d --mount type=bind,src=/e,dst=/f etcd"
	inner, _ := container.ReadRun(docker(args), readertest.Files{})
	want := &text.Container{Mounts: map[string]string{"/b": "/a", "/c": "", "/d": "", "/f": "/e"}}
	assert.Empty(t, cmp.Diff(want, inner.Container))
}

func TestImageVersion(t *testing.T) {
	tests := map[string]string{
		"example.test:5000/etcd:3.5.9-0": "3.5.9",
		"etcd:latest":                    "",
		"example.test/etcd/base:1.2.3":   "",
	}
	for image, want := range tests {
		assert.Equal(t, want, container.ImageVersion(image, "etcd"), image)
	}
}
