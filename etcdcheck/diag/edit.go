package diag

import (
	"fmt"
	"slices"
	"strings"
)

// Edit is a fix as data: on one line of a file, the first Old becomes New,
// which may span lines. [Apply] carries it out.
type Edit struct {
	File string `json:"file"`
	Line int    `json:"line"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

// Apply returns one file's content with its edits made, keeping comments,
// layout and line ends. A line goes when only a list dash, quotes or a backslash
// are left of it. It fails if the file has changed since it was checked.
func Apply(content []byte, edits ...Edit) ([]byte, error) {
	original := slices.Collect(strings.Lines(string(content)))
	lines := slices.Clone(original)
	for i, edit := range edits {
		at := edit.Line - 1
		if at < 0 || at >= len(lines) || !strings.Contains(original[at], edit.Old) {
			return nil, fmt.Errorf("%s:%d has changed since it was checked", edit.File, edit.Line)
		}
		if slices.Contains(edits[:i], edit) {
			continue
		}
		if strings.HasSuffix(original[at], "\r\n") {
			edit.New = strings.ReplaceAll(edit.New, "\n", "\r\n")
		}
		lines[at] = edit.on(lines[at])
		rest := strings.TrimPrefix(strings.TrimSpace(lines[at]), "Environment=")
		if edit.New != "" || strings.Trim(rest, `-"' \`) != "" {
			continue
		}
		// The last line of a continued command stays as a blank one, which ends the command.
		if lines[at] = ""; at > 0 && !strings.HasSuffix(rest, `\`) && strings.HasSuffix(strings.TrimSpace(original[at-1]), `\`) {
			lines[at] = "\n"
		}
	}
	return []byte(strings.Join(lines, "")), nil
}

// on also copes with a list in which an earlier edit has changed another item.
func (e Edit) on(line string) string {
	if strings.Contains(line, e.Old) {
		return strings.Replace(line, e.Old, e.New, 1)
	}
	from, to := strings.Split(e.Old, ","), strings.Split(e.New, ",")
	for i, item := range from {
		switch {
		case len(from) == len(to):
			line = strings.Replace(line, item, to[i], 1)
		case i > 0 && !strings.Contains(e.New, strings.TrimRight(item, `"'`)):
			line = strings.Replace(line, ","+strings.TrimRight(item, `"'`), "", 1)
		}
	}
	return line
}
