package etcdcheck

import (
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/redact"
)

// Everything that is stored or shown passes through here, and loses its secrets and control characters.

func cleanSource(s diag.Source) diag.Source {
	return diag.Source{Node: redact.Line(s.Node), File: redact.Escape(s.File), Line: s.Line, Text: redact.Line(s.Text)}
}

func cleanSources(sources []diag.Source) []diag.Source {
	var out []diag.Source
	for _, s := range sources {
		out = append(out, cleanSource(s))
	}
	return out
}

func cleanSkips(skips []diag.Skip) []diag.Skip {
	var out []diag.Skip
	seen := map[diag.Skip]bool{}
	for _, s := range skips {
		if !seen[s] {
			seen[s], out = true, append(out, diag.Skip{Check: redact.Line(s.Check), Reason: redact.Line(s.Reason)})
		}
	}
	return out
}

func cleanFindings(findings []diag.Finding) []diag.Finding {
	var out []diag.Finding
	for _, f := range findings {
		f.Code, f.Severity = diag.Code(redact.Escape(string(f.Code))), diag.Severity(redact.Escape(string(f.Severity)))
		f.Subject, f.Summary, f.Cluster, f.Node = redact.Line(f.Subject), redact.Line(f.Summary), redact.Line(f.Cluster), redact.Line(f.Node)
		f.Evidence = cleanSources(f.Evidence)
		lines := strings.Split(f.Fix, "\n")
		for i := range lines {
			lines[i] = redact.Line(lines[i])
		}
		f.Fix = strings.Join(lines, "\n")
		if slices.ContainsFunc(f.Edits, func(e diag.Edit) bool {
			text := strings.NewReplacer("\n", " ", "\t", " ").Replace(e.Old + " " + e.New)
			return e.File == "" || e.Line == 0 || redact.Line(text) != text || strings.Contains(text, redact.Mark)
		}) {
			f.Edits = nil
		}
		out = append(out, f)
	}
	return out
}
