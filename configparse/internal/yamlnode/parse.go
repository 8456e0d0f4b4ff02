// Package yamlnode reads YAML and JSON into values that know their lines.
//
// A [Node] may be absent, and all its methods work on an absent one, so a reader
// can follow a path of keys without checking each step.
package yamlnode

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/finding"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/text"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
)

const (
	maxDepth = 64
	maxNodes = 200_000 // with aliases expanded
)

// Parse returns the root of each YAML document in a file that is not empty, or
// else why the file's reader would refuse it.
func Parse(doc *text.Document) (roots []Node, refusal *diag.Finding) {
	budget := nodeBudget(maxNodes)
	decoder := yaml.NewDecoder(strings.NewReader(doc.Text))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return roots, nil
		}
		if err != nil {
			f := syntaxError(doc, err)
			return nil, &f
		}
		if !budget.spend(&document, 0) {
			f := finding.Unreadable(doc.Path, fmt.Errorf(
				"its YAML is past the limit of %d levels, or of %d values with aliases expanded",
				maxDepth, maxNodes))
			return nil, &f
		}
		if len(roots) > 0 {
			roots[len(roots)-1].lastLine = document.Line
		}
		if len(document.Content) > 0 && document.Content[0].Tag != nullTag {
			roots = append(roots, Node{value: document.Content[0], doc: doc, lastLine: len(doc.Lines)})
		}
	}
}

// ParseGenerated is [Parse] for text that a program made. Its lines would mean
// nothing to a user, so the nodes have no file and no line.
func ParseGenerated(content string) (roots []Node, refusal *diag.Finding) {
	doc := text.NewDocument("", content)
	roots, refusal = Parse(doc)
	for _, root := range roots {
		forgetLines(root.value)
	}
	doc.Lines = nil
	return roots, refusal
}

func forgetLines(n *yaml.Node) {
	n.Line = 0
	for _, child := range n.Content {
		forgetLines(child)
	}
}

// nodeBudget is the number of values that a file may still have. Aliases let a
// small file stand for a tree too large to walk.
type nodeBudget int

// spend counts the values under n, and reports whether they are within the limits.
func (b *nodeBudget) spend(n *yaml.Node, depth int) bool {
	*b--
	if *b < 0 || depth > maxDepth {
		return false
	}
	if n.Alias != nil {
		return b.spend(n.Alias, depth+1)
	}
	for _, child := range n.Content {
		if !b.spend(child, depth+1) {
			return false
		}
	}
	return true
}
