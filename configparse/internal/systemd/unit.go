// Package systemd reads units and environment files as systemd does, and returns
// the commands that a service runs.
//
// It follows systemd's source by hand: go-systemd gives no positions, and refuses
// long lines that systemd accepts.
package systemd

import (
	"iter"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/finding"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/text"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
)

// section is the part of a unit's [Service] section that shapes the process.
type section struct {
	unit       string // the unit's name, which specifiers refer to
	execStarts []text.Word
	env        text.Environment
	envFiles   []text.Word
	unset      []text.Word // UnsetEnvironment
	user, dir  string
	group      string
	moreGroups []text.Word // SupplementaryGroups
	setsOwner  bool        // the unit gives its directories to its user
	findings   []diag.Finding
}

// read applies a unit file or a drop-in.
func (s *section) read(doc *text.Document) {
	s.findings = append(s.findings, finding.UTF16(doc)...)
	inService := false
	commandEnd := 0 // the last line of the directive before, if that is ExecStart
	for line := range logicalLines(doc) {
		if strings.HasPrefix(line.text, "[") {
			inService = line.text == "[Service]"
			continue
		}
		if !inService {
			continue
		}
		if strings.HasPrefix(line.text, "-") && commandEnd > 0 {
			s.findings = append(s.findings, finding.LostBackslash(doc, commandEnd, line.first, "systemd"))
			commandEnd = 0
			continue
		}
		key, value, _ := strings.Cut(line.text, "=")
		key = strings.TrimSpace(key)
		value = expandSpecifiers(strings.TrimSpace(value), s.unit)
		s.assign(key, doc.Word(value, line.first, line.last))

		commandEnd = 0
		if key == "ExecStart" {
			commandEnd = line.last
		}
	}
}

func (s *section) assign(key string, value text.Word) {
	switch key {
	case "ExecStart":
		s.execStarts = appendOrReset(s.execStarts, value)
	case "EnvironmentFile":
		s.envFiles = appendOrReset(s.envFiles, value)
	case "Environment":
		s.assignEnvironment(value)
	case "UnsetEnvironment":
		s.unset = appendOrReset(s.unset, value)
	case "User":
		s.user = value.Text
	case "Group":
		s.group = value.Text
	case "SupplementaryGroups":
		s.moreGroups = appendOrReset(s.moreGroups, value)
	case "WorkingDirectory":
		s.dir = strings.TrimPrefix(value.Text, "-")
	case "StateDirectory":
		s.setsOwner = true
	case "ExecStartPre":
		if strings.Contains(value.Text, "chown") || strings.Contains(value.Text, "install ") {
			s.setsOwner = true
		}
	}
}

func (s *section) assignEnvironment(value text.Word) {
	if value.Text == "" {
		s.env = text.Environment{}
		return
	}
	for _, pair := range splitValue(value) {
		if name, content, isAssignment := strings.Cut(pair.Text, "="); isAssignment {
			s.env.Set(name, pair.With(content))
		}
	}
}

// unsetVariables applies UnsetEnvironment, which comes after all that sets variables.
// An entry NAME=VALUE removes the variable only if it has that value.
func (s *section) unsetVariables(env *text.Environment) {
	for _, list := range s.unset {
		for _, entry := range splitValue(list) {
			name, onlyValue, isConditional := strings.Cut(entry.Text, "=")
			value := env.Expand(name)
			if !isConditional || value.Text == onlyValue || value.Marked() {
				env.Unset(name)
			}
		}
	}
}

// groups returns the primary group first, if the unit names one.
func (s *section) groups() []string {
	var groups []string
	if s.group != "" {
		groups = append(groups, text.Unmark(s.group))
	}
	for _, list := range s.moreGroups {
		groups = append(groups, strings.Fields(text.Unmark(list.Text))...)
	}
	return groups
}

// appendOrReset follows systemd's rule for lists: an empty value clears them.
func appendOrReset(list []text.Word, value text.Word) []text.Word {
	if value.Text == "" {
		return nil
	}
	return append(list, value)
}

// logicalLine is a line of a unit, joined with the lines that continue it.
type logicalLine struct {
	text        string
	first, last int
}

// logicalLines follows systemd's conf-parser.c. A comment does not end a
// continued line, but a blank line does.
func logicalLines(doc *text.Document) iter.Seq[logicalLine] {
	return func(yield func(logicalLine) bool) {
		next := 0
		for next < len(doc.Lines) {
			if text.IsComment(doc.Lines[next]) || text.IsBlank(doc.Lines[next]) {
				next++
				continue
			}
			joined, count := joinContinued(doc.Lines[next:])
			if !yield(logicalLine{text: strings.TrimSpace(joined), first: next + 1, last: next + count}) {
				return
			}
			next += count
		}
	}
}

// joinContinued joins the first line with those that continue it, and says how
// many lines that took.
func joinContinued(lines []string) (joined string, count int) {
	var b strings.Builder
	for i, line := range lines {
		if text.IsComment(line) {
			continue
		}
		backslashes := len(line) - len(strings.TrimRight(line, `\`))
		if backslashes%2 == 0 { // they only escape each other
			b.WriteString(line)
			return b.String(), i + 1
		}
		b.WriteString(strings.TrimSuffix(line, `\`) + " ")
	}
	return b.String(), len(lines)
}
