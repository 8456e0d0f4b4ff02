package readertest_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/readertest"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/text"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
)

func ExamplePlace() {
	f := diag.Finding{Code: diag.ConfigSyntax, Evidence: []diag.Source{{File: "f", Line: 2}}}
	fmt.Println(readertest.Place(&f))
	// Output: config-syntax f:2
}

func TestTextsShowMarks(t *testing.T) {
	tests := map[string]string{
		"plain":                  "plain",
		text.RuntimeMark + "%H":  "?%H",
		text.UnsetMark + "${IP}": "!${IP}",
	}
	for value, want := range tests {
		assert.Equal(t, []string{want}, readertest.Texts(text.Word{Text: value}))
	}
}
