package configparse

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"path"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/internal/release"
)

const kubeadmGroup = "kubeadm.k8s.io/"

// FromKubeadm reads kubeadm's own typed values, or anything else with their
// JSON form: a ClusterConfiguration and, optionally, an InitConfiguration.
// Certificates are looked for on this machine unless the caller changes
// [Config.Root], [Config.Files] or [Config.Detached].
func FromKubeadm(documents ...any) (*Config, error) {
	var text strings.Builder
	for _, value := range documents {
		data, err := json.MarshalIndent(value, "", " ")
		if err != nil {
			return nil, fmt.Errorf("encode the kubeadm configuration: %w", err)
		}
		fmt.Fprintf(&text, "---\n%s\n", data)
	}
	doc := &document{}
	doc.setText(text.String())
	roots, bad := parseYAML(doc)
	if bad != nil {
		return nil, fmt.Errorf("read the kubeadm configuration: %s", bad.Summary)
	}
	// Lines of this text would mean nothing to the caller.
	for _, root := range roots {
		forgetLines(root.Node)
	}
	doc.lines = nil
	l := &loader{}
	l.kubeadm(roots)
	if cfg := l.finish(); cfg.APIServer != nil || len(cfg.Findings) > 0 {
		return cfg, nil
	}
	return nil, fmt.Errorf("%w: none of the values is a ClusterConfiguration", ErrNotFound)
}

func forgetLines(n *yaml.Node) {
	n.Line = 0
	for _, child := range n.Content {
		forgetLines(child)
	}
}

// kubeadmConfigMap reads the output of kubectl get cm kubeadm-config -o yaml.
func (l *loader) kubeadmConfigMap(root node) {
	embedded := root.get("data", "ClusterConfiguration")
	if !embedded.present() {
		return
	}
	doc := &document{path: root.doc.path}
	doc.setText(strings.Repeat("\n", embedded.Line) + embedded.text())
	if roots, bad := parseYAML(doc); bad != nil {
		l.report(*bad)
	} else {
		l.kubeadm(roots)
	}
}

func (l *loader) kubeadm(roots []node) {
	var cluster, init node
	for _, root := range roots {
		version, kind := root.get("apiVersion"), root.get("kind").text()
		// Typed values often leave kind empty.
		if kind == "" && (root.get("etcd").present() || root.get("apiServer").present()) {
			kind = "ClusterConfiguration"
		}
		switch {
		case strings.HasPrefix(version.text(), kubeadmGroup+"v1alpha"):
			l.unsupported(version.source(), "a kubeadm v1alpha config, and those are out of scope; \"kubeadm config migrate\" converts it")
			return
		case kind == "ClusterConfiguration":
			cluster = root
		case kind == "JoinConfiguration":
			unsafe := root.get("discovery", "bootstrapToken", "unsafeSkipCAVerification")
			if on, _ := unsafe.boolean(); on {
				at := unsafe.word().setting(unsafe.key.Value, OriginFile).Source
				l.config.UnpinnedJoin = &at
			}
		case root.get("localAPIEndpoint").present() || kind == "InitConfiguration":
			init = root
		}
		if stray := root.get("etcd"); stray.present() && kind != "ClusterConfiguration" {
			l.report(problem(diag.ConfigIgnored, stray.source(), fmt.Sprintf("kubeadm ignores etcd settings in a document of kind %s, and makes a local etcd", kind),
				"Move the etcd section to the ClusterConfiguration."))
		}
	}
	if !cluster.present() && init.present() {
		cluster = node{doc: init.doc}
	}
	if cluster.doc == nil {
		return
	}
	if bad := lostIndentation(cluster); bad != nil {
		l.report(*bad)
		return
	}
	k := kubeadmConfig{loader: l, cluster: cluster, init: init, certificates: cmp.Or(cluster.get("certificatesDir").text(), "/etc/kubernetes/pki")}
	k.build()
}

// kubeadmConfig derives programs as kubeadm's phases do.
type kubeadmConfig struct {
	*loader
	cluster, init node
	certificates  string
}

func (k kubeadmConfig) build() {
	inv := invocation{rank: rankKubeadm, source: k.cluster.get("etcd").source(), dir: "/", container: &Container{Mounts: map[string]string{}}}
	for _, variable := range k.cluster.get("apiServer", "extraEnvs").items() {
		inv.env.set(variable.get("name").text(), variable.get("value").word())
	}
	inv.args = extraArgs(k.cluster.get("apiServer", "extraArgs"))
	inv.findings = validateKubeadm(k.cluster)
	api := k.apiServer(inv)
	api.Generated = true
	if version := release.Parse(strings.TrimPrefix(k.cluster.get("kubernetesVersion").text(), "stable-")); version != 0 {
		api.Version = version.String()
	}
	for _, dir := range []string{k.certificates, "/etc/ssl/certs", "/etc/pki", "/etc/ca-certificates", "/usr/share/ca-certificates", "/usr/local/share/ca-certificates"} {
		inv.container.mount(dir, dir, true)
	}
	if external := k.cluster.get("etcd", "external"); external.present() {
		k.external(api, external)
	} else {
		k.local(api)
	}
	for _, volume := range k.cluster.get("apiServer", "extraVolumes").items() {
		inv.container.mount(volume.get("mountPath").text(), volume.get("hostPath").text(), true)
	}
	k.add(api, inv)
}

// extraArgs reads the map of v1beta3 and before, or the list of v1beta4.
func extraArgs(extra node) []word {
	var args []word
	add := func(name string, value node) {
		if len(args) < maxArguments {
			args = append(args, value.word().defining(name).with("--"+name+"="+value.text()))
		}
	}
	for _, entry := range extra.entries() {
		add(entry.key.Value, entry)
	}
	for _, item := range extra.items() {
		add(item.get("name").text(), item.get("value"))
	}
	return args
}

// generate sets a flag that kubeadm makes up, unless extraArgs has it.
func (p *Program) generate(flag, value string) {
	if _, overridden := p.Settings[flag]; !overridden {
		at := p.Source
		at.Text = ""
		p.Settings[flag] = Setting{Value: unmark.Replace(value), Source: at, Origin: OriginDefault, Unknown: strings.Contains(value, runtimeMark)}
	}
}

func (k kubeadmConfig) external(api *Program, external node) {
	set := func(flag string, entry node, value word) {
		if _, overridden := api.Settings[flag]; !overridden && value.text != "" {
			k.set(api, flag, given{entry.key.Value, value, OriginFlag})
		}
	}
	endpoints := external.get("endpoints")
	var urls []string
	for _, item := range endpoints.items() {
		urls = append(urls, item.text())
	}
	set("etcd-servers", endpoints, endpoints.word().with(cmp.Or(strings.Join(urls, ","), endpoints.text())))
	ca, cert, key := external.get("caFile"), external.get("certFile"), external.get("keyFile")
	set("etcd-cafile", ca, ca.word())
	if cert.text() != "" && key.text() != "" {
		set("etcd-certfile", cert, cert.word())
		set("etcd-keyfile", key, key.word())
	}
	for _, file := range []node{ca, cert, key} {
		// kubeadm's test is this same plain prefix, so pki-etcd counts as inside pki.
		if dir := path.Dir(file.text()); path.IsAbs(dir) && !strings.HasPrefix(dir, k.certificates) && !strings.HasPrefix(dir, "/etc/ssl/certs") {
			api.Container.mount(dir, dir, true)
		}
	}
}

func (k kubeadmConfig) local(api *Program) {
	local := k.cluster.get("etcd", "local")
	dataDir := local.get("dataDir")
	inv := invocation{rank: rankKubeadm, source: api.Source, args: extraArgs(local.get("extraArgs")), image: "etcd:" + local.get("imageTag").text()}
	for _, variable := range local.get("extraEnvs").items() {
		inv.env.set(variable.get("name").text(), variable.get("value").word())
	}
	etcd := k.etcd(inv)
	if _, overridden := etcd.Settings["data-dir"]; !overridden && dataDir.text() != "" {
		k.set(etcd, "data-dir", given{"dataDir", dataDir.word(), OriginFlag})
	}
	if etcd.Version == "" {
		etcd.Version = bundledEtcd(release.Parse(api.Version))
	}

	ip, loopback := k.init.get("localAPIEndpoint", "advertiseAddress").text(), "127.0.0.1"
	if strings.Contains(ip, ":") {
		loopback = "::1"
	}
	if (address.Address{Host: ip}).Wildcard() {
		ip = runtimeMark + "<node address>"
	}
	name := cmp.Or(k.init.get("nodeRegistration", "name").text(), runtimeMark+"<node name>")
	url := func(host, port string) string { return "https://" + net.JoinHostPort(host, port) }
	pki := func(file string) string { return path.Join(k.certificates, file) }
	for flag, value := range map[string]string{
		"name": name, "data-dir": "/var/lib/etcd", "initial-cluster": name + "=" + url(ip, "2380"),
		"listen-client-urls": url(loopback, "2379") + "," + url(ip, "2379"), "advertise-client-urls": url(ip, "2379"),
		"listen-peer-urls": url(ip, "2380"), "initial-advertise-peer-urls": url(ip, "2380"),
		"listen-metrics-urls": "http://" + net.JoinHostPort(loopback, "2381"),
		"cert-file":           pki("etcd/server.crt"), "key-file": pki("etcd/server.key"), "trusted-ca-file": pki("etcd/ca.crt"),
		"peer-cert-file": pki("etcd/peer.crt"), "peer-key-file": pki("etcd/peer.key"), "peer-trusted-ca-file": pki("etcd/ca.crt"),
		"client-cert-auth": "true", "peer-client-cert-auth": "true",
	} {
		etcd.generate(flag, value)
	}
	if _, overridden := api.Settings["etcd-servers"]; !overridden && etcd.Settings["advertise-client-urls"].Origin != OriginDefault {
		api.Settings["etcd-servers"] = etcd.Settings["advertise-client-urls"]
	}
	api.generate("etcd-servers", url(loopback, "2379"))
	api.generate("etcd-cafile", pki("etcd/ca.crt"))
	api.generate("etcd-certfile", pki("apiserver-etcd-client.crt"))
	api.generate("etcd-keyfile", pki("apiserver-etcd-client.key"))
	api.Pending, etcd.Pending, etcd.Generated = true, true, true
	k.add(etcd, inv)
}

// bundledEtcd returns the etcd line that kubeadm deploys with a Kubernetes version.
func bundledEtcd(kubernetes release.Version) string {
	switch {
	case kubernetes.Before(1, 17, 0):
		return "3.3"
	case kubernetes.Before(1, 22, 0):
		return "3.4"
	case kubernetes.Before(1, 34, 0):
		return "3.5"
	case kubernetes.Before(1, 37, 0):
		return "3.6"
	}
	return ""
}
