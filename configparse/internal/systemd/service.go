package systemd

import (
	"cmp"
	"errors"
	"iter"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/finding"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/text"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/nodefs"
)

// Unit is the text of a service.
type Unit struct {
	// Name is the unit's name, such as "etcd.service".
	Name string
	// Documents are the unit file and then its drop-ins, in the order in which
	// systemd applies them. There is at least one.
	Documents []*text.Document
	// DropInsOnly says that the unit file itself was not seen. It is then taken
	// to start etcd, unless a drop-in says otherwise.
	DropInsOnly bool
}

// Service is what a unit runs.
type Service struct {
	// Notes has all faults of the unit and its environment files. Each command
	// also carries those that concern it.
	finding.Notes

	commands []command
}

// command is an ExecStart line, split into words that are yet to be expanded.
type command struct {
	text.Invocation
	words []text.Word
}

// Read applies a unit's documents in order, and loads its environment files.
func Read(unit Unit, files text.Opener) Service {
	s := section{unit: unit.Name}
	for _, doc := range unit.Documents {
		s.read(doc)
	}
	first := unit.Documents[0]
	if unit.DropInsOnly && len(s.execStarts) == 0 {
		s.execStarts = []text.Word{first.Word("etcd", 1, 1)}
	}

	inv := text.Invocation{Env: s.env, User: s.user, Dir: cmp.Or(s.dir, "/"), Source: first.Source(0)}
	inv.Groups = s.groups()
	inv.ExpandedBySystemd = true
	inv.Env.Open = unit.DropInsOnly
	if s.setsOwner {
		inv.User = "" // who owns the directories now says nothing about the next start
	}

	var service Service
	service.Report(s.findings...)
	for _, file := range s.envFiles {
		service.Add(loadEnvFile(&inv, file, files))
	}
	s.unsetVariables(&inv.Env)
	for _, line := range s.execStarts {
		service.addCommand(inv, line)
	}
	return service
}

func (s *Service) addCommand(inv text.Invocation, line text.Word) {
	inv.Source = line.Source()
	words, closed := splitWords(line)
	if !closed {
		s.Report(finding.Error(diag.ConfigSyntax, inv.Source,
			"ExecStart has a quote that is never closed, so systemd refuses the unit",
			"Close the quote."))
	}
	inv.Findings = s.Findings
	if len(words) > 0 {
		s.commands = append(s.commands, command{Invocation: inv, words: words})
	}
}

// Commands yields the command of each ExecStart line. They are made one at a
// time, because variables can make each very large.
func (s Service) Commands() iter.Seq[text.Invocation] {
	return func(yield func(text.Invocation) bool) {
		for _, c := range s.commands {
			c.Args = expandCommand(c.words, c.Env)
			if !yield(c.Invocation) {
				return
			}
		}
	}
}

// loadEnvFile adds the variables of one EnvironmentFile line to inv.
func loadEnvFile(inv *text.Invocation, file text.Word, files text.Opener) finding.Notes {
	var notes finding.Notes
	name, optional := strings.CutPrefix(file.Text, "-")
	doc, err := files.Open(name)
	if err == nil {
		notes.Report(readEnvFile(doc, &inv.Env, readBySystemd)...)
		return notes
	}

	absent := nodefs.Absent(err)
	nameIsUnknown := file.Marked() || strings.Contains(name, "*")
	madeAtBoot := absent && strings.HasPrefix(name, "/run/")
	switch {
	case errors.Is(err, nodefs.ErrDetached) || nameIsUnknown || madeAtBoot:
		notes.Skipf(text.Unmark(name), "%s loads it, but it is not at hand", inv.Source.File)
	case absent && optional:
		return notes
	default:
		notes.Report(finding.Unreadable(name, err, file.Locate("EnvironmentFile").Source))
	}
	inv.Env.LoadUnseen()
	return notes
}
