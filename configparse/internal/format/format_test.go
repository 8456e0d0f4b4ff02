package format_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/format"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/readertest"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/text"
)

func Example() {
	doc := text.NewDocument("notes.txt", "services:\n  etcd:\n    image: etcd")
	if format.Of(doc) == format.Other {
		fmt.Println("it is", format.Describe(doc))
	}
	// Output: it is a Compose file, and those are out of scope
}

func TestOf(t *testing.T) {
	tests := []struct {
		path    string
		content string
		want    format.Format
	}{
		{path: "unit", content: "[Service]\nExecStart=/bin/etcd", want: format.Unit},
		{path: "drop-in.conf", content: "[Service]\nUser=etcd", want: format.DropIn},
		{path: "json", content: `{"kind": "Pod"}`, want: format.Objects},
		{path: "command", content: "sudo A=1 /bin/etcd --name=a", want: format.Script},
		{path: "heredoc", content: "cat >e.service <<EOF\n[Service]\nEOF", want: format.Script},
		{path: "commented-out", content: "#ETCD_NAME=a", want: format.EnvFile},
		{path: "etcd", content: "data-dir: /d", want: format.EtcdConfig},
		{path: "k3s", content: "data-dir: /d\ncluster-init: true", want: format.Other},
		{path: "cloud", content: "[ global ]", want: format.Cloud},
		{path: "helm", content: "kind: Pod\nname: {{ .Values.name }}", want: format.Other},
	}
	for _, tt := range tests {
		assert.Equal(t, tt.want, format.Of(text.NewDocument(tt.path, tt.content)), tt.path)
	}
}

func TestUnwrap(t *testing.T) {
	tests := []struct {
		name    string
		content string
		want    string
		refusal string
	}{
		{name: "a fence", content: "```yaml\na: b\n```", want: "\na: b\n"},
		{name: "prompts", content: "$ cat f\nA=b\n$ ", want: "\nA=b\n"},
		{name: "a typed command stays", content: "$ etcd --name=a", want: "etcd --name=a"},
		{name: "nothing", content: "\n", want: "\n"},
		{
			name:    "two files",
			content: "A=b\n$ cat g\nC=d",
			want:    "A=b\n$ cat g\nC=d",
			refusal: "config-syntax f:2",
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			doc := readertest.Document(tt.content)
			assert.Equal(t, tt.refusal, readertest.Place(format.Unwrap(doc)))
			assert.Equal(t, tt.want, doc.Text)
		})
	}
}
