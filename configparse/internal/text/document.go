// Package text holds text that remembers where it was written.
//
// A [Document] is a file. A [Word] is an argument or a value, with the lines
// that it came from, through quoting and variables. An [Environment] holds words
// by name. An [Invocation] is a whole command, which every syntax reduces to.
package text

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/nodefs"
	"github.com/etcdpreflight/etcdpreflight/internal/paste"
)

// ErrBinary means that a file is not text.
var ErrBinary = errors.New("it is binary, not text")

var unixLineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Document is the content of a file.
type Document struct {
	// Path names the file in findings.
	Path string
	// Raw is the content as it was saved.
	Raw []byte
	// Text is the content in UTF-8, with Unix line ends and no byte order mark.
	Text string
	// Lines is Text, split at its line ends.
	Lines []string
}

// Opener opens the files that another file points to.
type Opener interface {
	// Open returns [nodefs.ErrDetached] if the node's files are not at hand.
	Open(name string) (*Document, error)
}

// Decode returns the document that raw holds, however an editor saved it.
func Decode(path string, raw []byte) (*Document, error) {
	if len(raw) > nodefs.MaxFileSize {
		return nil, nodefs.ErrTooLarge
	}
	decoded, err := io.ReadAll(paste.Decode(bytes.NewReader(raw)))
	if err != nil || bytes.IndexByte(decoded, 0) >= 0 {
		return nil, ErrBinary
	}
	doc := NewDocument(path, Unmark(string(decoded)))
	doc.Raw = raw
	return doc, nil
}

// NewDocument returns a document for text that was never saved, and so has no Raw.
func NewDocument(path, content string) *Document {
	doc := &Document{Path: path}
	doc.SetText(content)
	return doc
}

// SetText replaces Text and Lines.
func (d *Document) SetText(content string) {
	d.Text = unixLineEnds.Replace(content)
	d.Lines = strings.Split(d.Text, "\n")
}

// Word returns a word that is written somewhere from line first to line last.
func (d *Document) Word(value string, first, last int) Word {
	return Word{Text: value, spans: []span{{doc: d, first: first, last: last}}}
}

// Source returns the place of a line. Line 0 stands for the whole file.
func (d *Document) Source(line int) diag.Source {
	return diag.Source{File: d.Path, Line: line}
}

// HasBOM reports whether the file starts with the byte order mark of UTF-8.
func (d *Document) HasBOM() bool {
	return bytes.HasPrefix(d.Raw, []byte("\ufeff"))
}

// IsUTF16 reports whether the file is saved as UTF-16.
func (d *Document) IsUTF16() bool {
	// Decode accepts a zero byte in no other encoding.
	return bytes.IndexByte(d.Raw, 0) >= 0
}

// IsComment reports whether a line holds only a comment.
func IsComment(line string) bool {
	line = strings.TrimLeft(line, " \t")
	return strings.HasPrefix(line, "#") || strings.HasPrefix(line, ";")
}

// IsBlank reports whether s holds only white space.
func IsBlank(s string) bool {
	return strings.TrimSpace(s) == ""
}
