package text_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/text"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/nodefs"
)

func Example() {
	doc := text.NewDocument("start.sh", "DIR=/var/lib/etcd\netcd --data-dir=$DIR")
	var env text.Environment
	env.Set("DIR", doc.Word("/var/lib/etcd", 1, 1))

	value := doc.Word("", 2, 2)
	value.Append(env.Expand("DIR"))

	at := value.Locate("--data-dir").Source
	fmt.Println(at, at.Text)
	// Output: start.sh:1 DIR=/var/lib/etcd
}

func TestDecode(t *testing.T) {
	tests := []struct {
		name    string
		raw     string
		want    []string
		wantErr error
	}{
		{name: "CRLF", raw: "a\r\nb", want: []string{"a", "b"}},
		{name: "a byte order mark", raw: "\ufeffa", want: []string{"a"}},
		{name: "UTF-16", raw: "\xff\xfea\x00", want: []string{"a"}},
		{name: "a file cannot forge a mark", raw: text.RuntimeMark + "a", want: []string{"a"}},
		{name: "binary", raw: "\x7fELF\x00", wantErr: text.ErrBinary},
		{name: "too large", raw: strings.Repeat("a", nodefs.MaxFileSize+1), wantErr: nodefs.ErrTooLarge},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			doc, err := text.Decode("f", []byte(tt.raw))
			require.ErrorIs(t, err, tt.wantErr)
			if err == nil {
				assert.Equal(t, tt.want, doc.Lines)
			}
		})
	}
}

func TestLocate(t *testing.T) {
	at := func(line int, spelled string) diag.Source {
		return diag.Source{File: "f", Line: line, Text: spelled}
	}
	tests := []struct {
		name    string
		content string
		value   string
		want    text.Location
	}{
		{
			name:    "alone on its line",
			content: "etcd \\\n --key='a' \\",
			value:   "a",
			want:    text.Location{Source: at(2, "--key='a'"), Alone: true},
		},
		{
			name:    "the last repeat that is no comment",
			content: "--key=a\netcd --key a\n# --key=a",
			value:   "a",
			want:    text.Location{Source: at(2, "--key a")},
		},
		{
			name:    "a boolean without a value",
			content: "etcd --key --other",
			value:   "true",
			want:    text.Location{Source: at(1, "--key")},
		},
		{
			name:    "the value in a list item of its own",
			content: "- --key\n- a",
			value:   "a",
			want:    text.Location{Source: at(2, "- a")},
		},
		{
			name:    "a list over several lines",
			content: "etcd\n--key=a,\\\nb",
			value:   "a,b",
			want:    text.Location{Source: at(2, ""), Items: []diag.Source{at(2, "a"), at(3, "b")}},
		},
		{
			name:    "a longer value is not taken for it",
			content: "etcd --key=abc",
			value:   "a",
			want:    text.Location{Source: at(1, "")},
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			doc := text.NewDocument("f", tt.content)
			got := doc.Word(tt.value, 1, len(doc.Lines)).Locate("--key")
			assert.Empty(t, cmp.Diff(tt.want, got))
		})
	}
}

func TestVariablesThatNoFileDefines(t *testing.T) {
	tests := []struct {
		name      string
		open      bool
		wantUnset bool
	}{
		{name: "IP", wantUnset: true},
		{name: "IP", open: true},
		{name: "HOSTNAME"},
		{name: "STATE_DIRECTORY"},
	}
	for _, tt := range tests {
		env := text.Environment{Open: tt.open}
		assert.Equal(t, tt.wantUnset, env.IsUnset(tt.name), "%+v", tt)
		assert.Equal(t, !tt.wantUnset, env.Expand(tt.name).StartsUnknown(), "%+v", tt)
	}
}

func TestFullEnvironmentBecomesOpen(t *testing.T) {
	var env text.Environment
	for i := range text.MaxArguments + 1 {
		env.Set(fmt.Sprint("V", i), text.Word{})
	}
	assert.Len(t, env.Names(), text.MaxArguments)
	assert.True(t, env.Open)
}

func TestWordThatKeepsDoublingBecomesUnknown(t *testing.T) {
	w := text.Word{Text: "x"}
	for range 40 {
		w.Append(w)
	}
	assert.True(t, w.Marked())
	assert.Less(t, len(w.Text), 1<<20)
}
