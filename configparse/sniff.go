package configparse

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/paste"
)

// format is a kind of file. A format may load those that come after it.
type format int

const (
	formatUnit format = iota
	formatDropIn
	formatObjects // Kubernetes YAML or JSON: pods, kubeadm configs, secrets
	formatScript
	formatEnv
	formatEtcdYAML
	formatCloud
	formatOther
)

var signatures = []struct {
	format  format
	pattern *regexp.Regexp
}{
	{formatScript, regexp.MustCompile(`\A\s*#!|(?m)^\s*(sudo )?(cat|tee) .*<<`)},
	{formatObjects, regexp.MustCompile(`(?m)(^|[{,])\s*["']?(apiVersion|kind)["']?\s*:`)},
	{formatUnit, regexp.MustCompile(`(?m)^\s*\[(Unit|Service)\]`)},
	{formatCloud, regexp.MustCompile(`(?mi)^\s*\[\s*global\s*\]`)},
	{formatOther, composeFile},
	{formatEtcdYAML, regexp.MustCompile(`(?m)(^|[{,])\s*["']?(listen-(client|peer)-urls|advertise-client-urls|initial-(cluster|advertise)[a-z-]*|(client|peer)-transport-security)["']?\s*:`)},
	{formatOther, k3sConfig},
	{formatEtcdYAML, regexp.MustCompile(`(?m)^data-dir\s*:`)},
	{formatScript, regexp.MustCompile(`(?m)^\s*((sudo|exec|nohup|env|\w+=[^\s"']*)[ \t]+)*([^\s=#]*/)?(etcd|kube-apiserver|hyperkube|docker|podman)[ \t]+(-|\\|\$|run|apiserver|kube-apiserver)`)},
	{formatEnv, regexp.MustCompile(`(?m)^[\s#]*(export\s+)?(ETCD_\w+|KUBE_\w+|\w+_(ARGS|OPTS))\s*=`)},
}

var (
	composeFile = regexp.MustCompile(`(?m)^services\s*:`)
	helmChart   = regexp.MustCompile(`\{\{[^}]*\.(Values|Release|Chart)\b|(?m)^(appVersion|replicaCount)\s*:`)
	k3sConfig   = regexp.MustCompile(`(?m)^["']?(datastore-endpoint|cluster-init|etcd-arg|kube-apiserver-arg|write-kubeconfig-mode|tls-san)\+?["']?\s*:|^K3S_\w+=`)
	viewCommand = regexp.MustCompile(`^(sudo\s+)?(cat|less|more|head|tail|type|systemctl|kubectl|Get-Content)\b|^$`)
)

func sniff(doc *document) format {
	if helmChart.MatchString(doc.text) {
		return formatOther
	}
	for _, s := range signatures {
		if !s.pattern.MatchString(doc.text) {
			continue
		}
		if s.format == formatUnit && strings.HasSuffix(doc.path, ".conf") {
			return formatDropIn
		}
		return s.format
	}
	return formatOther
}

// dropPrompts blanks the shell prompts or Markdown fences around a pasted file, keeping line numbers.
func dropPrompts(doc *document) {
	filled := func(line string) bool { return strings.TrimSpace(line) != "" }
	first, last := slices.IndexFunc(doc.lines, filled), len(doc.lines)-1
	if first < 0 {
		return
	}
	for !filled(doc.lines[last]) {
		last--
	}
	for _, i := range []int{first, last} {
		if typed, ok := paste.CutPrompt(doc.lines[i]); ok || strings.HasPrefix(typed, "```") {
			doc.lines[i] = typed
			if !ok || viewCommand.MatchString(typed) {
				doc.lines[i] = ""
			}
			doc.setText(strings.Join(doc.lines, "\n"))
		}
	}
}

func isViewPrompt(line string) bool {
	if !strings.Contains(line, " cat ") {
		return false
	}
	typed, ok := paste.CutPrompt(line)
	return ok && viewCommand.MatchString(typed)
}

func (l *loader) interpret(doc *document) {
	before := len(l.candidates) + len(l.config.Findings) + len(l.config.Skipped)
	switch doc.format {
	case formatUnit, formatDropIn:
		l.givenUnit(doc)
	case formatObjects:
		l.objects(doc)
		return
	case formatScript:
		l.scriptFile(doc, invocation{env: environment{open: true}, rank: rankScript, source: doc.source(1)})
	case formatEnv:
		l.looseEnvFile(doc)
	case formatEtcdYAML:
		l.looseEtcdYAML(doc)
	case formatCloud:
		l.cloud(doc)
		return
	case formatOther:
		l.unsupported(doc.source(0), describeOther(doc))
	}
	if before == len(l.candidates)+len(l.config.Findings)+len(l.config.Skipped) {
		l.skip(doc.path, "it neither starts nor configures etcd or kube-apiserver; a file that a script writes must be named itself")
	}
}

func describeOther(doc *document) string {
	switch {
	case composeFile.MatchString(doc.text):
		return "a Compose file, and those are out of scope"
	case helmChart.MatchString(doc.text):
		return "part of a Helm chart, and those are out of scope"
	case k3sConfig.MatchString(doc.text):
		return "input for k3s or RKE2; k3s is out of scope, and RKE2 is read from its pod manifests"
	case strings.Contains(doc.text, "-----BEGIN "):
		return "a certificate or key, not a configuration file"
	case strings.TrimSpace(doc.text) == "":
		return "empty"
	}
	return "in no format that this check knows"
}

func (l *loader) unsupported(at diag.Source, what string) {
	if l.discovering {
		l.skip(at.File, "it is %s", what)
		return
	}
	l.report(caution(diag.ConfigUnreadable, at, fmt.Sprintf("%s was not checked: it is %s", at.File, what),
		"Name a static pod manifest, systemd unit, environment file, start script, etcd config or kubeadm config (v1beta1 or later) instead."))
}
