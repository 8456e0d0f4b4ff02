package kubeadm

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/finding"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/text"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/yamlnode"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/release"
)

// validator collects what kubeadm would refuse.
type validator struct {
	findings []diag.Finding
}

// validate follows kubeadm's decoder and its ValidateEtcd.
func validate(cluster yamlnode.Node) []diag.Finding {
	etcd := cluster.Get("etcd")
	local, external := etcd.Get("local"), etcd.Get("external")
	v := validator{findings: slices.Concat(
		unknownKeys(etcd, etcdKeys),
		unknownKeys(local, localKeys),
		unknownKeys(external, externalKeys),
	)}

	version := configVersion(cluster)
	v.checkVersion(cluster, version)
	v.checkExtraArgs(cluster.Get("apiServer", "extraArgs"), version)
	v.checkExtraArgs(local.Get("extraArgs"), version)

	dataDir := local.Get("dataDir")
	if dataDir.Text() != "" && !path.IsAbs(dataDir.Text()) {
		v.refuseRelativePath(dataDir)
	}
	if local.Present() && external.Present() {
		v.refuseValue(external,
			"etcd.local and etcd.external exclude each other",
			"Delete one of the two sections.")
	}
	if external.Present() {
		v.checkFiles(external)
		v.checkEndpoints(external)
	}
	return v.findings
}

// refuseValue points to the node's value, where a line spells that.
func (v *validator) refuseValue(node yamlnode.Node, reason, fix string) {
	at, found := node.Word().Find(node.Text())
	if !found {
		at = node.Source()
	}
	v.refuse(node, at, reason, fix)
}

// refuseKey points to the node's key, and so never quotes a value that may be a secret.
func (v *validator) refuseKey(node yamlnode.Node, reason, fix string) {
	v.refuse(node, node.Source(), reason, fix)
}

func (v *validator) refuse(node yamlnode.Node, at diag.Source, reason, fix string) {
	// kubeadm never sees a placeholder, only what is put in its place.
	if text.HasPlaceholder(node.Text()) || len(v.findings) >= finding.MaxPerFile {
		return
	}
	summary := "kubeadm refuses its config: " + reason
	v.findings = append(v.findings, finding.Error(diag.ConfigInvalid, at, summary, fix))
}

func (v *validator) refuseRelativePath(field yamlnode.Node) {
	v.refuseValue(field, field.Key()+" is not an absolute path", "Start "+field.Key()+" with a slash.")
}

func (v *validator) checkVersion(cluster yamlnode.Node, version string) {
	kubernetes := release.Parse(cluster.Get("kubernetesVersion").Text())
	lastReader := readBy[version].Newest
	if lastReader != 0 && kubernetes.Line() > lastReader {
		v.refuseValue(cluster.Get("apiVersion"),
			fmt.Sprintf("the kubeadm of Kubernetes %s no longer reads %s", kubernetes, version),
			`Convert the file with "kubeadm config migrate", using an older kubeadm.`)
	}
}

func (v *validator) checkExtraArgs(extra yamlnode.Node, version string) {
	wantsList := version == "v1beta4"
	wantsMap := version != "v1beta4" && version != ""
	switch {
	case wantsList && extra.IsMapping():
		v.refuseKey(extra,
			"in v1beta4, extraArgs is a list of name and value, not a map",
			"Write each argument as a list item with name and value.")
	case wantsMap && extra.IsList():
		v.refuseKey(extra,
			"in "+version+", extraArgs is a map, not a list",
			`Write each argument as "name: value", or move the file to v1beta4.`)
	}
	for _, arg := range extraArgs(extra) {
		if !arg.value.FitsString() {
			v.refuseKey(arg.value, "a value in extraArgs is not a string", "Put the value in quotes.")
			return
		}
	}
}

func (v *validator) checkFiles(external yamlnode.Node) {
	ca, cert, key := external.Get("caFile"), external.Get("certFile"), external.Get("keyFile")
	hasCA, hasCert, hasKey := ca.Text() != "", cert.Text() != "", key.Text() != ""
	switch {
	case hasCert != hasKey:
		v.refuseValue(external,
			"certFile and keyFile must be set together",
			"Set both certFile and keyFile.")
	case hasCert && !hasCA:
		v.refuseValue(external,
			"certFile and keyFile need a caFile",
			"Set caFile to the CA that signed etcd's server certificate.")
	}
	for _, file := range []yamlnode.Node{ca, cert, key} {
		if file.Text() != "" && !text.IsAbsolute(file.Text()) {
			v.refuseRelativePath(file)
		}
	}
}

func (v *validator) checkEndpoints(external yamlnode.Node) {
	endpoints := external.Get("endpoints")
	if len(endpoints.Items()) == 0 && !text.HasPlaceholder(endpoints.Text()) {
		v.refuseValue(external,
			"etcd.external.endpoints must be a list of at least one URL",
			"List etcd's client URLs under endpoints, each after a dash.")
	}
	usesTLS := external.Get("caFile").Text() != "" ||
		external.Get("certFile").Text() != "" ||
		external.Get("keyFile").Text() != ""
	for _, endpoint := range endpoints.Items() {
		url := endpoint.Text()
		hasScheme := strings.Contains(url, "://") || strings.HasPrefix(url, "unix")
		switch {
		case !hasScheme:
			v.refuseValue(endpoint,
				fmt.Sprintf("the endpoint %q has no scheme", url),
				"Start the endpoint with https:// or http://.")
		case usesTLS && !strings.HasPrefix(url, "https://"):
			v.refuseValue(endpoint,
				fmt.Sprintf("with certificate files set, the endpoint %s must use https", url),
				"Change the endpoint to https, or delete caFile, certFile and keyFile.")
		}
	}
}
