package configparse

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/nodefs"
)

// The parser recurses on these, so their number bounds its depth.
const maxShellNesting = 4096

var shellOpener = regexp.MustCompile("[({\\[`!|&]|\\b(if|elif|while|until|for|case|time|coproc|function)\\b")

// shell follows a script without running it.
type shell struct {
	*loader
	inv      invocation
	script   word
	doc      *document // nil when the script is the argument of sh -c
	locals   environment
	arrays   map[string][]word
	exported map[string]bool
	// exportAll is set -a.
	exportAll bool
	commands  []invocation
	lastLine  int
	includes  int
}

func (l *loader) scriptFile(doc *document, inv invocation) {
	inv.findings = slices.Concat(inv.findings, wideText(doc))
	if bytes.Contains(doc.raw, []byte("\r")) {
		inv.findings = append(inv.findings, problem(diag.ConfigSyntax, doc.source(1),
			doc.path+" has Windows line endings (CRLF): a shell takes the CR as part of each line's last word, and no backslash continues a line",
			"Convert the file to Unix line endings."))
	}
	if doc.hasBOM() {
		inv.findings = append(inv.findings, problem(diag.ConfigSyntax, doc.source(1),
			doc.path+" starts with a byte order mark (BOM), which spoils its first line", "Save the file as UTF-8 without a byte order mark."))
	}
	l.script(doc.at(1, len(doc.lines)).with(doc.text), doc, inv)
}

// script runs each command of a script. inv.args are its positional parameters.
func (l *loader) script(script word, doc *document, inv invocation) {
	sh := &shell{loader: l, inv: inv, script: script, doc: doc, locals: inv.env.clone(), arrays: map[string][]word{}, exported: map[string]bool{}}
	for name := range inv.env.vars {
		sh.exported[name] = true
	}
	if sh.parse(); l.expanded > maxExpansion {
		l.report(unreadable(inv.source.File, errors.New("its variables expand to more than the limit of 1 MiB")))
		return
	}
	before := len(l.candidates)
	for _, command := range sh.commands {
		command.findings = sh.inv.findings
		l.run(command)
	}
	if len(l.candidates) == before && ofInterest.MatchString(script.text) && (!l.discovering || doc == nil) {
		l.config.Findings = append(l.config.Findings, sh.inv.findings[len(inv.findings):]...)
	}
}

func (sh *shell) parse() {
	at := sh.script.source()
	if len(shellOpener.FindAllStringIndex(sh.script.text, maxShellNesting+1)) > maxShellNesting {
		sh.complain(unreadable(at.File, fmt.Errorf("the script has more than the limit of %d brackets, operators and blocks", maxShellNesting)))
		return
	}
	// A template's braces would otherwise split the word that they stand in.
	text := templateTag.ReplaceAllStringFunc(sh.script.text, func(tag string) string { return strings.ReplaceAll(tag, " ", "") })
	sh.script.text = text
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		reason := "it does not parse"
		var parseErr syntax.ParseError
		if errors.As(err, &parseErr) {
			reason = parseErr.Text
			if sh.doc != nil {
				at.Line = int(parseErr.Pos.Line())
			}
		}
		sh.complain(problem(diag.ConfigSyntax, at, fmt.Sprintf("a shell would refuse the script in %s: %s", at.File, reason), "Correct the script's syntax."))
		return
	}
	for _, stmt := range file.Stmts {
		_, plainCall := stmt.Cmd.(*syntax.CallExpr)
		_, plainDecl := stmt.Cmd.(*syntax.DeclClause)
		certain := plainCall || plainDecl
		syntax.Walk(stmt, func(node syntax.Node) bool {
			switch node := node.(type) {
			case *syntax.CallExpr:
				sh.call(node, certain)
				return false
			case *syntax.DeclClause:
				for _, assign := range node.Args {
					sh.assign(assign, certain, node.Variant.Value == "export")
				}
				return false
			case *syntax.WordIter:
				sh.locals.set(node.Name.Value, word{text: runtimeMark + "${" + node.Name.Value + "}"})
			}
			return true
		})
	}
}

var templateTag = regexp.MustCompile(`\{\{[^{}\n]*\}\}`)

func (sh *shell) complain(f diag.Finding) {
	if len(sh.inv.findings) < maxFindingsPerFile {
		sh.inv.findings = append(slices.Clip(sh.inv.findings), f)
	}
}

// assign sets a variable. Its value is unknown if the assignment may not run.
func (sh *shell) assign(a *syntax.Assign, certain, export bool) {
	if a.Name == nil {
		return
	}
	name := a.Name.Value
	if export || sh.exportAll {
		sh.exported[name] = true
	}
	switch {
	case a.Naked:
	case !certain || a.Index != nil:
		delete(sh.arrays, name)
		sh.locals.set(name, sh.at(a).with(runtimeMark+"${"+name+"}"))
	case a.Array != nil:
		var items []word
		if a.Append {
			items = sh.arrays[name]
		}
		for _, element := range a.Array.Elems {
			if len(items) <= maxArguments {
				items = append(items, sh.fields(element.Value)...)
			}
		}
		sh.arrays[name] = items
	default:
		value := sh.at(a)
		if a.Append {
			value.append(sh.locals.vars[name])
		}
		value.append(sh.literal(a.Value))
		sh.locals.set(name, value)
	}
}

func (sh *shell) call(call *syntax.CallExpr, certain bool) {
	if len(call.Args) == 0 {
		for _, assign := range call.Assigns {
			sh.assign(assign, certain, false)
		}
		return
	}
	var args []word
	for _, arg := range call.Args {
		if len(args) <= maxArguments {
			args = append(args, sh.fields(arg)...)
		}
	}
	previous := sh.lastLine
	sh.lastLine = int(call.End().Line())
	if len(args) == 0 {
		return
	}
	switch name := args[0].text; {
	case strings.HasPrefix(name, "--") && previous > 0:
		sh.strayFlags(name, previous, int(call.Pos().Line()))
	case (name == "." || name == "source") && len(args) > 1:
		sh.include(args[1])
	case name == "set" && len(args) > 1:
		if option := args[len(args)-1].text; option == "allexport" || strings.Contains(args[1].text, "a") {
			sh.exportAll = strings.HasPrefix(args[1].text, "-")
		}
	case len(sh.commands) < maxPrograms && slices.ContainsFunc(args, func(w word) bool { return ofInterest.MatchString(w.text) }):
		command := sh.inv
		command.args, command.depth = args, sh.inv.depth+1
		command.env = environment{open: sh.inv.env.open}
		command.vague = sh.inv.env.open && sh.inv.rank != rankScript || sh.inv.vague
		for name, value := range sh.locals.vars {
			if sh.exported[name] {
				command.env.set(name, value)
			}
		}
		for _, assign := range call.Assigns {
			if assign.Name != nil {
				command.env.set(assign.Name.Value, sh.literal(assign.Value))
			}
		}
		sh.commands = append(sh.commands, command)
	}
}

func (sh *shell) strayFlags(flag string, previous, line int) {
	if sh.doc == nil {
		flag, _, _ = strings.Cut(flag, "=")
		sh.complain(problem(diag.ConfigSyntax, sh.script.source(),
			fmt.Sprintf("a line of the script does not end with a backslash, so the shell drops %s and every later flag", flag), "Add the backslash."))
		return
	}
	if previous < line-1 && strings.HasSuffix(sh.doc.lines[previous-1], `\`) {
		previous++
	}
	sh.complain(lostBackslash(sh.doc, previous, line, "the shell"))
}

// include follows "source FILE".
func (sh *shell) include(name word) {
	hostPath, mounted := (&Program{Dir: sh.inv.dir, Container: sh.inv.container}).HostPath(name.text)
	if hostPath == "" && sh.fs.Detached {
		hostPath = path.Base(name.text)
	}
	if sh.includes >= maxIncludeDepth {
		sh.complain(tooDeep(name.source()))
		return
	}
	doc, err := sh.open(hostPath, formatEnv)
	if err != nil || !mounted || name.marked() {
		if !nodefs.Absent(err) || name.marked() || !mounted {
			sh.locals.open, sh.inv.vague = true, true
			sh.skip(unmark.Replace(name.text), "%s sources it, but it is not at hand", name.source().File)
		}
		return
	}
	script, outer := sh.script, sh.doc
	sh.script, sh.doc = doc.at(1, len(doc.lines)).with(doc.text), doc
	sh.includes++
	sh.lastLine = 0
	sh.parse()
	sh.includes--
	sh.script, sh.doc, sh.lastLine = script, outer, 0
}

// at returns an empty word that is placed at node.
func (sh *shell) at(node syntax.Node) word {
	if sh.doc == nil {
		return sh.script.with("")
	}
	return sh.doc.at(int(node.Pos().Line()), int(node.End().Line()))
}

// parameter returns the words that an expansion stands for; more than one for a list.
func (sh *shell) parameter(p *syntax.ParamExp) []word {
	if p.Param == nil || p.Excl || p.Length || p.Slice != nil || p.Repl != nil {
		return []word{sh.unknown(p)}
	}
	name := p.Param.Value
	if items, ok := sh.arrays[name]; ok && p.Exp == nil && strings.Contains(sh.unknown(p).text, "[@]") {
		return items
	}
	if name == "@" || name == "*" {
		return sh.inv.args
	}
	if n, err := strconv.Atoi(name); err == nil && n > 0 && n <= len(sh.inv.args) && p.Exp == nil {
		return sh.inv.args[n-1 : n]
	}
	if p.Index != nil || !variableName.MatchString(name) {
		return []word{sh.unknown(p)}
	}
	value := sh.locals.get(name)
	if p.Exp == nil {
		return []word{value}
	}
	switch p.Exp.Op {
	case syntax.DefaultUnsetOrNull, syntax.AssignUnsetOrNull, syntax.DefaultUnset, syntax.AssignUnset:
		orNull := p.Exp.Op == syntax.DefaultUnsetOrNull || p.Exp.Op == syntax.AssignUnsetOrNull
		if sh.locals.unset(name) || orNull && value.text == "" {
			return []word{sh.literal(p.Exp.Word)}
		}
		return []word{value}
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		return []word{value}
	default:
		return []word{sh.unknown(p)}
	}
}

func (sh *shell) unknown(node syntax.Node) word {
	end := min(int(node.End().Offset()), len(sh.script.text))
	return word{text: runtimeMark + sh.script.text[min(int(node.Pos().Offset()), end):end]}
}
