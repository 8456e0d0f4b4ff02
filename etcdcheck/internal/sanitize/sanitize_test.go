package sanitize_test

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sanitize"
)

func Example() {
	api := configparse.NewAPIServer("--etcd-servers=https://root:hunter2@192.0.2.1:2379")
	fmt.Println(sanitize.Program(api).Get("etcd-servers"))
	// Output: https://REDACTED@192.0.2.1:2379
}

func TestTokensCanStillBeCompared(t *testing.T) {
	token := func(value string) string {
		member := configparse.NewEtcd("--initial-cluster-token=" + value)
		clean := sanitize.Program(member).Get("initial-cluster-token").Value
		assert.Equal(t, value, member.Get("initial-cluster-token").Value, "the original stays")
		return clean
	}
	first := token("hunter2")
	assert.NotContains(t, first, "hunter2")
	assert.Equal(t, first, token("hunter2"))
	assert.NotEqual(t, first, token("hunter3"))
}

func TestEdits(t *testing.T) {
	tests := []struct {
		name string
		edit diag.Edit
		kept bool
	}{
		{name: "plain", edit: diag.Edit{File: "/f", Line: 1, Old: "a", New: "a\n\tb"}, kept: true},
		{name: "without a line", edit: diag.Edit{File: "/f", Old: "a"}},
		{name: "showing a secret", edit: diag.Edit{File: "/f", Line: 1, Old: "https://u:hunter2@a"}},
		{name: "writing over one", edit: diag.Edit{File: "/f", Line: 1, New: "https://REDACTED@a"}},
		{name: "with a control character", edit: diag.Edit{File: "/f", Line: 1, New: "\x1b"}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			clean := sanitize.Findings([]diag.Finding{{Edits: []diag.Edit{tt.edit}}})
			assert.Equal(t, tt.kept, len(clean[0].Edits) == 1)
		})
	}
}

// A field that is added to diag.Finding fails this test until it is cleaned too.
func TestEveryFieldOfAFindingIsCleanedAndKept(t *testing.T) {
	const dirty = "\x1b[2J"
	clean := sanitize.Findings([]diag.Finding{{
		Code:     dirty,
		Severity: dirty,
		Subject:  dirty,
		Summary:  dirty,
		Evidence: []diag.Source{{Node: dirty, File: dirty, Text: dirty}},
		Fix:      dirty,
		Edits:    []diag.Edit{{File: "/f", Line: 1}},
		Cluster:  dirty,
		Node:     dirty,
		Link:     dirty,
		Flags:    []string{dirty},
	}})
	fields := reflect.ValueOf(clean[0])
	for i := range fields.NumField() {
		name := fields.Type().Field(i).Name
		assert.False(t, fields.Field(i).IsZero(), name)
		assert.NotContains(t, fmt.Sprintf("%#v", fields.Field(i)), `"\x1b`, name)
	}
}
