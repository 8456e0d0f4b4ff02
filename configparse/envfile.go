package configparse

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
)

const maxFindingsPerFile = 16

var (
	variableName   = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	shellReference = regexp.MustCompile("\\$\\{\\w+\\}|\\$\\w+|\\$\\([^)]*\\)|`[^`]*`")
)

// readEnvFile reads an EnvironmentFile= into env. Unless systemd is known to be
// its reader, a shell may be, and what only a shell understands is let through.
func readEnvFile(doc *document, env *environment, systemd bool) []diag.Finding {
	findings := wideText(doc)
	for i := 0; i < len(doc.lines); i++ {
		name, rest, ok := strings.Cut(doc.lines[i], "=")
		if !ok || isComment(doc.lines[i]) {
			continue
		}
		first := i + 1
		name, exported := strings.CutPrefix(strings.TrimSpace(name), "export ")
		name = strings.TrimSpace(name)
		value := readEnvValue(rest, doc.lines[i+1:])
		i += value.extraLines
		at := diag.Source{File: doc.path, Line: first, Text: name + "="}
		_, known := etcdFlags[flagOfVariable(name)]
		matters := known || strings.Contains(value.text, "--etcd")
		note := func(f diag.Finding) {
			if matters && len(findings) < maxFindingsPerFile {
				findings = append(findings, f)
			}
		}
		switch {
		case !variableName.MatchString(name):
			continue
		case first == 1 && doc.hasBOM():
			note(problem(diag.ConfigSyntax, at, fmt.Sprintf("%s starts with a byte order mark (BOM), which becomes part of the name %s, so that variable is never set", doc.path, name),
				"Save the file as UTF-8 without a byte order mark."))
			if systemd {
				continue
			}
		case exported && systemd:
			f := problem(diag.ConfigIgnored, at, fmt.Sprintf("systemd does not understand \"export\" in an environment file, so %s is never set", name), "Delete the word export from each line.")
			f.Evidence[0].Text, f.Edits = "export "+name, []diag.Edit{{File: doc.path, Line: first, Old: "export " + name, New: name}}
			if i := slices.IndexFunc(findings, func(earlier diag.Finding) bool { return earlier.Fix == f.Fix }); i >= 0 && matters {
				findings[i].Evidence, findings[i].Edits = append(findings[i].Evidence, f.Evidence...), append(findings[i].Edits, f.Edits...)
			} else {
				note(f)
			}
			continue
		case value.unclosed:
			matters = true
			note(problem(diag.ConfigSyntax, at, fmt.Sprintf("the quote in %s is never closed, so its value swallows the rest of the file", name), "Close the quote."))
			value.text = runtimeMark
		case value.comment >= 0:
			f := problem(diag.ConfigSyntax, at, fmt.Sprintf("a comment follows the value of %s, and systemd takes it as part of the value", name), "Move the comment to a line of its own.")
			if !systemd {
				f.Severity, value.text = diag.Warning, strings.TrimSpace(value.text[:value.comment])
			}
			note(f)
		}
		w := doc.at(first, i+1).with(value.text)
		if !systemd {
			w = substitute(w, shellReference, func(match string) word {
				if known, ok := env.vars[strings.Trim(match, "${}")]; ok {
					return known
				}
				if strings.ContainsAny(match, "(`") || strings.Contains(match, "HOSTNAME") {
					return word{text: runtimeMark + match}
				}
				return word{text: match}
			})
		}
		env.set(name, w)
	}
	if len(env.vars) >= maxArguments {
		findings = append(findings, unreadable(doc.path, fmt.Errorf("it has more than the limit of %d variables", maxArguments)))
	}
	return findings
}

type envValue struct {
	text       string
	extraLines int
	unclosed   bool
	comment    int // where a shell would have ended the value, or -1
}

// readEnvValue follows systemd's env-file.c: quotes count only at the start of
// a value or after a closing quote, and nothing is expanded.
func readEnvValue(line string, following []string) envValue {
	v := envValue{comment: -1}
	var text []byte
	var quote byte
	bare, keep := false, 0
	for {
		continued := false
		for i := 0; i < len(line); i++ {
			c := line[i]
			blank := c == ' ' || c == '\t'
			switch {
			case c == quote:
				quote = 0
			case c == '\\' && quote != '\'':
				if i++; i == len(line) {
					continued = true
					break
				}
				if quote == '"' && !strings.ContainsRune("\"\\`$", rune(line[i])) {
					text = append(text, c)
				}
				text = append(text, line[i])
			case quote != 0:
				text = append(text, c)
			case !bare && blank:
			case !bare && (c == '"' || c == '\''):
				quote = c
			default:
				if c == '#' && v.comment < 0 && i > 0 && (line[i-1] == ' ' || line[i-1] == '\t') {
					v.comment = len(text)
				}
				bare, text = true, append(text, c)
			}
			if quote != 0 || !blank {
				keep = len(text)
			}
		}
		if quote == 0 && !continued || v.extraLines == len(following) {
			v.text, v.unclosed = string(text[:keep]), quote != 0
			return v
		}
		if !continued {
			text = append(text, '\n')
		}
		line = following[v.extraLines]
		v.extraLines++
	}
}

// readDockerEnvFile reads an --env-file, in which quotes are ordinary characters.
func readDockerEnvFile(doc *document, env *environment) {
	for i, line := range doc.lines {
		if name, value, ok := strings.Cut(strings.TrimLeft(line, " \t"), "="); ok && !isComment(line) {
			env.set(name, doc.at(i+1, i+1).with(value))
		}
	}
}

// looseEnvFile reads an environment file that no known unit loads. Variables
// that hold flags are taken to be passed in the order of the file.
func (l *loader) looseEnvFile(doc *document) {
	inv := invocation{rank: rankLoose, source: doc.source(0)}
	inv.findings = readEnvFile(doc, &inv.env, false)
	values := slices.SortedFunc(maps.Values(inv.env.vars), func(a, b word) int { return a.source().Line - b.source().Line })
	var forEtcd, forAPIServer []word
	for _, value := range values {
		name := value.spans[0].variable
		switch {
		case !strings.HasPrefix(strings.TrimSpace(value.text), "-"):
		case strings.HasPrefix(name, "KUBE") || strings.Contains(value.text, "--etcd"):
			forAPIServer = append(forAPIServer, splitVariable(value)...)
		case strings.HasPrefix(name, "ETCD_") || name == "DAEMON_ARGS":
			forEtcd = append(forEtcd, splitVariable(value)...)
		}
		if len(forEtcd)+len(forAPIServer) > maxArguments {
			break
		}
	}
	before := len(l.candidates)
	if slices.ContainsFunc(forAPIServer, func(w word) bool { return strings.HasPrefix(w.text, "--etcd") }) {
		inv.args = forAPIServer
		l.add(l.apiServer(inv), inv)
	}
	if len(forEtcd) > 0 || slices.ContainsFunc(values, func(w word) bool {
		_, known := etcdFlags[flagOfVariable(w.spans[0].variable)]
		return known
	}) {
		inv.args = forEtcd
		p := l.etcd(inv)
		if _, named := p.Settings["name"]; !named && !l.discovering && p.Settings["initial-cluster"].Value != "" {
			p.Settings["name"] = Setting{Value: "default", Origin: OriginDefault, Unknown: true}
			l.skip("etcd --name", "%s does not set it, and the unit that loads the file may", doc.path)
		}
		l.add(p, inv)
	}
	if len(l.candidates) == before {
		l.config.Findings = append(l.config.Findings, inv.findings...)
	}
}
