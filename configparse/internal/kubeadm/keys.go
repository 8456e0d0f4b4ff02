package kubeadm

import (
	"fmt"
	"slices"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/finding"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/flags"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/yamlnode"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
)

// The keys that each part of the etcd section may have.
var (
	etcdKeys     = []string{"local", "external"}
	externalKeys = []string{"endpoints", "httpEndpoints", "caFile", "certFile", "keyFile"}
	localKeys    = []string{
		"dataDir", "imageRepository", "imageTag", "extraArgs", "extraEnvs",
		"serverCertSANs", "peerCertSANs",
	}
)

// lostIndentation notices a key at the top level that belongs further down.
func lostIndentation(cluster yamlnode.Node) (f diag.Finding, lost bool) {
	nestedKeys := slices.Concat(etcdKeys, externalKeys, []string{"extraArgs"})
	for _, entry := range cluster.Entries() {
		if !slices.Contains(nestedKeys, entry.Key()) {
			continue
		}
		summary := fmt.Sprintf("%s stands at the top level of %s, where kubeadm ignores it; "+
			"the file may have lost its indentation", entry.Key(), cluster.File())
		fix := "Copy the original file again, or indent each key under its parent."
		return finding.Error(diag.ConfigSyntax, entry.Source(), summary, fix), true
	}
	return diag.Finding{}, false
}

// unknownKeys reports the keys of a section that kubeadm's decoder only warns about.
func unknownKeys(section yamlnode.Node, known []string) []diag.Finding {
	var findings []diag.Finding
	for _, entry := range section.Entries() {
		if !slices.Contains(known, entry.Key()) && len(findings) < finding.MaxPerFile {
			findings = append(findings, unknownKey(entry, section.Key(), known))
		}
	}
	return findings
}

// unknownKey is an error if the key was clearly meant to count, since kubeadm
// then builds something else than was asked for.
func unknownKey(entry yamlnode.Node, section string, known []string) diag.Finding {
	key, at := entry.Key(), entry.Source()
	summary := fmt.Sprintf("kubeadm knows no key %q under %s, and ignores it", key, section)
	f := finding.Ignored([]string{key}, at, summary, "Delete it, or correct its name.")
	meant := flags.Nearest(key, known)
	switch {
	case meant != "":
		f.Severity = diag.Error
		f.Fix = fmt.Sprintf("Rename it to %s.", meant)
		f.Edits = []diag.Edit{{File: at.File, Line: at.Line, Old: key, New: meant}}
		f.Flags = []string{meant}
	case slices.Contains(externalKeys, key):
		f.Severity = diag.Error
		f.Fix = "Move it under etcd.external."
	}
	return f
}
