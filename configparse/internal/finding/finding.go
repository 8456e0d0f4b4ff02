// Package finding makes the findings that the readers of several syntaxes
// share, and collects them in [Notes].
package finding

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/text"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/nodefs"
)

// MaxPerFile bounds the findings of a kind that one file can repeat without end.
const MaxPerFile = 16

// SaveAsUTF8 is the fix for a file whose encoding its reader does not understand.
const SaveAsUTF8 = "Save the file as UTF-8 without a byte order mark."

// Error returns an error about one place.
func Error(code diag.Code, at diag.Source, summary, fix string) diag.Finding {
	return diag.Finding{
		Code:     code,
		Severity: diag.Error,
		Subject:  at.String(),
		Summary:  summary,
		Evidence: []diag.Source{at},
		Fix:      fix,
	}
}

// Warning returns a warning about one place.
func Warning(code diag.Code, at diag.Source, summary, fix string) diag.Finding {
	f := Error(code, at, summary, fix)
	f.Severity = diag.Warning
	return f
}

// Ignored returns a warning that the named flags have no effect.
func Ignored(flags []string, at diag.Source, summary, fix string) diag.Finding {
	f := Warning(diag.ConfigIgnored, at, summary, fix)
	f.Flags = FlagNames(flags)
	return f
}

// FlagNames returns bare names for [diag.Finding.Flags]. A name that the program
// does not know is as the user spelled it, and may run on into a secret value.
func FlagNames(spelled []string) []string {
	var names []string
	for _, name := range spelled {
		if end := strings.IndexAny(name, " \t\n="); end >= 0 {
			name = name[:end]
		}
		names = append(names, strings.TrimLeft(name, "-"))
	}
	return names
}

// Unreadable returns the error for a file that cannot be read. The place that
// names the file, if there is one, leads the evidence.
func Unreadable(name string, err error, namedAt ...diag.Source) diag.Finding {
	fix := "Restore the file, or correct the path that names it."
	switch {
	case errors.Is(err, fs.ErrPermission):
		fix = "Run the check as root, or as a user who may read the file."
	case errors.Is(err, text.ErrBinary), errors.Is(err, nodefs.ErrTooLarge):
		fix = "Name a configuration file in its place, or restore this one from a backup."
	}
	return diag.Finding{
		Code:     diag.ConfigUnreadable,
		Severity: diag.Error,
		Subject:  name,
		Summary:  fmt.Sprintf("this check cannot read %s: %v", name, err),
		Evidence: append(namedAt, diag.Source{File: name, Text: err.Error()}),
		Fix:      fix,
	}
}

// UTF16 returns an error if doc is saved as UTF-16, which only YAML readers accept.
func UTF16(doc *text.Document) []diag.Finding {
	if !doc.IsUTF16() {
		return nil
	}
	summary := doc.Path + " is saved as UTF-16, which its reader does not understand"
	return []diag.Finding{Error(diag.ConfigSyntax, doc.Source(1), summary, SaveAsUTF8)}
}

// Notes is what a reader has to say beside the values that it returns.
type Notes struct {
	// Findings are the faults, in the order in which they were found.
	Findings []diag.Finding
	// Skips are what could not be read or known, each listed once.
	Skips []diag.Skip
}

// Report adds findings.
func (n *Notes) Report(findings ...diag.Finding) {
	n.Findings = append(n.Findings, findings...)
}

// Skipf says why something could not be checked.
func (n *Notes) Skipf(check, format string, args ...any) {
	skip := diag.Skip{Check: check, Reason: fmt.Sprintf(format, args...)}
	n.Add(Notes{Skips: []diag.Skip{skip}})
}

// Add appends other notes, leaving out the skips that it already has.
func (n *Notes) Add(other Notes) {
	n.Report(other.Findings...)
	earlier := n.Skips
	for _, skip := range other.Skips {
		if !slices.Contains(earlier, skip) {
			n.Skips = append(n.Skips, skip)
		}
	}
}
