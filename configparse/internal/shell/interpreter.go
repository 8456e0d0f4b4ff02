package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/finding"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/text"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/nodefs"
)

const maxCommands = 64

// interpreter is the state of a shell on its way through a script.
type interpreter struct {
	Reader
	caller text.Invocation
	result Script

	variables text.Environment
	arrays    map[string][]text.Word
	exported  map[string]bool
	exportAll bool // set -a

	code       code // the script, or the file that it is sourcing
	depth      int  // the number of files being sourced
	commandEnd int  // the last line of the command before, or 0
}

func newInterpreter(r Reader, caller text.Invocation) *interpreter {
	sh := &interpreter{
		Reader:    r,
		caller:    caller,
		variables: caller.Env.Clone(),
		arrays:    map[string][]text.Word{},
		exported:  map[string]bool{},
	}
	for _, name := range caller.Env.Names() {
		sh.exported[name] = true
	}
	return sh
}

func (sh *interpreter) report(f diag.Finding) {
	if len(sh.caller.Findings)+len(sh.result.Findings) < finding.MaxPerFile {
		sh.result.Report(f)
	}
}

// follow goes through a script, or through a file that it sources.
func (sh *interpreter) follow(c code) {
	statements, refusal := c.parse()
	if refusal != nil {
		sh.report(*refusal)
	}
	outer := sh.code
	sh.code, sh.commandEnd = c, 0
	for _, statement := range statements {
		sh.statement(statement)
	}
	sh.code, sh.commandEnd = outer, 0
}

// statement visits each command once, in every branch, loop and function.
func (sh *interpreter) statement(statement *syntax.Stmt) {
	_, isCall := statement.Cmd.(*syntax.CallExpr)
	_, isDeclaration := statement.Cmd.(*syntax.DeclClause)
	alwaysRuns := isCall || isDeclaration
	syntax.Walk(statement, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			sh.call(node, alwaysRuns)
			return false
		case *syntax.DeclClause:
			sh.declare(node, alwaysRuns)
			return false
		case *syntax.WordIter:
			name := node.Name.Value
			sh.variables.Set(name, text.Word{Text: unknownVariable(name)})
		}
		return true
	})
}

func unknownVariable(name string) string {
	return text.RuntimeMark + "${" + name + "}"
}

// declare follows export, local, declare and their like.
func (sh *interpreter) declare(clause *syntax.DeclClause, alwaysRuns bool) {
	for _, assign := range clause.Args {
		if assign.Name != nil && clause.Variant.Value == "export" {
			sh.exported[assign.Name.Value] = true
		}
		sh.assign(assign, alwaysRuns)
	}
}

// assign sets a variable. Its value is unknown if the assignment may not run.
func (sh *interpreter) assign(assign *syntax.Assign, alwaysRuns bool) {
	if assign.Name == nil {
		return
	}
	name := assign.Name.Value
	if sh.exportAll {
		sh.exported[name] = true
	}
	switch {
	case assign.Naked:
		// A name alone, as in "export NAME", keeps its value.
	case !alwaysRuns || assign.Index != nil:
		delete(sh.arrays, name)
		sh.variables.Set(name, sh.code.emptyWordAt(assign).With(unknownVariable(name)))
	case assign.Array != nil:
		sh.assignArray(name, assign)
	default:
		value := sh.code.emptyWordAt(assign)
		if assign.Append {
			earlier, _ := sh.variables.Lookup(name)
			value.Append(earlier)
		}
		value.Append(sh.expandValue(assign.Value))
		sh.variables.Set(name, value)
	}
}

func (sh *interpreter) assignArray(name string, assign *syntax.Assign) {
	var items []text.Word
	if assign.Append {
		items = sh.arrays[name]
	}
	for _, element := range assign.Array.Elems {
		items = sh.appendFields(items, element.Value)
	}
	sh.arrays[name] = items
}

func (sh *interpreter) call(call *syntax.CallExpr, alwaysRuns bool) {
	if len(call.Args) == 0 {
		for _, assign := range call.Assigns {
			sh.assign(assign, alwaysRuns)
		}
		return
	}
	var args []text.Word
	for _, arg := range call.Args {
		args = sh.appendFields(args, arg)
	}
	previousEnd := sh.commandEnd
	sh.commandEnd = int(call.End().Line())
	if len(args) == 0 {
		return
	}

	program := args[0].Text
	switch {
	case strings.HasPrefix(program, "--") && previousEnd > 0:
		sh.report(sh.code.lostBackslash(program, previousEnd, int(call.Pos().Line())))
	case (program == "." || program == "source") && len(args) > 1:
		sh.source(args[1])
	case program == "set" && len(args) > 1:
		sh.setOptions(args[1:])
	case sh.wants(args):
		sh.addCommand(args, call.Assigns)
	}
}

// setOptions follows "set -a" and "set -o allexport", which a plus turns off.
func (sh *interpreter) setOptions(options []text.Word) {
	first, last := options[0], options[len(options)-1]
	if strings.Contains(first.Text, "a") || last.Text == "allexport" {
		sh.exportAll = first.IsFlag()
	}
}

func (sh *interpreter) wants(args []text.Word) bool {
	isWanted := func(arg text.Word) bool { return sh.Wanted.MatchString(arg.Text) }
	return len(sh.result.Commands) < maxCommands && slices.ContainsFunc(args, isWanted)
}

// addCommand records a command, with the exported variables and those written before it.
func (sh *interpreter) addCommand(args []text.Word, assigns []*syntax.Assign) {
	command := sh.caller
	command.Args = args
	command.ExpandedBySystemd = false
	command.Env = text.Environment{Open: sh.caller.Env.Open}
	for _, name := range sh.variables.Names() {
		if sh.exported[name] {
			command.Env.Set(name, sh.variables.Expand(name))
		}
	}
	for _, assign := range assigns {
		if assign.Name != nil {
			command.Env.Set(assign.Name.Value, sh.expandValue(assign.Value))
		}
	}
	sh.result.Commands = append(sh.result.Commands, command)
}

// source follows "source FILE".
func (sh *interpreter) source(name text.Word) {
	if sh.depth >= MaxDepth {
		sh.report(TooDeep(name.Source()))
		return
	}
	hostPath, mounted := sh.caller.HostPath(name.Text)
	if hostPath == "" && sh.Files.Detached() {
		hostPath = path.Base(name.Text)
	}
	doc, err := sh.Files.Open(hostPath)
	isRightFile := mounted && !name.Marked()
	switch {
	case isRightFile && err == nil:
		sh.depth++
		sh.follow(fileCode(doc))
		sh.depth--
	case isRightFile && nodefs.Absent(err):
		// Scripts often source a file only if it exists.
	default:
		sh.variables.LoadUnseen()
		sh.caller.Partial = true
		sh.result.Skipf(text.Unmark(name.Text),
			"%s sources it, but it is not at hand", name.Source().File)
	}
}
