package configparse

import (
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// The library's own expander knows no value that is "unknown", and forgets
// which line each part came from; both are needed here.

var (
	bareEscape   = regexp.MustCompile(`(?s)\\(.)`)
	quotedEscape = regexp.MustCompile("\\\\([\"\\\\$`])")
)

// fieldList builds the arguments that one shell word expands to.
type fieldList struct {
	place   word
	done    []word
	current *word
}

func (f *fieldList) add(part word) {
	if f.current == nil {
		start := f.place
		f.current = &start
	}
	f.current.append(part)
}

func (f *fieldList) end() {
	if f.current != nil {
		f.done, f.current = append(f.done, *f.current), nil
	}
}

// addSplit adds an unquoted expansion, which white space cuts into several arguments.
func (f *fieldList) addSplit(value word) {
	if strings.HasPrefix(value.text, runtimeMark) {
		f.add(value)
		return
	}
	for i, text := range strings.Fields(value.text) {
		if len(f.done) > maxArguments {
			return
		}
		if i > 0 || !strings.HasPrefix(value.text, text) {
			f.end()
		}
		f.add(value.with(text))
	}
	if strings.TrimRight(value.text, " \t\n") != value.text {
		f.end()
	}
}

func (sh *shell) fields(w *syntax.Word) []word { return sh.expand(w, true) }

// literal expands a word without splitting it, as in an assignment.
func (sh *shell) literal(w *syntax.Word) word {
	var joined word
	for i, field := range sh.expand(w, false) {
		if i > 0 {
			joined.text += " "
		}
		joined.append(field)
	}
	return joined
}

func (sh *shell) expand(w *syntax.Word, split bool) []word {
	if w == nil {
		return nil
	}
	list := fieldList{place: sh.at(w)}
	if p, ok := w.Parts[0].(*syntax.ParamExp); ok && split && len(w.Parts) == 1 && p.Exp == nil && p.Param != nil &&
		variableName.MatchString(p.Param.Value) && sh.arrays[p.Param.Value] == nil && sh.locals.unset(p.Param.Value) {
		return nil
	}
	sh.parts(&list, w.Parts, bareEscape, split)
	list.end()
	return list.done
}

func (sh *shell) parts(list *fieldList, parts []syntax.WordPart, escape *regexp.Regexp, split bool) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			list.add(word{text: escape.ReplaceAllString(strings.ReplaceAll(part.Value, "\\\n", ""), "$1")})
		case *syntax.SglQuoted:
			list.add(word{text: part.Value})
		case *syntax.DblQuoted:
			if len(part.Parts) == 0 {
				list.add(word{})
			}
			sh.parts(list, part.Parts, quotedEscape, false)
		case *syntax.ParamExp:
			for i, value := range sh.parameter(part) {
				if sh.expanded += len(value.text) + 1; sh.expanded > maxExpansion {
					return
				}
				if i > 0 {
					list.end()
				}
				if split {
					list.addSplit(value)
				} else {
					list.add(value)
				}
			}
		default:
			list.add(sh.unknown(part))
		}
	}
}
