// Package etcdconfig reads the YAML file that etcd's --config-file names.
//
// Most of its keys are the names of flags. Those for TLS, sockets and discovery stand in
// sections under shorter names. etcd silently ignores a key that it does not know.
package etcdconfig

import (
	"fmt"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/finding"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/text"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/yamlnode"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
)

// Effect says what etcd does with a key.
type Effect int

// The effects of a key.
const (
	// Applied means that the key sets its flag.
	Applied Effect = iota
	// Malformed means that the key's value has the wrong type.
	Malformed
	// Ignored means that etcd knows no such key at that place.
	Ignored
)

// Entry is one key of the file.
type Entry struct {
	// Effect says what etcd does with the key.
	Effect Effect
	// Assignment is empty for an ignored key, and for one that stands for no flag.
	text.Assignment
	// Source is the place of the key.
	Source diag.Source
	// Findings say why a key is not applied.
	Findings []diag.Finding
}

const maxKeys = 256

// Read returns the keys that have a value, in the order of the file, or else
// why the file cannot be loaded at all.
func Read(doc *text.Document) (entries []Entry, refusal *diag.Finding) {
	roots, refusal := yamlnode.Parse(doc)
	if len(roots) == 0 {
		return nil, refusal
	}
	root := roots[0]
	if !root.IsMapping() {
		f := finding.Error(diag.ConfigSyntax, root.Source(),
			"etcd's config file must be YAML with keys and values, which "+doc.Path+" is not",
			`Write settings as "name: value"; `+
				"a file of ETCD_* variables belongs in EnvironmentFile, not in --config-file.")
		return nil, &f
	}
	if hasTooManyKeys(root) {
		f := finding.Unreadable(doc.Path, fmt.Errorf("it has more than the limit of %d keys", maxKeys))
		return nil, &f
	}
	var file reader
	file.readSection(root, "")
	return file.entries, nil
}

func hasTooManyKeys(section yamlnode.Node) bool {
	nodes := section.Entries()
	isTooLarge := func(node yamlnode.Node) bool {
		return node.Size() > 2*maxKeys || hasTooManyKeys(node) // a key and its value count as two
	}
	return len(nodes) > maxKeys || slices.ContainsFunc(nodes, isTooLarge)
}

// reader collects the entries of one file.
type reader struct {
	entries []Entry
}

// readSection reads the keys of a mapping, whose path ends with a dot unless it is empty.
func (r *reader) readSection(section yamlnode.Node, path string) {
	nodes := section.Entries()
	for i, node := range nodes {
		// Of a repeated key only the last is decoded, even if it is a section.
		isSameKey := func(other yamlnode.Node) bool { return other.Key() == node.Key() }
		if !slices.ContainsFunc(nodes[i+1:], isSameKey) {
			r.readKey(node, path)
		}
	}
}

func (r *reader) readKey(node yamlnode.Node, section string) {
	// etcd decodes the file as JSON, which takes a key in any case.
	key, known := keys()[section+strings.ToLower(node.Key())]
	_, needsValue := needValue[section+node.Key()]
	switch {
	case !known || strings.Contains(node.Key(), "."):
		flag, fix := explainIgnored(node.Key(), section)
		r.ignore(node, flag, fix)
	case key.Shape == Section && node.IsMapping():
		r.readSection(node, key.Path+".")
	case node.Present():
		r.set(node, key)
	case needsValue:
		r.refuse(node, text.Assignment{}, noValue(node))
	}
}

func (r *reader) ignore(node yamlnode.Node, flag, fix string) {
	enabled, isBool := node.Bool()
	asksForNothing := !node.Present() || isBool && !enabled
	if asksForNothing {
		return
	}
	summary := fmt.Sprintf(
		"etcd silently ignores the key %q at this place in its config file", node.Key())
	r.entries = append(r.entries, Entry{
		Effect:   Ignored,
		Source:   node.Source(),
		Findings: []diag.Finding{finding.Ignored([]string{flag}, node.Source(), summary, fix)},
	})
}

func (r *reader) set(node yamlnode.Node, key Key) {
	assignment := text.Assignment{Flag: key.Flag, Key: node.Key(), Value: node.Word()}
	value, wanted := decode(node, key)
	if wanted != "" {
		r.refuse(node, assignment, wrongType(node, key, wanted))
		return
	}
	meansDefault := value == "" && !slices.Contains(emptyCounts, key.Flag)
	if key.Flag == "" || meansDefault {
		return
	}
	assignment.Value.Text = value
	r.entries = append(r.entries, Entry{Effect: Applied, Assignment: assignment, Source: node.Source()})
}

func (r *reader) refuse(node yamlnode.Node, assignment text.Assignment, refusal diag.Finding) {
	r.entries = append(r.entries, Entry{
		Effect:     Malformed,
		Assignment: assignment,
		Source:     node.Source(),
		Findings:   []diag.Finding{refusal},
	})
}
