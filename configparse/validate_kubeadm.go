package configparse

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/release"
)

// kubeadmKeys lists the keys that each part of the etcd section may have.
var kubeadmKeys = map[string][]string{
	"etcd":     {"local", "external"},
	"external": {"endpoints", "httpEndpoints", "caFile", "certFile", "keyFile"},
	"local":    {"dataDir", "imageRepository", "imageTag", "extraArgs", "extraEnvs", "serverCertSANs", "peerCertSANs"},
}

// kubeadmAPIs says which Kubernetes releases read each version of the config.
var kubeadmAPIs = flagTable(
	flagRow{gone: "1.22", flags: "v1beta1"},
	flagRow{gone: "1.27", flags: "v1beta2"},
	flagRow{flags: "v1beta3 v1beta4"},
)

// lostIndentation notices keys that stand higher than they can.
func lostIndentation(cluster node) *diag.Finding {
	for _, entry := range cluster.entries() {
		if key := entry.key.Value; key == "external" || key == "local" || key == "extraArgs" || slices.Contains(kubeadmKeys["external"], key) {
			f := problem(diag.ConfigSyntax, entry.source(),
				fmt.Sprintf("%s stands at the top level of %s, where kubeadm ignores it; the file may have lost its indentation", key, cluster.doc.path),
				"Copy the original file again, or indent each key under its parent.")
			return &f
		}
	}
	return nil
}

// validateKubeadm follows kubeadm's decoder and its ValidateEtcd.
func validateKubeadm(cluster node) []diag.Finding {
	var found []diag.Finding
	refuse := func(n node, reason, fix string) {
		if len(found) < maxFindingsPerFile && !placeholder.MatchString(n.text()) {
			at := n.source()
			if place, ok := n.word().place(n.text()); ok && !strings.Contains(reason, "extraArgs") {
				at = place
			}
			found = append(found, problem(diag.ConfigInvalid, at, "kubeadm refuses its config: "+reason, fix))
		}
	}
	etcd := cluster.get("etcd")
	local, external := etcd.get("local"), etcd.get("external")
	for _, section := range []node{etcd, local, external} {
		found = append(found, unknownKubeadmKeys(section)...)
	}

	version := strings.TrimPrefix(cluster.get("apiVersion").text(), kubeadmGroup)
	kubernetes := release.Parse(cluster.get("kubernetesVersion").text())
	if info, known := kubeadmAPIs[version]; known && kubernetes != 0 && !info.in(kubernetes) {
		refuse(cluster.get("apiVersion"), fmt.Sprintf("the kubeadm of Kubernetes %s no longer reads %s", kubernetes, version),
			"Convert the file with \"kubeadm config migrate\", using an older kubeadm.")
	}
	for _, extra := range []node{cluster.get("apiServer", "extraArgs"), local.get("extraArgs")} {
		switch {
		case version == "v1beta4" && extra.is(yaml.MappingNode):
			refuse(extra, "in v1beta4, extraArgs is a list of name and value, not a map", "Write each argument as a list item with name and value.")
		case version != "v1beta4" && version != "" && extra.is(yaml.SequenceNode):
			refuse(extra, "in "+version+", extraArgs is a map, not a list", "Write each argument as \"name: value\", or move the file to v1beta4.")
		}
		values := extra.entries()
		for _, item := range extra.items() {
			values = append(values, item.get("value"))
		}
		if i := slices.IndexFunc(values, func(value node) bool { return !value.isString() }); i >= 0 {
			refuse(values[i], "a value in extraArgs is not a string", "Put the value in quotes.")
		}
	}
	if dir := local.get("dataDir"); dir.text() != "" && !path.IsAbs(dir.text()) {
		refuse(dir, "dataDir is not an absolute path", "Start dataDir with a slash.")
	}
	if local.present() && external.present() {
		refuse(external, "etcd.local and etcd.external exclude each other", "Delete one of the two sections.")
	}
	if external.present() {
		validateExternal(external, refuse)
	}
	return found
}

func validateExternal(external node, refuse func(n node, reason, fix string)) {
	ca, cert, key := external.get("caFile"), external.get("certFile"), external.get("keyFile")
	switch {
	case (cert.text() == "") != (key.text() == ""):
		refuse(external, "certFile and keyFile must be set together", "Set both certFile and keyFile.")
	case cert.text() != "" && ca.text() == "":
		refuse(external, "certFile and keyFile need a caFile", "Set caFile to the CA that signed etcd's server certificate.")
	}
	for _, file := range []node{ca, cert, key} {
		if file.text() != "" && !path.IsAbs(file.text()) && !isWindowsPath(file.text()) {
			refuse(file, file.key.Value+" is not an absolute path", "Start "+file.key.Value+" with a slash.")
		}
	}
	endpoints := external.get("endpoints")
	if len(endpoints.items()) == 0 && !placeholder.MatchString(endpoints.text()) {
		refuse(external, "etcd.external.endpoints must be a list of at least one URL", "List etcd's client URLs under endpoints, each after a dash.")
	}
	for _, endpoint := range endpoints.items() {
		switch url := endpoint.text(); {
		case !strings.Contains(url, "://") && !strings.HasPrefix(url, "unix"):
			refuse(endpoint, fmt.Sprintf("the endpoint %q has no scheme", url), "Start the endpoint with https:// or http://.")
		case ca.text()+cert.text()+key.text() != "" && !strings.HasPrefix(url, "https://"):
			refuse(endpoint, fmt.Sprintf("with certificate files set, the endpoint %s must use https", url), "Change the endpoint to https, or delete caFile, certFile and keyFile.")
		}
	}
}

func unknownKubeadmKeys(section node) []diag.Finding {
	var found []diag.Finding
	for _, entry := range section.entries() {
		known, key := kubeadmKeys[section.key.Value], entry.key.Value
		if slices.Contains(known, key) || len(found) == maxFindingsPerFile {
			continue
		}
		f := caution(diag.ConfigIgnored, entry.source(), fmt.Sprintf("kubeadm knows no key %q under %s, and ignores it", key, section.key.Value), "Delete it, or correct its name.")
		// A key that was clearly meant to count changes what kubeadm builds.
		if near := nearest(key, slices.Values(known)); near != "" {
			f.Severity, f.Fix = diag.Error, fmt.Sprintf("Rename it to %s.", near)
			f.Edits = []diag.Edit{{File: entry.doc.path, Line: entry.key.Line, Old: key, New: near}}
		} else if slices.Contains(kubeadmKeys["external"], key) {
			f.Severity, f.Fix = diag.Error, "Move it under etcd.external."
		}
		found = append(found, f)
	}
	return found
}
