// Package etcdconfig reads the YAML file that etcd's --config-file names.
//
// Its keys are the names of flags, except that TLS settings stand in two
// sections under shorter names. etcd silently ignores a key that it does not know.
package etcdconfig

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/finding"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/flags"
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
	// Assignment is empty for an ignored key.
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
	for _, node := range root.Entries() {
		file.readKey(node)
	}
	return file.entries, nil
}

func hasTooManyKeys(root yamlnode.Node) bool {
	nodes := root.Entries()
	isTooLarge := func(section yamlnode.Node) bool {
		return section.Size() > 2*maxKeys // a key and its value count as two
	}
	return len(nodes) > maxKeys || slices.ContainsFunc(nodes, isTooLarge)
}

// reader collects the entries of one file.
type reader struct {
	entries []Entry
}

func (r *reader) readKey(node yamlnode.Node) {
	key := node.Key()
	section, isSection := tlsSections[key]
	properPlace := placeOfTLSFlag(key)
	switch {
	case isSection:
		for _, inner := range node.Entries() {
			r.readTLSKey(inner, section)
		}
	case properPlace != "":
		r.ignore(node, key, "Move it to "+properPlace+".")
	case strings.HasSuffix(key, "crl-file"):
		r.ignore(node, key,
			"Start etcd with flags instead: the config file has no key for revocation lists.")
	case flags.Etcd.Has(key):
		r.set(node, key)
	case !slices.Contains(keysWithoutFlag, key):
		meant := flags.Etcd.Nearest(key)
		r.ignoreUnknown(node, meant, meant)
	}
}

func (r *reader) readTLSKey(node yamlnode.Node, section map[string]string) {
	if flag, known := section[node.Key()]; known {
		r.set(node, flag)
		return
	}
	// The flags for peers have a prefix that their keys lack.
	key := strings.TrimPrefix(node.Key(), "peer-")
	meant := flags.Nearest(key, slices.Collect(maps.Keys(section)))
	r.ignoreUnknown(node, meant, section[meant])
}

func (r *reader) ignoreUnknown(node yamlnode.Node, meantKey, meantFlag string) {
	if meantKey == "" {
		r.ignore(node, node.Key(), "Delete it, or correct its name.")
		return
	}
	r.ignore(node, meantFlag, fmt.Sprintf("Rename it to %s.", meantKey))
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

func (r *reader) set(node yamlnode.Node, flag string) {
	info, _ := flags.Etcd.Lookup(flag)
	isEmptyString := info.Kind == flags.String && node.IsScalar() && node.Text() == ""
	if !node.Present() || isEmptyString {
		return
	}
	entry := Entry{
		Effect:     Applied,
		Assignment: text.Assignment{Flag: flag, Key: node.Key(), Value: node.Word()},
		Source:     node.Source(),
	}
	value, wanted := decode(node, flag)
	if wanted == "" {
		entry.Value.Text = value
	} else {
		entry.Effect = Malformed
	}
	// A release that no longer has the key does not look at its value.
	if entry.Effect == Malformed && info.Removed == 0 {
		f := finding.Error(diag.ConfigInvalid, node.Source(),
			fmt.Sprintf("etcd cannot load its config file: %s must be %s", node.Key(), wanted),
			fmt.Sprintf("Write %s as %s.", node.Key(), wanted))
		if info.Since != 0 {
			f.Flags = []string{flag} // nor does one that lacks it yet, which validation decides
		}
		entry.Findings = []diag.Finding{f}
	}
	r.entries = append(r.entries, entry)
}
