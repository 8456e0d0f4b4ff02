// Package cmdline reads the arguments of etcd and of kube-apiserver, each as its
// own flag parser does: Go's flag package for etcd, and pflag for the API server.
package cmdline

import (
	"fmt"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/finding"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/flags"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/text"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/redact"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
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
	name := strings.TrimPrefix(strings.TrimPrefix(key, "-"), "-")
	return text.Assignment{Flag: name, Key: key, Value: arg.With(value)}, hasValue
}

// positional handles an argument that is no flag. Neither program takes any.
func (p *parser) positional(arg text.Word, previousFlag string) {
	shown := text.Unmark(arg.Text)
	if arg.StartsUnknown() {
		p.Partial = true
		p.Skipf(p.program+" arguments",
			"%s, at %s, is known only on the running system", shown, arg.Source())
		return
	}
	if redact.SecretName(previousFlag) {
		shown = redact.Mark // it may be the rest of a secret that holds a space
	}
	at, found := arg.Find(shown)
	if !found {
		at = arg.Source()
	}
	code, fix := explainPositional(shown, previousFlag)
	summary := fmt.Sprintf("%s exits on the argument %q, which is not a flag",
		p.program, words.Clip(shown, 80))
	p.Report(finding.Error(code, at, summary, fix))
}

func explainPositional(arg, previousFlag string) (code diag.Code, fix string) {
	switch {
	case text.HasPlaceholder(arg):
		return diag.ConfigUnresolved, "Put the real flags in its place, or define the variable; " +
			"systemd splits $NAME into words but not ${NAME}."
	case flags.Etcd.Kind(previousFlag) == flags.Bool:
		return diag.ConfigInvalid, fmt.Sprintf(
			"Write --%s=%s: a boolean flag takes its value only after an equals sign.",
			previousFlag, arg)
	case strings.HasPrefix(arg, "–") || strings.HasPrefix(arg, "—"):
		return diag.ConfigSyntax, "Type two plain hyphens in the place of the typographic dash."
	}
	return diag.ConfigInvalid, "Delete it, or join it to its flag; a list holds no spaces."
}
