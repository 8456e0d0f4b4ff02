package configparse

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/nodefs"
	"github.com/etcdpreflight/etcdpreflight/internal/paste"
)

const (
	maxEndpoints    = 256
	maxArguments    = 4096
	maxIncludeDepth = 8
	maxIncludes     = 256
	maxPrograms     = 64
	maxExpansion    = 1 << 20
)

// File is a configuration file, of any supported format.
type File struct {
	// Path names the file in findings.
	Path string
	// Data is the content. If it is nil, Path is read.
	Data []byte
}

// Load reads the named files, told apart by content, and what they point to
// under root. An absolute path is the node's own. With an empty root, only the
// named files are read and the result is [Config.Detached].
func Load(root string, paths ...string) *Config {
	files := make([]File, len(paths))
	for i, name := range paths {
		files[i].Path = name
	}
	return Parse(root, files...)
}

// Parse is [Load] for files that may be held in memory, such as rendered templates.
func Parse(root string, files ...File) *Config {
	l := newLoader(root)
	for _, file := range files {
		if doc := l.readGiven(file); doc != nil {
			l.given = append(l.given, doc)
		}
	}
	// Files that start a program go first, since they claim the files they load.
	slices.SortStableFunc(l.given, func(a, b *document) int { return cmp.Compare(a.format, b.format) })
	for _, doc := range l.given {
		if !doc.used {
			l.interpret(doc)
		}
	}
	return l.finish()
}

// document is a file's text.
type document struct {
	path   string
	raw    []byte
	text   string
	lines  []string
	format format
	used   bool // another file loads it
}

func (d *document) at(first, last int) word {
	return word{spans: []span{{doc: d, first: first, last: last}}}
}

func (d *document) source(line int) diag.Source { return diag.Source{File: d.path, Line: line} }

func (d *document) hasBOM() bool { return bytes.HasPrefix(d.raw, []byte("\ufeff")) }

func (d *document) setText(text string) {
	d.text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	d.lines = strings.Split(d.text, "\n")
}

func newDocument(name string, raw []byte) (*document, error) {
	if len(raw) > nodefs.MaxFileSize {
		return nil, nodefs.ErrTooLarge
	}
	text, err := io.ReadAll(paste.Decode(bytes.NewReader(raw)))
	if err != nil || bytes.IndexByte(text, 0) >= 0 {
		return nil, errBinary
	}
	doc := &document{path: name, raw: raw}
	doc.setText(unmark.Replace(string(text)))
	return doc, nil
}

var errBinary = errors.New("it is binary, not text")

// loader collects the programs that files describe.
type loader struct {
	fs         nodefs.FS
	config     Config
	given      []*document
	loaded     []string
	candidates []candidate
	cloudUsers []cloudUser
	// expanded counts the bytes that scripts' variables have expanded to.
	expanded int
	// discovering is set when no user named the files, so that unrelated ones are expected.
	discovering bool
}

func newLoader(root string) *loader {
	return &loader{
		fs:     nodefs.FS{Root: root, Detached: root == ""},
		config: Config{Root: root, Detached: root == ""},
	}
}

func (l *loader) report(f diag.Finding) { l.config.Findings = append(l.config.Findings, f) }

func (l *loader) skip(check, format string, args ...any) {
	if s := (diag.Skip{Check: check, Reason: fmt.Sprintf(format, args...)}); !slices.Contains(l.config.Skipped, s) {
		l.config.Skipped = append(l.config.Skipped, s)
	}
}

func (l *loader) readGiven(file File) *document {
	var err error
	if file.Data == nil {
		var tree nodefs.FS
		tree, file.Path = l.fs.Named(file.Path)
		file.Data, err = tree.ReadFile(file.Path)
	}
	if slices.ContainsFunc(l.given, func(d *document) bool { return d.path == file.Path && bytes.Equal(d.raw, file.Data) }) {
		return nil
	}
	var doc *document
	if err == nil {
		doc, err = newDocument(file.Path, file.Data)
	}
	if err != nil {
		l.report(unreadable(file.Path, err))
		return nil
	}
	dropPrompts(doc)
	if i := slices.IndexFunc(doc.lines, isViewPrompt); i >= 0 {
		l.report(problem(diag.ConfigSyntax, doc.source(i+1), doc.path+" holds several pasted files, one after each shell prompt", "Save each as a file of its own."))
		return nil
	}
	doc.format = sniff(doc)
	return doc
}

// open reads a file that another points to. A file that the user named stands
// in for it if it has the same name or, with no tree at hand, the wanted format.
func (l *loader) open(name string, want format) (*document, error) {
	if len(l.loaded) >= maxIncludes {
		return nil, fmt.Errorf("more than the limit of %d files are loaded", maxIncludes)
	}
	l.loaded = append(l.loaded, name)
	matches := []func(*document) bool{func(d *document) bool { return strings.HasSuffix(filepath.ToSlash(d.path), name) }}
	if l.fs.Detached {
		matches = append(matches,
			func(d *document) bool { return d.format == want && filepath.Base(d.path) == path.Base(name) },
			func(d *document) bool { return d.format == want && want == formatEtcdYAML && !d.used })
	}
	for _, match := range matches {
		if i := slices.IndexFunc(l.given, match); i >= 0 {
			l.given[i].used = true
			return l.given[i], nil
		}
	}
	return l.read(name)
}

func (l *loader) read(name string) (*document, error) {
	raw, err := l.fs.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return newDocument(name, raw)
}

func unreadable(name string, err error, namedAt ...diag.Source) diag.Finding {
	fix := "Restore the file, or correct the path that names it."
	switch {
	case errors.Is(err, fs.ErrPermission):
		fix = "Run the check as root, or as a user who may read the file."
	case errors.Is(err, errBinary), errors.Is(err, nodefs.ErrTooLarge):
		fix = "Name a configuration file in its place, or restore this one from a backup."
	}
	return diag.Finding{
		Code: diag.ConfigUnreadable, Severity: diag.Error, Subject: name,
		Summary:  fmt.Sprintf("this check cannot read %s: %v", name, err),
		Evidence: append(namedAt, diag.Source{File: name, Text: err.Error()}),
		Fix:      fix,
	}
}

// problem is an error finding about one place.
func problem(code diag.Code, at diag.Source, summary, fix string) diag.Finding {
	return diag.Finding{Code: code, Severity: diag.Error, Subject: at.String(), Summary: summary, Evidence: []diag.Source{at}, Fix: fix}
}

// caution is a warning about one place.
func caution(code diag.Code, at diag.Source, summary, fix string) diag.Finding {
	f := problem(code, at, summary, fix)
	f.Severity = diag.Warning
	return f
}

// wideText is the finding for UTF-16, which only YAML readers accept.
func wideText(doc *document) []diag.Finding {
	if bytes.IndexByte(doc.raw, 0) < 0 {
		return nil
	}
	return []diag.Finding{problem(diag.ConfigSyntax, doc.source(1),
		doc.path+" is saved as UTF-16, which its reader does not understand", "Save the file as UTF-8 without a byte order mark.")}
}
