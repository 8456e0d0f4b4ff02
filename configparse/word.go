package configparse

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/internal/emptyline"
)

// Private-use runes travel with a value through quoting, splitting and nested
// shells, and so tell at the end whether all of it is known.
const (
	runtimeMark = "\ue000" // only the running system knows this part
	unsetMark   = "\ue001" // a variable that nothing sets
)

const (
	maxSpans    = 8
	maxWordSize = 256 << 10
)

var (
	unmark      = strings.NewReplacer(runtimeMark, "", unsetMark, "")
	placeholder = regexp.MustCompile(`\{\{.*?\}\}|\{%.*?%\}|<%.*?%>|<[A-Za-z][\w .-]*>|\$\{[^}]*\}|\$\(\w+\)|\$[A-Za-z_]\w*|__[A-Z][A-Z0-9_]*__|@[A-Z][A-Z_]+@|\b(?:CHANGE|REPLACE)_?ME\b`)
	separator   = regexp.MustCompile(`^["']?\s*[=:]?\s*(\\?["'])?`)
)

// span is the lines of a document that a word came from.
type span struct {
	doc         *document
	first, last int
	variable    string // set when the lines define this variable
}

// word is an argument or a variable's value. Its first span is where it is
// written; the others define the variables that went into it.
type word struct {
	text  string
	spans []span
}

func literals(texts []string) []word {
	out := make([]word, len(texts))
	for i, text := range texts {
		out[i].text = text
	}
	return out
}

func (w word) with(text string) word { return word{text: text, spans: w.spans} }

// append adds text that came from another word.
func (w *word) append(from word) {
	if len(w.text)+len(from.text) > maxWordSize {
		from.text = runtimeMark // variables that double each other would exhaust memory
	}
	w.text += from.text
	for _, s := range from.spans {
		if len(w.spans) < maxSpans && !slices.Contains(w.spans, s) {
			w.spans = append(slices.Clip(w.spans), s)
		}
	}
}

// defining marks the word as the value of a variable.
func (w word) defining(name string) word {
	if len(w.spans) > 0 {
		w.spans = slices.Clone(w.spans)
		w.spans[0].variable = name
	}
	return w
}

func (w word) marked() bool { return strings.ContainsAny(w.text, runtimeMark+unsetMark) }

func (w word) source() diag.Source {
	if len(w.spans) == 0 {
		return diag.Source{}
	}
	return diag.Source{File: w.spans[0].doc.path, Line: w.spans[0].first}
}

// setting finds the line that spells key and the word's text.
func (w word) setting(key string, origin Origin) Setting {
	s := Setting{Value: unmark.Replace(w.text), Source: w.source(), Origin: origin}
	s.Unknown = w.marked() || placeholder.MatchString(w.text)
	if w.search(func(sp span, line string, number int) bool {
		text := spelling(line, key, s.Value)
		if text == "" && sp.variable != "" {
			text = spelling(line, sp.variable, s.Value)
		}
		if text != "" {
			s.Source = diag.Source{File: sp.doc.path, Line: number, Text: text}
			s.Alone = indexWord(text, key) == 0 && emptyline.Is(strings.Replace(line, text, "", 1))
		}
		return text != ""
	}) {
		return s
	}
	w.search(func(sp span, line string, number int) bool {
		found := indexWord(line, key) >= 0
		if found {
			s.Source = diag.Source{File: sp.doc.path, Line: number}
		}
		return found
	})
	if place, ok := w.place(s.Value); ok {
		s.Source = place
		return s
	}
	if items := address.List(s.Value); len(items) > 1 && len(items) <= maxEndpoints {
		for _, item := range items {
			if place, ok := w.place(item); ok {
				s.Items = append(s.Items, place)
			}
		}
	}
	return s
}

// place finds the line on which text stands exactly once.
func (w word) place(text string) (place diag.Source, found bool) {
	found = w.search(func(sp span, line string, number int) bool {
		place = diag.Source{File: sp.doc.path, Line: number, Text: text}
		if strings.TrimSpace(line) == "- "+text {
			place.Text = "- " + text
		}
		return indexWord(line, text) >= 0 && strings.Count(line, text) == 1
	})
	return place, found
}

// search goes upwards, as the last of a repeated flag counts.
func (w word) search(match func(sp span, line string, number int) bool) bool {
	for _, sp := range w.spans {
		for number := min(sp.last, len(sp.doc.lines)); number >= max(sp.first, 1); number-- {
			if line := sp.doc.lines[number-1]; !isComment(line) && match(sp, line, number) {
				return true
			}
		}
	}
	return false
}

// spelling returns the part of line that gives key this value.
func spelling(line, key, value string) string {
	start := indexWord(line, key)
	if start < 0 {
		return ""
	}
	rest := line[start+len(key):]
	between := separator.FindStringSubmatch(rest)
	after, ok := strings.CutPrefix(rest[len(between[0]):], value)
	if !ok && value == "true" && !strings.ContainsAny(between[0], "=:") {
		return key
	}
	if !ok || after != "" && (inWord(after[0]) || after[0] == ',' && between[1] == "") {
		return ""
	}
	text := key + between[0] + value
	if strings.HasPrefix(after, between[1]) {
		text += between[1]
	}
	if strings.Index(line, text) != start {
		return ""
	}
	return strings.TrimSpace(text)
}

func isComment(line string) bool {
	line = strings.TrimLeft(line, " \t")
	return strings.HasPrefix(line, "#") || strings.HasPrefix(line, ";")
}

// environment is a process's variables.
type environment struct {
	vars map[string]word
	// open says that variables may also come from somewhere that was not read.
	open bool
}

func (e environment) clone() environment {
	e.vars = maps.Clone(e.vars)
	return e
}

func (e *environment) set(name string, value word) {
	if e.vars == nil {
		e.vars = map[string]word{}
	}
	if _, known := e.vars[name]; !known && len(e.vars) >= maxArguments {
		e.open = true
		return
	}
	e.vars[name] = value.defining(name)
}

// get returns a variable's value, or its marked name if it has none.
func (e environment) get(name string) word {
	if value, ok := e.vars[name]; ok {
		return value
	}
	if e.open || slices.Contains([]string{"HOSTNAME", "HOME", "USER", "PWD", "PATH"}, name) || strings.HasSuffix(name, "_DIRECTORY") {
		return word{text: runtimeMark + "${" + name + "}"}
	}
	return word{text: unsetMark + "${" + name + "}"}
}

// unset reports whether a variable is known to have no value.
func (e environment) unset(name string) bool {
	return e.get(name).text == unsetMark+"${"+name+"}"
}
