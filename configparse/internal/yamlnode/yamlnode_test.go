package yamlnode_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/readertest"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/text"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/yamlnode"
)

func Example() {
	roots, _ := yamlnode.Parse(text.NewDocument("kubeadm.yaml", "etcd:\n  local:\n    dataDir: /d"))
	dataDir := roots[0].Get("etcd", "local", "dataDir")
	fmt.Println(dataDir.Text(), "at", dataDir.Source())
	fmt.Println(roots[0].Get("etcd", "external", "caFile").Present())
	// Output:
	// /d at kubeadm.yaml:3
	// false
}

func TestGet(t *testing.T) {
	tests := []struct {
		name    string
		content string
		want    string
	}{
		{name: "the last of a repeated key", content: "k: a\nk: b", want: "b f:2"},
		{name: "an alias", content: "x: &x a\nk: *x", want: "a f:2"},
		{name: "a merged key", content: "x: &x {k: a}\n<<: [*x]", want: "a f:1"},
		{name: "an own key overrides a merged one", content: "k: a\n<<: {k: b}", want: "a f:1"},
		{name: "a template tag", content: "k: {{ name }}", want: "{{ name }} f:1"},
		{name: "absent", content: "x: a", want: " f"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			roots, refusal := yamlnode.Parse(readertest.Document(tt.content))
			require.Nil(t, refusal)
			node := roots[0].Get("k")
			assert.Equal(t, tt.want, node.Text()+" "+node.Source().String())
		})
	}
}

func TestFitsStringGoesByYAML11(t *testing.T) {
	tests := map[string]bool{
		"a":     true,
		"'yes'": true,
		"":      true,
		"yes":   false,
		"10":    false,
		"[a]":   false,
	}
	for value, want := range tests {
		roots, refusal := yamlnode.Parse(readertest.Document("k: " + value))
		require.Nil(t, refusal)
		assert.Equal(t, want, roots[0].Get("k").FitsString(), value)
	}
}

func TestRefusals(t *testing.T) {
	tests := []struct {
		mention string
		content string
		want    string
	}{
		{mention: "mapping values", content: "a: b\nc: d: e", want: "config-syntax f:2"},
		{mention: "tab", content: "a:\n\tb: c", want: "config-syntax f:2"},
		{mention: "non-breaking", content: "a: b\nc:\u00a0d\ne: f", want: "config-syntax f:2"},
		{mention: "web form", content: "a: b\n—\nc: d", want: "config-syntax f:2"},
		{mention: "template", content: "a: b\n{% if c %}", want: "config-unresolved f:2"},
		{
			mention: "64 levels",
			content: strings.Repeat("[", 99) + strings.Repeat("]", 99),
			want:    "config-unreadable f",
		},
	}
	for _, tt := range tests {
		t.Run(tt.mention, func(t *testing.T) {
			_, refusal := yamlnode.Parse(readertest.Document(tt.content))
			require.Equal(t, tt.want, readertest.Place(refusal))
			assert.Contains(t, refusal.Summary, tt.mention)
		})
	}
}

func TestGeneratedTextHasNoPlaces(t *testing.T) {
	roots, refusal := yamlnode.ParseGenerated("a: b\nk: v")
	require.Nil(t, refusal)
	assert.Zero(t, roots[0].Get("k").Word().Locate("k").Source)
}
