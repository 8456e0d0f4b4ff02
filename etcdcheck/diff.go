package etcdcheck

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/nodefs"
	"github.com/etcdpreflight/etcdpreflight/internal/redact"
)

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
		lines := slices.Collect(strings.Lines(string(data)))
		edits := slices.DeleteFunc(byFile[name], func(e diag.Edit) bool {
			secret := e.Line >= 1 && e.Line <= len(lines) && holdsSecret(lines[e.Line-1])
			if secret {
				fmt.Fprintf(&patch, "# %s:%d is left out, as it may hold a secret; edit it by hand\n", redact.Escape(name), e.Line)
			}
			return secret
		})
		hunks, err := hunks(lines, edits)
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

func holdsSecret(line string) bool {
	plain := strings.NewReplacer("\t", " ", "\ufeff", "").Replace(strings.TrimRight(line, "\r\n"))
	return redact.Line(plain) != plain || secretFlag.MatchString(plain)
}

var secretFlag = regexp.MustCompile(`(?i)(passw\w*|secret|token|discovery|discovery-user)["']?[ =:]`)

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
		byLine[edit.Line] = append(byLine[edit.Line], edit)
	}
	var out strings.Builder
	shift := 0
	for _, number := range slices.Sorted(maps.Keys(byLine)) {
		// Applied to the file up to this line, the edits leave all before it as it is.
		upTo := lines[:max(0, min(number, len(lines)))]
		edited, err := diag.Apply([]byte(strings.Join(upTo, "")), byLine[number]...)
		if err != nil {
			return "", err
		}
		old, added := lines[number-1], slices.Collect(strings.Lines(string(edited)))[number-1:]
		fmt.Fprintf(&out, "@@ -%d,1 +%d,%d @@\n", number, number+shift-1+min(len(added), 1), len(added))
		writeLines(&out, "-", []string{old})
		writeLines(&out, "+", added)
		shift += len(added) - 1
	}
	return out.String(), nil
}

func writeLines(out *strings.Builder, sign string, lines []string) {
	for _, line := range lines {
		out.WriteString(sign + line)
		if !strings.HasSuffix(line, "\n") {
			out.WriteString("\n\\ No newline at end of file\n")
		}
	}
}
