package cmdline

import (
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/finding"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/flags"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/text"
)

// APIServer reads the API server's arguments, and keeps the flags that bear on etcd.
func APIServer(args []text.Word) Arguments {
	p := newParser("kube-apiserver", args)
	previousFlag := "" // set only right after a flag that is kept
	for !p.done() {
		arg := p.next()
		if arg.IsFlag() {
			previousFlag = p.apiServerFlag(arg)
			continue
		}
		// Any other word may be the value of a flag that the table does not list.
		_, isDirective := p.swallowedDirective(arg)
		if previousFlag != "" || arg.StartsUnknown() || hasTypographicDash(arg) || isDirective {
			p.positional(arg, previousFlag)
		}
		previousFlag = ""
	}
	return p.Arguments
}

// apiServerFlag reads one flag, and returns its name if it is kept.
func (p *parser) apiServerFlag(arg text.Word) string {
	assignment, hasValue := splitFlag(arg)
	name := strings.ReplaceAll(assignment.Flag, "_", "-")
	assignment.Flag = name
	if !p.keeps(name) {
		return ""
	}
	valueFollows := !p.done() && !strings.HasPrefix(p.rest[0].Text, "--")
	if !hasValue && valueFollows {
		assignment.Value = p.nextAsValueOf(arg)
	}
	// The endpoints and their overrides are string slices, to which a repeat appends.
	earlier, repeated := p.Flags[name]
	if repeated && strings.HasPrefix(name, "etcd-servers") {
		list := earlier.Value
		list.Append(assignment.Value.With("," + assignment.Value.Text))
		assignment.Value = list
	}
	p.Flags[name] = assignment
	return name
}

// keeps also accepts a few unknown flags that look meant for etcd, so that they
// can be reported as misspelt.
func (p *parser) keeps(name string) bool {
	if flags.APIServer.Has(name) {
		return true
	}
	hasRoom := len(p.Flags) <= flags.APIServer.Len()+finding.MaxPerFile
	return strings.HasPrefix(name, "etcd") && hasRoom
}

// hasTypographicDash recognizes an etcd flag whose "--" an editor for prose has replaced.
func hasTypographicDash(arg text.Word) bool {
	key, _, _ := strings.Cut(arg.Text, "=")
	return strings.Contains(key, "–etcd") || strings.Contains(key, "—etcd")
}
