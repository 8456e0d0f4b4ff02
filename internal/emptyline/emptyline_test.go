package emptyline_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/etcdpreflight/etcdpreflight/internal/emptyline"
)

func ExampleIs() {
	fmt.Println(emptyline.Is(`  - ""`))
	fmt.Println(emptyline.Is(`ExecStart=/usr/bin/etcd \`))
	// Output:
	// true
	// false
}

func TestIs(t *testing.T) {
	tests := []struct {
		name string
		line string
		want bool
	}{
		{name: "white space", line: " \t\n", want: true},
		{name: "a list dash", line: "  - \n", want: true},
		{name: "a list dash and quotes", line: "  - ''\n", want: true},
		{name: "a unit's variable", line: `Environment=""`, want: true},
		{name: "a backslash before CRLF", line: "   \\\r\n", want: true},
		{name: "another flag", line: ` --name=a \`, want: false},
		{name: "a comment", line: " # why", want: false},
		{name: "the quote that closes a long value", line: `  "`, want: false},
		{name: "the end of the flags", line: ` -- \`, want: false},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			assert.Equal(t, tt.want, emptyline.Is(tt.line))
		})
	}
}
