package finding_test

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/finding"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/readertest"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/text"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
)

func ExampleNotes() {
	var notes finding.Notes
	notes.Report(finding.Unreadable("/etc/etcd.env", fs.ErrPermission))
	notes.Skipf("/run/etcd.env", "it is not at hand")
	notes.Skipf("/run/etcd.env", "it is not at hand")
	fmt.Println(notes.Findings)
	fmt.Println(notes.Skips)
	// Output:
	// [error config-unreadable: this check cannot read /etc/etcd.env: permission denied]
	// [{/run/etcd.env it is not at hand}]
}

func TestUnreadableHasAFixForEachCause(t *testing.T) {
	tests := map[error]string{
		fs.ErrNotExist:   "Restore the file",
		fs.ErrPermission: "as root",
		text.ErrBinary:   "in its place",
	}
	for err, fix := range tests {
		f := finding.Unreadable("/gone", err, diag.Source{File: "f", Line: 2})
		assert.Equal(t, "config-unreadable f:2", readertest.Place(&f))
		assert.Contains(t, f.Fix, fix)
	}
}

func TestIgnoredNamesNoValue(t *testing.T) {
	spelled := []string{"name", "discovery-password hidden", "--discovery-token=hidden"}
	f := finding.Ignored(spelled, diag.Source{File: "f", Line: 2}, "summary", "fix")
	assert.Equal(t, "config-ignored f:2", readertest.Place(&f))
	assert.Equal(t, []string{"name", "discovery-password", "discovery-token"}, f.Flags)
}

func TestLostBackslash(t *testing.T) {
	tests := []struct {
		name    string
		line    string
		mention string
		mended  string
	}{
		{
			name:    "missing",
			line:    "etcd --name=a",
			mention: "does not end with a backslash",
			mended:  `etcd --name=a \`,
		},
		{
			name:    "followed by white space",
			line:    `etcd --name=a \ `,
			mention: "white space",
			mended:  `etcd --name=a \`,
		},
		{
			name:    "no edit behind a comment",
			line:    "etcd --name=a # mine",
			mention: "does not end with a backslash",
			mended:  "etcd --name=a # mine",
		},
		{
			name:    "a blank line",
			mention: "is blank",
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			doc := readertest.Document(tt.line, "  --discovery-password=hidden")
			f := finding.LostBackslash(doc, 1, 2, "systemd")
			assert.Equal(t, "config-syntax f:1", readertest.Place(&f))
			assert.Contains(t, f.Summary, tt.mention)
			assert.NotContains(t, fmt.Sprintf("%#v", f), "hidden")

			mended, err := diag.Apply(doc.Raw, f.Edits...)
			require.NoError(t, err)
			assert.Equal(t, tt.mended, strings.Split(string(mended), "\n")[0])
		})
	}
}
