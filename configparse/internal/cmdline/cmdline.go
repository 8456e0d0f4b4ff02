// Package cmdline reads the arguments of etcd and of kube-apiserver, each as its
// own flag parser does: Go's flag package for etcd, and pflag for the API server.
package cmdline

import (
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/finding"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/text"
	"github.com/etcdpreflight/etcdpreflight/internal/redact"
)

// Arguments is what a command line says.
type Arguments struct {
	// Flags holds the value that counts for each flag, by the flag's name.
	Flags map[string]text.Assignment
	// Partial says that there may be more flags than were seen.
	Partial bool
	// Notes are about the arguments that are not flags, or lack their value.
	finding.Notes
}

// parser goes through a command line from left to right.
type parser struct {
	Arguments
	program string
	rest    []text.Word
}

func newParser(program string, args []text.Word) *parser {
	return &parser{
		Arguments: Arguments{Flags: map[string]text.Assignment{}},
		program:   program,
		rest:      args,
	}
}

func (p *parser) done() bool {
	return len(p.rest) == 0
}

func (p *parser) next() text.Word {
	arg := p.rest[0]
	p.rest = p.rest[1:]
	return arg
}

// nextAsValueOf takes the next argument as a flag's value, with the lines of both.
func (p *parser) nextAsValueOf(flag text.Word) text.Word {
	arg := p.next()
	value := arg.With("")
	value.Append(flag.With(arg.Text))
	return value
}

// splitFlag splits an argument at its equals sign, and reports whether it has one.
func splitFlag(arg text.Word) (assignment text.Assignment, hasValue bool) {
	key, value, hasValue := strings.Cut(arg.Text, "=")
	// Where a flag and its value are one argument, the name runs on into the value.
	if end := strings.IndexAny(key, " \t\n"); end >= 0 {
		key, value, hasValue = key[:end]+" "+redact.Mark, "", true
	}
	name := strings.TrimPrefix(strings.TrimPrefix(key, "-"), "-")
	return text.Assignment{Flag: name, Key: key, Value: arg.With(value)}, hasValue
}
