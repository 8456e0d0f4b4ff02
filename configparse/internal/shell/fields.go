package shell

import (
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/text"
)

// fieldList builds the arguments that one word of a script expands to.
type fieldList struct {
	empty   text.Word // each field starts as this, which places it in the script
	done    []text.Word
	current *text.Word // nil between fields
}

// add appends to the current field, or starts one.
func (f *fieldList) add(part text.Word) {
	if f.current == nil {
		field := f.empty
		f.current = &field
	}
	f.current.Append(part)
}

// end finishes the current field, if there is one.
func (f *fieldList) end() {
	if f.current != nil {
		f.done = append(f.done, *f.current)
		f.current = nil
	}
}

// addSplit adds an unquoted expansion, which white space cuts into several fields.
func (f *fieldList) addSplit(value text.Word) {
	if value.StartsUnknown() {
		f.add(value)
		return
	}
	for i, part := range strings.Fields(value.Text) {
		if len(f.done) > text.MaxArguments {
			return
		}
		followsSpace := i > 0 || !strings.HasPrefix(value.Text, part)
		if followsSpace {
			f.end()
		}
		f.add(value.With(part))
	}
	endsWithSpace := strings.TrimRight(value.Text, " \t\n") != value.Text
	if endsWithSpace {
		f.end()
	}
}
