package render

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/nodefs"
	"github.com/etcdpreflight/etcdpreflight/internal/redact"
)

// Diff returns the findings' edits as a patch for "patch -p1" in root. It has no
// context lines, as those may hold secrets, and leaves out a line that itself may hold one.
func Diff(findings []diag.Finding, root string) (string, error) {
	byFile := map[string][]diag.Edit{}
	for _, f := range findings {
		// The files of several nodes are not under one root.
		if f.Node != "" {
			continue
		}
		for _, edit := range f.Edits {
			if !slices.Contains(byFile[edit.File], edit) {
				byFile[edit.File] = append(byFile[edit.File], edit)
			}
		}
	}
	var patch strings.Builder
	for _, name := range slices.Sorted(maps.Keys(byFile)) {
		if err := writeFileDiff(&patch, root, name, byFile[name]); err != nil {
			return "", err
		}
	}
	return patch.String(), nil
}

func writeFileDiff(patch *strings.Builder, root, name string, edits []diag.Edit) error {
	tree, nameInTree := nodefs.FS{Root: root, Detached: root == ""}.Named(name)
	data, err := tree.ReadFile(nameInTree)
	if err != nil {
		return fmt.Errorf("read %s: %w", name, err)
	}
	lines := slices.Collect(strings.Lines(string(data)))

	byLine := map[int][]diag.Edit{}
	for _, edit := range edits {
		if edit.Line >= 1 && edit.Line <= len(lines) && mayHoldSecret(lines[edit.Line-1], edits) {
			fmt.Fprintf(patch, "# %s:%d is left out, as it may hold a secret; edit it by hand\n",
				redact.Escape(name), edit.Line)
		} else {
			byLine[edit.Line] = append(byLine[edit.Line], edit)
		}
	}
	if len(byLine) == 0 {
		return nil
	}
	fmt.Fprintf(patch, "--- %s\n+++ %s\n", patchName("a", tree, nameInTree), patchName("b", tree, nameInTree))
	return writeHunks(patch, lines, byLine)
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
	if redact.Escape(name) != name || strings.ContainsAny(name, ` "\`) {
		return strconv.Quote(name)
	}
	return name
}

// writeHunks writes one hunk for each edited line, which may become none or several.
func writeHunks(patch *strings.Builder, lines []string, byLine map[int][]diag.Edit) error {
	linesGained := 0
	for _, number := range slices.Sorted(maps.Keys(byLine)) {
		// Applied to the file up to this line, the edits leave all before it as it is.
		upToLine := lines[:max(0, min(number, len(lines)))]
		edited, err := diag.Apply([]byte(strings.Join(upToLine, "")), byLine[number]...)
		if err != nil {
			return err
		}
		added := slices.Collect(strings.Lines(string(edited)))[number-1:]

		newStart := number + linesGained
		if len(added) == 0 {
			newStart-- // an empty range is named by the line before it
		}
		fmt.Fprintf(patch, "@@ -%d,1 +%d,%d @@\n", number, newStart, len(added))
		writeLine(patch, "-", lines[number-1])
		for _, line := range added {
			writeLine(patch, "+", line)
		}
		linesGained += len(added) - 1
	}
	return nil
}

func writeLine(patch *strings.Builder, sign, line string) {
	patch.WriteString(sign + line)
	if !strings.HasSuffix(line, "\n") {
		patch.WriteString("\n\\ No newline at end of file\n")
	}
}
