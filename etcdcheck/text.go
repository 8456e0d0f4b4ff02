package etcdcheck

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"golang.org/x/term"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

const (
	red    = "\x1b[1;31m"
	green  = "\x1b[1;32m"
	yellow = "\x1b[1;33m"
	dim    = "\x1b[2m"
	reset  = "\x1b[0m"
)

// String returns the text report, without colour.
func (r *Report) String() string { return r.text(false) }

// WriteText writes the verdict, each cause with its lines and its fix, and a
// table of endpoints. It uses colour only if w is a terminal and NO_COLOR is not set.
func (r *Report) WriteText(w io.Writer) error {
	file, isFile := w.(*os.File)
	colour := isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	_, err := io.WriteString(w, r.text(colour))
	return err
}

func (r *Report) headline() (colour, text string) {
	errors := 0
	for _, f := range r.Findings {
		if f.Severity == diag.Error {
			errors++
		}
	}
	switch {
	case r.Verdict == Unusable:
		return red, "UNUSABLE: kube-apiserver cannot use its etcd"
	case r.Verdict == Usable && errors > 0:
		return yellow, "USABLE: kube-apiserver can use its etcd, but the check found " + words.Count(errors, "error")
	case r.Verdict == Usable:
		return green, "USABLE: kube-apiserver can use its etcd"
	case errors > 0:
		return red, "UNKNOWN: the check found " + words.Count(errors, "error") + ", and cannot tell what kube-apiserver would do"
	}
	return yellow, "UNKNOWN: no error found, but kube-apiserver's connection was not tried"
}

func (r *Report) text(coloured bool) string {
	paint := func(colour, text string) string {
		if coloured {
			return colour + text + reset
		}
		return text
	}
	var out strings.Builder
	out.WriteString(paint(r.headline()) + "\n")
	var asides []string
	// A report that was read from JSON has not been through Judge.
	for _, f := range cleanFindings(r.Findings) {
		label := string(f.Code)
		if f.Node != "" {
			label += " on " + f.Node
		}
		if f.Severity == diag.Info {
			asides = append(asides, fmt.Sprintf("info %s: %s", label, f.Summary))
			continue
		}
		fmt.Fprintf(&out, "\n%s: %s\n", paint(map[diag.Severity]string{diag.Error: red, diag.Warning: yellow}[f.Severity], string(f.Severity)+" "+label), f.Summary)
		for _, at := range f.Evidence {
			fmt.Fprintf(&out, "  %s\n", strings.TrimSpace(at.String()+"  "+words.Clip(at.Text, 300)))
		}
		fmt.Fprintf(&out, "  %s %s\n", paint(green, "fix:"), strings.ReplaceAll(f.Fix, "\n", "\n    "))
	}
	r.table(&out)
	for _, s := range cleanSkips(r.Skipped) {
		asides = append(asides, fmt.Sprintf("skipped %s: %s", s.Check, s.Reason))
	}
	if len(asides) > 0 {
		out.WriteString("\n" + paint(dim, strings.Join(asides, "\n")) + "\n")
	}
	return out.String()
}

func (r *Report) table(out *strings.Builder) {
	if len(r.Endpoints) == 0 {
		return
	}
	rows := "\nENDPOINT\tCLUSTER\tSTATE\tMEMBER\tVERSION\tREAD\n"
	for _, e := range r.Endpoints {
		read := "-"
		if e.Read > 0 {
			read = e.Read.Round(100 * time.Microsecond).String()
		}
		rows += strings.Join([]string{strings.TrimSpace(e.Node + " " + e.URL), e.Cluster, e.State, cmp.Or(string(e.Member), "-"), cmp.Or(e.Version, "-"), read}, "\t") + "\n"
	}
	columns := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	_, _ = io.WriteString(columns, rows) // a Builder takes everything
	_ = columns.Flush()
}
