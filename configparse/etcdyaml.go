package configparse

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
)

// securityKeys maps the keys of each TLS section to flags.
var securityKeys = map[string]map[string]string{
	"client-transport-security": {
		"cert-file": "cert-file", "key-file": "key-file", "trusted-ca-file": "trusted-ca-file", "ca-file": "ca-file",
		"client-cert-file": "client-cert-file", "client-key-file": "client-key-file",
		"client-cert-auth": "client-cert-auth", "auto-tls": "auto-tls", "allowed-hostname": "client-cert-allowed-hostname",
	},
	"peer-transport-security": {
		"cert-file": "peer-cert-file", "key-file": "peer-key-file", "trusted-ca-file": "peer-trusted-ca-file", "ca-file": "peer-ca-file",
		"client-cert-file": "peer-client-cert-file", "client-key-file": "peer-client-key-file",
		"client-cert-auth": "peer-client-cert-auth", "auto-tls": "peer-auto-tls",
		"allowed-cn": "peer-cert-allowed-cn", "allowed-hostname": "peer-cert-allowed-hostname",
		"skip-client-san-verification": "peer-skip-client-san-verification",
	},
}

var (
	listFlags    = []string{"cipher-suites", "log-outputs", "peer-cert-allowed-cn", "peer-cert-allowed-hostname", "client-cert-allowed-hostname"}
	fileOnlyKeys = []string{"socket-options", "discovery-config", "experimental-snapshot-catch-up-entries"}
)

func (l *loader) looseEtcdYAML(doc *document) {
	inv := invocation{rank: rankLooseYAML, source: doc.source(0)}
	p := newProgram(nameEtcd, inv, etcdImage)
	l.etcdYAML(p, doc)
	l.add(p, inv)
}

// etcdYAML reads etcd's config file, in which unknown keys are silently ignored.
func (l *loader) etcdYAML(p *Program, doc *document) {
	roots, bad := parseYAML(doc)
	if bad == nil && len(roots) > 0 && !roots[0].is(yaml.MappingNode) {
		f := problem(diag.ConfigSyntax, roots[0].source(), "etcd's config file must be YAML with keys and values, which "+doc.path+" is not",
			"Write settings as \"name: value\"; a file of ETCD_* variables belongs in EnvironmentFile, not in --config-file.")
		bad = &f
	}
	if bad != nil {
		p.Findings, p.Partial = append(p.Findings, *bad), true
		return
	}
	p.Partial = false
	if len(roots) == 0 {
		return
	}
	entries := roots[0].entries()
	if len(entries) > maxEndpoints || slices.ContainsFunc(entries, func(entry node) bool { return len(entry.Content) > 2*maxEndpoints }) {
		p.Findings, p.Partial = append(p.Findings, unreadable(doc.path, fmt.Errorf("it has more than the limit of %d keys", maxEndpoints))), true
		return
	}
	for _, entry := range entries {
		key := entry.key.Value
		_, known := etcdFlags[key]
		switch section, place := securityKeys[key], sectionOf(key); {
		case section != nil:
			for _, inner := range entry.entries() {
				if flag := section[inner.key.Value]; flag != "" {
					l.yamlSetting(p, flag, inner)
				} else {
					p.ignoredKey(inner, spellingHint(strings.TrimPrefix(inner.key.Value, "peer-"), section))
				}
			}
		case place != "":
			p.ignoredKey(entry, "Move it to "+place+".")
		case strings.HasSuffix(key, "crl-file"):
			p.ignoredKey(entry, "Start etcd with flags instead: the config file has no key for revocation lists.")
		case known:
			l.yamlSetting(p, key, entry)
		case !slices.Contains(fileOnlyKeys, key):
			p.ignoredKey(entry, spellingHint(key, etcdFlags))
		}
	}
}

// sectionOf returns where a TLS flag belongs in the config file.
func sectionOf(flag string) string {
	for section, keys := range securityKeys {
		for key, name := range keys {
			if name == flag {
				return fmt.Sprintf("%q under %s", key, section)
			}
		}
	}
	return ""
}

func spellingHint[V any](key string, known map[string]V) string {
	if near := nearest(key, maps.Keys(known)); near != "" {
		return fmt.Sprintf("Rename it to %s.", near)
	}
	return "Delete it, or correct its name."
}

func (p *Program) ignoredKey(entry node, fix string) {
	if on, isBool := entry.boolean(); !entry.present() || isBool && !on || len(p.Findings) >= maxFindingsPerFile {
		return
	}
	p.Findings = append(p.Findings, caution(diag.ConfigIgnored, entry.source(),
		fmt.Sprintf("etcd silently ignores the key %q at this place in its config file", entry.key.Value), fix))
}

func (l *loader) yamlSetting(p *Program, flag string, entry node) {
	value, want := entry.word(), ""
	on, isBool := entry.boolean()
	switch kind := etcdFlags[flag].kind; {
	case !entry.present() || value.text == "" && entry.is(yaml.ScalarNode) && kind == kindString:
		return
	case placeholder.MatchString(value.text):
	case slices.Contains(listFlags, flag):
		var items []string
		for _, item := range entry.items() {
			items = append(items, item.text())
		}
		if value.text = strings.Join(items, ","); !entry.is(yaml.SequenceNode) {
			want = "a YAML list"
		}
	case kind == kindBool && isBool:
		value.text = strconv.FormatBool(on)
	case kind == kindBool:
		want = "true or false, without quotes"
	case kind == kindDuration && entry.Tag != "!!int":
		want = "a whole number of nanoseconds"
	case kind != kindString && entry.Tag != "!!int":
		want = "a whole number, without quotes"
	case !entry.is(yaml.ScalarNode):
		want = "one string, with commas between the items"
	case kind == kindString && !entry.isString():
		want = "a string, in quotes"
	}
	if want == "" {
		l.set(p, flag, given{entry.key.Value, value, OriginFile})
		return
	}
	p.Settings[flag] = Setting{Value: entry.text(), Source: entry.source(), Origin: OriginFile, Unknown: true}
	// A release without the key would not look at its value.
	if etcdFlags[flag].gone == 0 {
		p.Findings = append(p.Findings, problem(diag.ConfigInvalid, entry.source(),
			fmt.Sprintf("etcd cannot load its config file: %s must be %s", entry.key.Value, want), fmt.Sprintf("Write %s as %s.", entry.key.Value, want)))
	}
}
