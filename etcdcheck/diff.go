package etcdcheck

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/lazy"
	"github.com/etcdpreflight/etcdpreflight/internal/nodefs"
	"github.com/etcdpreflight/etcdpreflight/internal/redact"
)

var leftover = lazy.Regexp(`^\s*(-\s*|Environment=)?(""|'')?\s*(\\?)\s*$`)

// WriteDiff writes the findings' edits as a patch that "patch -p1" applies in
// root, which is the [configparse.Config]'s Root. It reads the files, and
// changes none. The patch has no context lines, as those may hold secrets, and
// leaves out a line that itself holds one. For several nodes there is no patch.
func (r *Report) WriteDiff(w io.Writer, root string) error {
	byFile := map[string][]diag.Edit{}
	for _, f := range r.Findings {
		for _, edit := range f.Edits {
			if f.Node == "" && !slices.Contains(byFile[edit.File], edit) {
				byFile[edit.File] = append(byFile[edit.File], edit)
			}
		}
	}
	var patch strings.Builder
	for _, name := range slices.Sorted(maps.Keys(byFile)) {
		tree, local := nodefs.FS{Root: root, Detached: root == ""}.Named(name)
		data, err := tree.ReadFile(local)
		if err != nil {
			return fmt.Errorf("read %s: %w", name, err)
		}
		hunks, err := hunks(slices.Collect(strings.Lines(string(data))), byFile[name])
		if err != nil {
			return err
		}
		if hunks != "" {
			fmt.Fprintf(&patch, "--- %s\n+++ %s\n%s", patchName("a", tree, local), patchName("b", tree, local), hunks)
		}
	}
	_, err := io.WriteString(w, patch.String())
	return err
}

// patchName resolves symlinks, which patch refuses to follow.
func patchName(side string, tree nodefs.FS, name string) string {
	if resolved, err := tree.Resolve(name); err == nil && filepath.IsAbs(name) {
		if tree.Whole() {
			resolved, _ = filepath.EvalSymlinks(resolved) // the file was read a moment ago
		}
		root, _ := filepath.Abs(cmp.Or(tree.Root, "/"))
		name = strings.TrimPrefix(resolved, root)
	}
	name = side + "/" + strings.TrimPrefix(filepath.ToSlash(name), "/")
	if redact.Escape(name) != name || strings.ContainsAny(name, " \"\\") {
		return strconv.Quote(name)
	}
	return name
}

func hunks(lines []string, edits []diag.Edit) (string, error) {
	byLine := map[int][]diag.Edit{}
	for _, edit := range edits {
		if edit.Line < 1 || edit.Line > len(lines) || !strings.Contains(lines[edit.Line-1], edit.Old) {
			return "", fmt.Errorf("%s:%d has changed since it was checked", edit.File, edit.Line)
		}
		byLine[edit.Line] = append(byLine[edit.Line], edit)
	}
	var out strings.Builder
	shift := 0
	for _, number := range slices.Sorted(maps.Keys(byLine)) {
		old := lines[number-1]
		text := strings.TrimRight(old, "\r\n")
		if plain := strings.NewReplacer("\t", " ", "\ufeff", "").Replace(text); redact.Line(plain) != plain {
			continue
		}
		ending := old[len(text):]
		for _, edit := range byLine[number] {
			text = applyEdit(text, edit)
		}
		if ending == "\r\n" {
			text = strings.ReplaceAll(text, "\n", ending)
		}
		added := slices.Collect(strings.Lines(text + ending))
		if match := leftover().FindStringSubmatch(text); match != nil {
			added = nil
			// The last line of a continued command stays as a blank one, which ends the command.
			if number > 1 && match[3] == "" && strings.HasSuffix(strings.TrimRight(lines[number-2], "\r\n"), `\`) {
				added = []string{"\n"}
			}
		}
		fmt.Fprintf(&out, "@@ -%d,1 +%d,%d @@\n", number, number+shift-1+min(len(added), 1), len(added))
		writeLines(&out, "-", []string{old})
		writeLines(&out, "+", added)
		shift += len(added) - 1
	}
	return out.String(), nil
}

// applyEdit also copes with a line that an earlier edit has changed, as when two items of one list are corrected.
func applyEdit(text string, edit diag.Edit) string {
	if strings.Contains(text, edit.Old) {
		return strings.Replace(text, edit.Old, edit.New, 1)
	}
	from, to := strings.Split(edit.Old, ","), strings.Split(edit.New, ",")
	for i := range from {
		if len(from) == len(to) && from[i] != to[i] {
			text = strings.Replace(text, from[i], to[i], 1)
		}
	}
	return text
}

func writeLines(out *strings.Builder, sign string, lines []string) {
	for _, line := range lines {
		out.WriteString(sign + line)
		if !strings.HasSuffix(line, "\n") {
			out.WriteString("\n\\ No newline at end of file\n")
		}
	}
}
