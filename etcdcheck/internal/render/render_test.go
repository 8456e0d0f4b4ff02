package render_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/render"
)

var refused = diag.Finding{
	Code:     diag.EndpointRefused,
	Severity: diag.Error,
	Summary:  "nothing listens",
	Evidence: []diag.Source{{File: "/api.yaml", Line: 7, Text: "--etcd-servers=http://a:1"}, {Text: "refused"}},
	Fix:      "Start etcd:\nsystemctl start etcd",
}

func ExampleText() {
	fmt.Print(render.Text(render.Report{
		Verdict:   rank.Unusable,
		Findings:  []diag.Finding{refused, {Code: diag.ClusterFragile, Severity: diag.Info, Summary: "one voter"}},
		Skipped:   []diag.Skip{{Check: "membership", Reason: "no list"}},
		Endpoints: []render.Endpoint{{URL: "http://a:1", Cluster: "main", State: "refused"}},
	}, render.Palette{}))
	// Output:
	// UNUSABLE: kube-apiserver cannot use its etcd
	//
	// error endpoint-refused: nothing listens
	//   /api.yaml:7  --etcd-servers=http://a:1
	//   refused
	//   fix: Start etcd:
	//     systemctl start etcd
	//
	// ENDPOINT    CLUSTER  STATE    MEMBER  VERSION  READ
	// http://a:1  main     refused  -       -        -
	//
	// info cluster-fragile: one voter
	// skipped membership: no list
}

func TestHeadline(t *testing.T) {
	const red, green, yellow = "\x1b[1;31m", "\x1b[1;32m", "\x1b[1;33m"
	tests := []struct {
		verdict  rank.Verdict
		findings []diag.Finding
		want     string
	}{
		{rank.Usable, nil, green + "USABLE: kube-apiserver can use its etcd\x1b"},
		{rank.Usable, []diag.Finding{refused}, yellow + "USABLE: kube-apiserver can use its etcd, but the"},
		{rank.Unknown, nil, yellow + "UNKNOWN: no error found"},
		{rank.Unknown, []diag.Finding{refused, refused}, red + "UNKNOWN: the check found 2 errors"},
		{rank.Unusable, []diag.Finding{refused}, red + "UNUSABLE"},
	}
	for _, tt := range tests {
		text := render.Text(render.Report{Verdict: tt.verdict, Findings: tt.findings}, render.Colours)
		assert.True(t, strings.HasPrefix(text, tt.want), "%q", text)
	}
}

func TestOnlyATerminalGetsColour(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "report"))
	require.NoError(t, err)
	defer file.Close()
	assert.Zero(t, render.PaletteFor(file))
	assert.Zero(t, render.PaletteFor(&strings.Builder{}))
}

func TestAStoredReportCannotDriveTheTerminal(t *testing.T) {
	const wipe = "\x1b[2J"
	text := render.Text(render.Report{
		Findings:  []diag.Finding{{Summary: wipe}},
		Skipped:   []diag.Skip{{Reason: wipe}},
		Endpoints: []render.Endpoint{{URL: wipe}},
	}, render.Palette{})
	assert.NotContains(t, text, "\x1b")
}

func TestDiff(t *testing.T) {
	root := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(root, "f"), []byte("- a\npassword: b\nc"), 0o600))
	const header = "--- a/f\n+++ b/f\n"
	edit := func(line int, from, to string) diag.Edit {
		return diag.Edit{File: "/f", Line: line, Old: from, New: to}
	}
	tests := []struct {
		name    string
		finding diag.Finding
		want    string
		wantErr string
	}{
		{
			name:    "a line becomes two",
			finding: diag.Finding{Edits: []diag.Edit{edit(1, "a", "x\n- y")}},
			want:    header + "@@ -1,1 +1,2 @@\n-- a\n+- x\n+- y\n",
		},
		{
			name:    "a line goes, and a later one has no newline",
			finding: diag.Finding{Edits: []diag.Edit{edit(3, "c", "d"), edit(1, "a", "")}},
			want: header + "@@ -1,1 +0,0 @@\n-- a\n" +
				"@@ -3,1 +2,1 @@\n-c\n\\ No newline at end of file\n+d\n\\ No newline at end of file\n",
		},
		{
			name:    "a line with a secret",
			finding: diag.Finding{Edits: []diag.Edit{edit(2, "b", "x")}},
			want:    "# /f:2 is left out, as it may hold a secret; edit it by hand\n",
		},
		{
			name:    "a finding on one of several nodes",
			finding: diag.Finding{Node: "node1", Edits: []diag.Edit{edit(1, "a", "x")}},
		},
		{
			name:    "a file that has become shorter",
			finding: diag.Finding{Edits: []diag.Edit{edit(9, "a", "x")}},
			wantErr: "/f:9 has changed",
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			patch, err := render.Diff([]diag.Finding{tt.finding}, root)
			if tt.wantErr != "" {
				require.ErrorContains(t, err, tt.wantErr)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, tt.want, patch)
		})
	}
}
