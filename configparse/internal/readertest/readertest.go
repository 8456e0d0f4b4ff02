// Package readertest has what the tests of the readers share: files in memory,
// and short forms of what a reader returns.
package readertest

import (
	"fmt"
	"io/fs"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/text"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
)

// Files is a node's file tree: the content of each file, by its path.
type Files map[string]string

// Open implements [text.Opener].
func (f Files) Open(name string) (*text.Document, error) {
	content, exists := f[name]
	if !exists {
		return nil, fs.ErrNotExist
	}
	return text.Decode(name, []byte(content))
}

// Detached reports false, as the whole tree is at hand.
func (Files) Detached() bool {
	return false
}

// Document returns a file named "f" with these lines, saved as UTF-8.
func Document(lines ...string) *text.Document {
	content := strings.Join(lines, "\n")
	doc := text.NewDocument("f", strings.TrimPrefix(content, "\ufeff"))
	doc.Raw = []byte(content)
	return doc
}

// Texts returns the text of each word. A "?" marks a part that only the running
// system knows, and a "!" a variable that nothing sets.
func Texts(words ...text.Word) []string {
	visibleMarks := strings.NewReplacer(text.RuntimeMark, "?", text.UnsetMark, "!")
	var texts []string
	for _, w := range words {
		texts = append(texts, visibleMarks.Replace(w.Text))
	}
	return texts
}

// Variables returns each variable as NAME=value, sorted, and marked as in [Texts].
func Variables(env text.Environment) []string {
	var pairs []string
	for _, name := range env.Names() {
		pairs = append(pairs, name+"="+Texts(env.Expand(name))[0])
	}
	return pairs
}

// Place returns a finding's code and first place, as "code file:line". It
// returns nothing for nil.
func Place(f *diag.Finding) string {
	if f == nil {
		return ""
	}
	return fmt.Sprintf("%s %s", f.Code, f.Evidence[0])
}

// Places returns the [Place] of each finding.
func Places(findings []diag.Finding) []string {
	var places []string
	for _, f := range findings {
		places = append(places, Place(&f))
	}
	return places
}
