package finding

import (
	"fmt"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/text"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
)

// LostBackslash returns the error for a command that ends on line end, though
// more flags follow on line next. The reader is "systemd" or "the shell".
func LostBackslash(doc *text.Document, end, next int, reader string) diag.Finding {
	line := doc.Lines[end-1]
	trimmed := strings.TrimRight(line, " \t")
	edit := func(from, to string) []diag.Edit {
		return []diag.Edit{{File: doc.Path, Line: end, Old: from, New: to}}
	}

	var cause, fix string
	var edits []diag.Edit
	switch {
	case trimmed == "" || text.IsComment(line):
		cause = "is blank or a comment"
		fix = fmt.Sprintf("Delete line %d.", end)
	case strings.HasSuffix(trimmed, `\\`):
		cause = "ends with two backslashes, which stand for one and continue nothing"
		fix = fmt.Sprintf("End line %d with a single backslash.", end)
	case strings.HasSuffix(trimmed, `\`):
		cause = "has white space after its backslash"
		fix = fmt.Sprintf("Delete the white space at the end of line %d.", end)
		if strings.Count(line, `\`) == 1 {
			edits = edit(line[len(trimmed)-1:], `\`)
		}
	default:
		cause = "does not end with a backslash"
		fix = fmt.Sprintf("Add a backslash at the end of line %d.", end)
		lastWord := trimmed[strings.LastIndexAny(trimmed, " \t")+1:]
		endsPlainly := trimmed == line && !strings.Contains(line, "#")
		isUnique := strings.Count(line, lastWord) == 1
		if next == end+1 && endsPlainly && isUnique {
			edits = edit(lastWord, lastWord+` \`)
		}
	}

	flag := FirstFlag(doc.Lines[next-1])
	summary := fmt.Sprintf(
		"line %d of %s %s, so %s ends the command there and drops %s and every later flag",
		end, doc.Path, cause, reader, flag)
	f := Error(diag.ConfigSyntax, doc.Source(end), summary, fix)
	f.Evidence = append(f.Evidence, diag.Source{File: doc.Path, Line: next, Text: flag})
	f.Edits = edits
	return f
}

// FirstFlag returns the flag that starts a line, without its value, which may be a secret.
func FirstFlag(line string) string {
	fields := strings.Fields(line)
	if len(fields) == 0 {
		return "-"
	}
	flag, _, _ := strings.Cut(fields[0], "=")
	return flag
}
