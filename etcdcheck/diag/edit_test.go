package diag_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
)

func TestApply(t *testing.T) {
	edit := func(line int, from, to string) diag.Edit { return diag.Edit{File: "f", Line: line, Old: from, New: to} }
	tests := []struct {
		name, content, want string
		edits               []diag.Edit
	}{
		{"a value, beside a comment", "a=1 # a=1\n", "a=2 # a=1\n", []diag.Edit{edit(1, "a=1", "a=2")}},
		{"a new line, with the file's line ends", "a\r\n", "a\r\nb\r\n", []diag.Edit{edit(1, "a", "a\nb")}},
		{"a list item", "l:\n  - \"a\"\n  - b\n", "l:\n  - b\n", []diag.Edit{edit(2, "a", "")}},
		{"a flag within a command", "c \\\n --a \\\n --b\n", "c \\\n --b\n", []diag.Edit{edit(2, "--a", "")}},
		{"the last flag of a command", "c \\\n --a\nnext\n", "c \\\n\nnext\n", []diag.Edit{edit(2, "--a", "")}},
		{"two items of one list changed", "s=a,b\n", "s=x,y\n", []diag.Edit{
			edit(1, "s=a,b", "s=x,b"),
			edit(1, "s=a,b", "s=a,y"),
		}},
		{"two items of one list removed", "s=a,b,c\n", "s=a\n", []diag.Edit{
			edit(1, "s=a,b,c", "s=a,c"),
			edit(1, "s=a,b,c", "s=a,b"),
		}},
		{"one edit twice", "a\n", "a,b\n", []diag.Edit{edit(1, "a", "a,b"), edit(1, "a", "a,b")}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got, err := diag.Apply([]byte(tt.content), tt.edits...)
			require.NoError(t, err)
			assert.Equal(t, tt.want, string(got))
		})
	}
	_, err := diag.Apply([]byte("b\n"), edit(1, "a", "c"))
	require.ErrorContains(t, err, "f:1 has changed")
}
