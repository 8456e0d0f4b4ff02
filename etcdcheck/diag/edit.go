package diag

import (
	"fmt"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/internal/emptyline"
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
// layout and line ends. A line goes when only a list dash, a pair of quotes or a
// backslash is left of it. It fails if the file has changed since it was checked.
func Apply(content []byte, edits ...Edit) ([]byte, error) {
	original := slices.Collect(strings.Lines(string(content)))
	lines := slices.Clone(original)
	for i, edit := range edits {
		if !edit.fits(original) {
			return nil, fmt.Errorf("%s:%d has changed since it was checked", edit.File, edit.Line)
		}
		if slices.Contains(edits[:i], edit) {
			continue // two findings may propose the same edit
		}
		at := edit.Line - 1
		if strings.HasSuffix(original[at], "\r\n") {
			edit.New = strings.ReplaceAll(edit.New, "\n", "\r\n")
		}
		lines[at] = edit.applyTo(lines[at])
		if edit.New != "" || !emptyline.Is(lines[at]) {
			continue
		}
		endsCommand := at > 0 && isContinued(original[at-1]) && !isContinued(lines[at])
		if endsCommand {
			// Without a blank line here, the command would swallow the next line.
			lines[at] = "\n"
		} else {
			lines[at] = ""
		}
	}
	return []byte(strings.Join(lines, "")), nil
}

// fits reports whether the edit's line still holds the text to replace.
func (e Edit) fits(lines []string) bool {
	return e.Line >= 1 && e.Line <= len(lines) && strings.Contains(lines[e.Line-1], e.Old)
}

// applyTo returns line with the edit made.
func (e Edit) applyTo(line string) string {
	if strings.Contains(line, e.Old) {
		return strings.Replace(line, e.Old, e.New, 1)
	}
	// An earlier edit has changed another item of the same list, so go item by item.
	oldItems := strings.Split(e.Old, ",")
	newItems := strings.Split(e.New, ",")
	if len(oldItems) == len(newItems) {
		for i, item := range oldItems {
			line = strings.Replace(line, item, newItems[i], 1)
		}
		return line
	}
	for _, item := range oldItems[1:] {
		item = strings.TrimRight(item, `"'`)
		if !strings.Contains(e.New, item) {
			line = strings.Replace(line, ","+item, "", 1)
		}
	}
	return line
}

func isContinued(line string) bool {
	return strings.HasSuffix(strings.TrimSpace(line), `\`)
}
