package configparse

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
)

const (
	maxYAMLDepth = 64
	maxYAMLNodes = 200_000 // with aliases expanded
)

var (
	yamlErrorLine = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
	dashLine      = regexp.MustCompile(`^\s*([—–]+-?|-[—–]|--)\s*$`)
)

// node is a YAML value that may be absent. All its methods work on an absent one.
type node struct {
	*yaml.Node
	doc *document
	key *yaml.Node
	// end is the last line before the next sibling.
	end int
}

// parseYAML returns a file's documents, or why its reader would refuse it.
func parseYAML(doc *document) ([]node, *diag.Finding) {
	var roots []node
	budget := maxYAMLNodes
	decoder := yaml.NewDecoder(strings.NewReader(doc.text))
	for {
		var root yaml.Node
		err := decoder.Decode(&root)
		if errors.Is(err, io.EOF) {
			return roots, nil
		}
		if err != nil {
			f := yamlSyntax(doc, err)
			return nil, &f
		}
		if !withinLimits(&root, 0, &budget) {
			f := unreadable(doc.path, fmt.Errorf("its YAML is past the limit of %d levels, or of %d values with aliases expanded", maxYAMLDepth, maxYAMLNodes))
			return nil, &f
		}
		if len(roots) > 0 {
			roots[len(roots)-1].end = root.Line
		}
		if len(root.Content) > 0 && root.Content[0].Tag != "!!null" {
			roots = append(roots, node{Node: root.Content[0], doc: doc, end: len(doc.lines)})
		}
	}
}

func withinLimits(n *yaml.Node, depth int, budget *int) bool {
	if *budget--; *budget < 0 || depth > maxYAMLDepth {
		return false
	}
	if n.Alias != nil {
		return withinLimits(n.Alias, depth+1, budget)
	}
	return !slices.ContainsFunc(n.Content, func(child *yaml.Node) bool { return !withinLimits(child, depth+1, budget) })
}

func yamlSyntax(doc *document, err error) diag.Finding {
	reason, line := err.Error(), 1
	if match := yamlErrorLine.FindStringSubmatch(reason); match != nil {
		reason = reason[len(match[0]):]
		line, _ = strconv.Atoi(match[1])
	}
	at, fix := doc.source(max(line, 1)), "Correct the YAML at or just after this line."
	first := func(match func(string) bool) bool {
		i := slices.IndexFunc(doc.lines, func(line string) bool { return !isComment(line) && match(line) })
		if i >= 0 {
			at.Line = i + 1
		}
		return i >= 0
	}
	switch {
	case first(dashLine.MatchString):
		reason, fix = "a stray dash stands where \"---\" should separate documents, as happens in a web form", "Copy the original file again, with its \"---\" lines and its indentation."
	case first(func(line string) bool { return strings.Contains(line, "{%") || templateTag.MatchString(line) }):
		return problem(diag.ConfigUnresolved, at, doc.path+" is a template that was not rendered", "Render the template, and check the result.")
	case first(func(line string) bool { return strings.Contains(line, "\u00a0") }):
		reason, fix = "a non-breaking space stands where a space should, as happens on a web page", "Replace each non-breaking space (U+00A0) with a space."
	case first(func(line string) bool { return strings.HasPrefix(strings.TrimLeft(line, " "), "\t") }):
		reason, fix = "a tab is used for indentation", "Indent with spaces."
	}
	return problem(diag.ConfigSyntax, at, fmt.Sprintf("%s is not valid YAML: %s", doc.path, reason), fix)
}

func (n node) present() bool { return n.Node != nil && n.Tag != "!!null" }

func (n node) is(kind yaml.Kind) bool { return n.present() && n.Kind == kind }

func (n node) child(i, step int) node {
	c := node{Node: n.Content[i], doc: n.doc, end: n.end}
	if step == 2 {
		c.key = n.Content[i-1]
	}
	if i+1 < len(n.Content) {
		c.end = max(n.Content[i+1].Line-1, c.Line)
	}
	if c.Alias != nil {
		c.Node, c.end = c.Alias, c.Alias.Line
	}
	return c
}

// entries returns a mapping's values, merged ones first so that later ones win.
func (n node) entries() []node {
	if !n.is(yaml.MappingNode) {
		return nil
	}
	var merged, own []node
	for i := 1; i < len(n.Content); i += 2 {
		entry := n.child(i, 2)
		if entry.key.Tag != "!!merge" {
			own = append(own, entry)
			continue
		}
		for _, source := range append(entry.items(), entry) {
			merged = append(merged, source.entries()...)
		}
	}
	return append(merged, own...)
}

func (n node) items() []node {
	if !n.is(yaml.SequenceNode) {
		return nil
	}
	items := make([]node, len(n.Content))
	for i := range items {
		items[i] = n.child(i, 1)
	}
	return items
}

func (n node) get(keys ...string) node {
	for _, key := range keys {
		found := node{doc: n.doc}
		for _, entry := range n.entries() {
			if entry.key.Value == key {
				found = entry
			}
		}
		n = found
	}
	return n
}

func (n node) text() string {
	switch {
	case n.is(yaml.ScalarNode):
		return unmark.Replace(n.Value)
	case n.is(yaml.MappingNode) && n.Style == yaml.FlowStyle && n.Line >= 1 && n.Line <= len(n.doc.lines):
		// An unquoted {{ tag }} parses as a mapping.
		return templateTag.FindString(n.doc.lines[n.Line-1])
	}
	return ""
}

func (n node) word() word {
	if n.Node == nil {
		return word{}
	}
	first := n.Line
	if n.key != nil && n.key.Line < first {
		first = n.key.Line
	}
	return n.doc.at(first, max(n.end, n.Line)).with(n.text())
}

// source is the place of the node's key, or of the node itself.
func (n node) source() diag.Source {
	switch {
	case n.key != nil:
		return diag.Source{File: n.doc.path, Line: n.key.Line, Text: n.key.Value + ":"}
	case n.Node != nil:
		return n.doc.source(n.Line)
	}
	return n.doc.source(0)
}

// boolean goes by YAML 1.1, as the readers of all these files do.
func (n node) boolean() (value, ok bool) {
	if !n.is(yaml.ScalarNode) || n.Style != 0 {
		return false, false
	}
	ok = n.Decode(&value) == nil
	return value, ok
}

// isString reports whether a reader that wants a string would get one.
func (n node) isString() bool {
	_, isBool := n.boolean()
	return !n.present() || n.Tag == "!!str" && !isBool || templateTag.MatchString(n.text())
}

// objects reads a file of Kubernetes objects that the user named.
func (l *loader) objects(doc *document) {
	roots, bad := parseYAML(doc)
	if bad != nil {
		l.report(*bad)
		return
	}
	before := len(l.candidates) + len(l.config.Findings) + len(l.config.Cloud)
	var kubeadm []node
	for _, root := range roots {
		kinds := slices.DeleteFunc(root.entries(), func(entry node) bool { return entry.key.Value != "kind" })
		switch kind := root.get("kind").text(); {
		case len(kinds) > 1:
			l.report(problem(diag.ConfigSyntax, kinds[1].source(), doc.path+" has two documents without \"---\" between them",
				"Put a line with \"---\" before each further document's apiVersion and kind."))
			return
		case kind == "Pod":
			l.pod(root)
		case kind == "Secret":
			l.cloudSecret(root)
		case kind == "ConfigMap":
			l.kubeadmConfigMap(root)
		case strings.Contains(doc.text, "kubeadm.k8s.io") || kind == "ClusterConfiguration":
			kubeadm = append(kubeadm, root)
		case kind == "" && root.get("spec", "containers").present():
			l.report(problem(diag.ConfigSyntax, root.source(), doc.path+" has no kind, so the kubelet ignores it", "Add \"kind: Pod\" and \"apiVersion: v1\"."))
		}
	}
	l.kubeadm(kubeadm)
	if before == len(l.candidates)+len(l.config.Findings)+len(l.config.Cloud) && l.config.UnpinnedJoin == nil {
		l.skip(doc.path, "it holds no etcd or kube-apiserver pod, and no ClusterConfiguration")
	}
}
