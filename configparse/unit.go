package configparse

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/nodefs"
)

// service is the part of a unit's [Service] section that shapes the process.
type service struct {
	name      string
	commands  []word
	env       environment
	envFiles  []word
	user, dir string
	setsOwner bool
	findings  []diag.Finding
}

var (
	specifier    = regexp.MustCompile(`%[A-Za-z%]`)
	unitVariable = regexp.MustCompile(`\$\$|\$\{\w+\}`)
	wholeVar     = regexp.MustCompile(`^\$\w+$`)
)

func (l *loader) isDevice(name string) bool {
	info, err := l.fs.Stat(name)
	return err == nil && info.Mode()&fs.ModeCharDevice != 0
}

// dropIns returns a unit's drop-ins in the order that systemd applies them.
func (l *loader) dropIns(unit string) []*document {
	files := map[string]string{}
	for _, dir := range slices.Backward(unitDirs) {
		for _, name := range l.list(path.Join(dir, unit+".d")) {
			if strings.HasSuffix(name, ".conf") {
				files[path.Base(name)] = name
			}
		}
	}
	var docs []*document
	for _, base := range slices.Sorted(maps.Keys(files)) {
		doc, err := l.open(files[base], formatDropIn)
		if err == nil {
			docs = append(docs, doc)
		} else if !nodefs.Absent(err) && !l.isDevice(files[base]) {
			l.report(unreadable(files[base], err))
		}
	}
	return docs
}

// givenUnit reads a unit that the user named, with the drop-ins that belong to it.
func (l *loader) givenUnit(doc *document) {
	name := filepath.Base(doc.path)
	if doc.format == formatDropIn {
		name = strings.TrimSuffix(filepath.Base(filepath.Dir(doc.path)), ".d")
	}
	doc.used = true
	docs := []*document{doc}
	if doc.format == formatUnit {
		docs = append(docs, l.dropIns(name)...)
	}
	for _, other := range l.given {
		dir := filepath.Base(filepath.Dir(other.path))
		belongs := dir == name+".d" || !strings.HasSuffix(dir, ".service.d") && !strings.Contains(name, "apiserver")
		if other.format == formatDropIn && !other.used && belongs {
			other.used = true
			docs = append(docs, other)
		}
	}
	l.unit(name, docs)
}

func (l *loader) unit(name string, docs []*document) {
	svc := service{name: name}
	// A drop-in on its own leaves the rest of the unit unseen.
	fragment := docs[0].format == formatDropIn
	for _, doc := range docs {
		svc.read(doc)
	}
	inv := invocation{env: svc.env, user: svc.user, dir: svc.dir, rank: rankUnit, source: docs[0].source(0), findings: svc.findings}
	inv.env.open = fragment
	if svc.setsOwner {
		inv.user = ""
	}
	if inv.dir == "" {
		inv.dir = "/"
	}
	for _, file := range svc.envFiles {
		l.unitEnvFile(&inv, file)
	}
	if fragment && len(svc.commands) == 0 {
		svc.commands = []word{docs[0].at(1, 1).with(nameEtcd)}
	}
	before := len(l.candidates)
	for _, command := range svc.commands {
		inv.source = command.source()
		args, ok := splitUnitWords(command.text)
		if !ok {
			inv.findings = append(inv.findings, problem(diag.ConfigSyntax, inv.source,
				"ExecStart has a quote that is never closed, so systemd refuses the unit", "Close the quote."))
		}
		if len(args) > 0 {
			inv.args = svc.expand(command, args, inv.env)
			l.run(inv)
		}
	}
	if len(l.candidates) == before && (!l.discovering || name == "etcd.service" || name == "kube-apiserver.service") {
		l.config.Findings = append(l.config.Findings, inv.findings...)
		l.skip(docs[0].path, "no ExecStart runs etcd or kube-apiserver in a way that can be followed without executing it")
	}
}

func (l *loader) unitEnvFile(inv *invocation, file word) {
	name, optional := strings.CutPrefix(file.text, "-")
	doc, err := l.open(name, formatEnv)
	if errors.Is(err, nodefs.ErrDetached) {
		doc = l.standInEnvFile(inv.source.File)
	}
	switch {
	case doc != nil:
		inv.findings = append(inv.findings, readEnvFile(doc, &inv.env, true)...)
	case errors.Is(err, nodefs.ErrDetached) || file.marked() || strings.Contains(name, "*") || nodefs.Absent(err) && strings.HasPrefix(name, "/run/"):
		inv.env.open = true
		l.skip(unmark.Replace(name), "%s loads it, but it is not at hand", inv.source.File)
	case !optional || !nodefs.Absent(err):
		inv.env.open = true
		inv.findings = append(inv.findings, unreadable(name, err, file.setting("EnvironmentFile", "").Source))
	}
}

// standInEnvFile returns the environment file that the user named along with
// a unit, whatever it was renamed to on its way here. With several units, it
// must be for the same program and cluster.
func (l *loader) standInEnvFile(unit string) *document {
	unit = filepath.Base(unit)
	for _, doc := range l.given {
		if doc.format == formatEnv && !doc.used &&
			strings.Contains(unit, "apiserver") == strings.Contains(doc.text, "--etcd") &&
			strings.Contains(unit, "events") == strings.Contains(filepath.Base(doc.path), "events") {
			doc.used = true
			return doc
		}
	}
	return nil
}

// read follows systemd's conf-parser. go-systemd's reader gives no positions
// and refuses lines that systemd accepts.
func (s *service) read(doc *document) {
	s.findings = append(s.findings, wideText(doc)...)
	var section string
	execEnd := 0
	for i := 0; i < len(doc.lines); i++ {
		if isComment(doc.lines[i]) || strings.TrimSpace(doc.lines[i]) == "" {
			continue
		}
		first := i + 1
		var joined strings.Builder
		for ; i < len(doc.lines); i++ {
			line := doc.lines[i]
			if isComment(line) {
				continue
			}
			if (len(line)-len(strings.TrimRight(line, `\`)))%2 == 0 {
				joined.WriteString(line)
				break
			}
			joined.WriteString(line[:len(line)-1] + " ")
		}
		line := strings.TrimSpace(joined.String())
		key, value, _ := strings.Cut(line, "=")
		key = strings.TrimSpace(key)
		switch {
		case strings.HasPrefix(line, "["):
			section = line
		case section != "[Service]":
		case strings.HasPrefix(line, "-") && execEnd > 0:
			s.findings = append(s.findings, lostBackslash(doc, execEnd, first, "systemd"))
			execEnd = 0
		default:
			execEnd = 0
			if key == "ExecStart" {
				execEnd = min(i+1, len(doc.lines))
			}
			s.assign(key, doc.at(first, i+1).with(s.specifiers(strings.TrimSpace(value))))
		}
	}
}

func (s *service) assign(key string, value word) {
	appendOrReset := func(list []word) []word {
		if value.text == "" {
			return nil
		}
		return append(list, value)
	}
	switch key {
	case "ExecStart":
		s.commands = appendOrReset(s.commands)
	case "EnvironmentFile":
		s.envFiles = appendOrReset(s.envFiles)
	case "User":
		s.user = value.text
	case "StateDirectory", "ExecStartPre":
		s.setsOwner = s.setsOwner || key == "StateDirectory" || strings.Contains(value.text, "chown") || strings.Contains(value.text, "install ")
	case "WorkingDirectory":
		s.dir = strings.TrimPrefix(value.text, "-")
	case "Environment":
		if value.text == "" {
			s.env = environment{}
		}
		pairs, _ := splitUnitWords(value.text)
		for _, pair := range pairs {
			if name, text, ok := strings.Cut(pair, "="); ok {
				s.env.set(name, value.with(text))
			}
		}
	}
}

// lostBackslash is the finding for flags that stand after the end of their command.
func lostBackslash(doc *document, end, next int, reader string) diag.Finding {
	flag, _, _ := strings.Cut(strings.Fields(doc.lines[next-1] + " -")[0], "=")
	cause, fix := "does not end with a backslash", fmt.Sprintf("Add a backslash at the end of line %d.", end)
	line := doc.lines[end-1]
	var edits []diag.Edit
	switch trimmed := strings.TrimRight(line, " \t"); {
	case trimmed == "" || isComment(line):
		cause, fix = "is blank or a comment", fmt.Sprintf("Delete line %d.", end)
	case strings.HasSuffix(trimmed, `\`):
		cause, fix = "has white space after its backslash", fmt.Sprintf("Delete the white space at the end of line %d.", end)
		if strings.Count(line, `\`) == 1 {
			edits = []diag.Edit{{File: doc.path, Line: end, Old: line[len(trimmed)-1:], New: `\`}}
		}
	default:
		last := trimmed[strings.LastIndexAny(trimmed, " \t")+1:]
		if next == end+1 && trimmed == line && strings.Count(line, last) == 1 && !strings.Contains(line, "#") {
			edits = []diag.Edit{{File: doc.path, Line: end, Old: last, New: last + ` \`}}
		}
	}
	f := problem(diag.ConfigSyntax, doc.source(end),
		fmt.Sprintf("line %d of %s %s, so %s ends the command there and drops %s and every later flag", end, doc.path, cause, reader, flag), fix)
	f.Evidence = append(f.Evidence, diag.Source{File: doc.path, Line: next, Text: flag})
	f.Edits = edits
	return f
}

func (s *service) specifiers(text string) string {
	full := strings.TrimSuffix(s.name, ".service")
	prefix, instance, _ := strings.Cut(full, "@")
	known := map[string]string{
		"%%": "%", "%n": s.name, "%N": full, "%p": prefix, "%P": prefix,
		"%S": "/var/lib", "%E": "/etc", "%t": "/run", "%L": "/var/log", "%C": "/var/cache",
	}
	if instance != "" {
		known["%i"], known["%I"] = instance, instance
	}
	return specifier.ReplaceAllStringFunc(text, func(match string) string {
		if value, ok := known[match]; ok {
			return value
		}
		return runtimeMark + match
	})
}

// expand substitutes as systemd does: $NAME alone splits into words, ${NAME}
// stays within its word, and $NAME inside a word is left as it is.
func (s *service) expand(command word, args []string, env environment) []word {
	program := strings.TrimLeft(args[0], "-@:+!")
	prefixes := strings.TrimSuffix(args[0], program)
	if args = args[1:]; strings.Contains(prefixes, "@") && len(args) > 0 {
		args = args[1:]
	}
	out := []word{command.with(program)}
	for _, arg := range args {
		switch {
		case len(out) > maxArguments:
			return out
		case strings.Contains(prefixes, ":"):
			out = append(out, command.with(arg))
		case wholeVar.MatchString(arg):
			if !env.unset(arg[1:]) {
				out = append(out, splitVariable(env.get(arg[1:]))...)
			}
		default:
			out = append(out, substitute(command.with(arg), unitVariable, func(match string) word {
				if match == "$$" {
					return word{text: "$"}
				}
				return env.get(match[2 : len(match)-1])
			}))
		}
	}
	return out
}

func splitVariable(value word) []word {
	texts, _ := splitUnitWords(value.text)
	out := make([]word, len(texts))
	for i, text := range texts {
		out[i] = value.with(text)
	}
	return out
}

// substitute replaces each match in a word, and keeps track of where the parts came from.
func substitute(w word, pattern *regexp.Regexp, value func(match string) word) word {
	out, done := w.with(""), 0
	for _, match := range pattern.FindAllStringIndex(w.text, maxArguments) {
		out.append(word{text: w.text[done:match[0]]})
		out.append(value(w.text[match[0]:match[1]]))
		done = match[1]
	}
	out.text += w.text[done:]
	return out
}

// splitUnitWords splits by systemd's quoting. It reports whether all quotes are closed.
func splitUnitWords(text string) (out []string, closed bool) {
	var current strings.Builder
	var quote byte
	started := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text):
			i++
			if at := strings.IndexByte("\\\"'nts; ", text[i]); at >= 0 {
				current.WriteByte("\\\"'\n\t ; "[at])
			} else {
				current.WriteString(text[i-1 : i+1])
			}
		case c == '\\':
			continue
		case c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == 0 && (c == ' ' || c == '\t' || c == '\n'):
			if started {
				out = append(out, current.String())
			}
			current.Reset()
			started = false
			continue
		default:
			current.WriteByte(c)
		}
		started = true
	}
	if started {
		out = append(out, current.String())
	}
	return out, quote == 0
}
