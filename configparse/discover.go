package configparse

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/nodefs"
)

// ErrNotFound means that a node has no settings for etcd or kube-apiserver.
var ErrNotFound = errors.New("no etcd or kube-apiserver configuration found")

// Where installers keep their files. Within a list, the earlier entry wins.
var (
	manifestDirs = []string{"/etc/kubernetes/manifests", "/var/lib/rancher/rke2/agent/pod-manifests"}
	unitDirs     = []string{"/etc/systemd/system", "/run/systemd/system", "/usr/local/lib/systemd/system", "/usr/lib/systemd/system", "/lib/systemd/system"}
	looseFiles   = []string{
		"/etc/etcd.env", "/etc/etcd-events.env", // kubespray
		"/etc/default/etcd", "/etc/etcd/etcd.conf", "/etc/sysconfig/etcd", // Debian, RHEL, StarlingX
		"/etc/etcd/etcd.yml", "/etc/etcd/etcd.yaml", "/etc/etcd/etcd.conf.yml", "/etc/etcd/etcd.conf.yaml",
		"/var/lib/rancher/rke2/server/db/etcd/config",
		"/etc/kubernetes/apiserver", // the kubernetes RPM
	}
	kubeadmFiles = []string{
		"/etc/kubernetes/kubeadm-config.yaml", "/etc/kubernetes/kubeadm.yaml",
		"/etc/kubernetes/kubeadm-config.yml", "/etc/kubernetes/kubeadm.yml", "/etc/kubernetes/kubeadm.conf",
		"/etc/kubernetes/kubeadm-client.conf", "/etc/kubernetes/kubeadm-controlplane.yaml",
	}
	cloudFiles = []string{
		"/etc/kubernetes/cloud_config", "/etc/kubernetes/cloud.conf", "/etc/kubernetes/cloud-config",
		"/etc/kubernetes/cinder_cloud_config", "/etc/kubernetes/external-openstack-cloud-config-secret.yml",
	}
)

const (
	kubeletConfig = "/var/lib/kubelet/config.yaml"
	k3sDir        = "/var/lib/rancher/k3s/server"
)

var (
	staticPodPath = regexp.MustCompile(`(?m)^staticPodPath:\s*["']?(/[^\s"']*)`)
	ofInterest    = regexp.MustCompile(`etcd|apiserver|cloud-config`)
)

// Discover finds and reads the files of kubeadm, kubespray, StarlingX, kops,
// RKE2, the Debian and RHEL packages and hand-written units under root, which
// is "/" on the node itself. A rendered manifest outranks the kubeadm config.
// If there are none, the error wraps [ErrNotFound].
func Discover(root string) (*Config, error) {
	if root == "" {
		root = "/"
	}
	l := newLoader(root)
	l.discovering = true
	if _, err := l.fs.List("/"); err != nil {
		return nil, fmt.Errorf("cannot read the root %s: %w", root, err)
	}
	l.discoverManifests()
	l.discoverUnits()
	for _, name := range slices.Concat(looseFiles, kubeadmFiles, cloudFiles) {
		if slices.Contains(l.loaded, name) {
			continue
		}
		if doc := l.optional(name); doc != nil {
			l.discovered(doc)
		}
	}
	cfg := l.finish()
	if cfg.APIServer != nil || len(cfg.Etcd)+len(cfg.Cloud)+len(cfg.Findings) > 0 {
		return cfg, nil
	}
	var hint string
	if _, err := l.fs.Stat(k3sDir); err == nil {
		hint = ": this is a k3s node, and k3s is out of scope"
	} else if len(cfg.Skipped) > 0 {
		hint = fmt.Sprintf(": %s: %s", cfg.Skipped[0].Check, cfg.Skipped[0].Reason)
	}
	return nil, fmt.Errorf("%w under %s%s", ErrNotFound, root, hint)
}

// discovered reads a file whose place tells what it should be.
func (l *loader) discovered(doc *document) {
	doc.format = sniff(doc)
	switch {
	case slices.Contains(kubeadmFiles, doc.path) && !strings.HasSuffix(doc.path, ".conf"):
		before := len(l.config.Findings)
		l.objects(doc)
		if slices.ContainsFunc(l.candidates, func(c candidate) bool { return c.Name == nameAPIServer && c.rank > rankKubeadm }) {
			// With the manifest rendered, a broken kubeadm config stops only the next upgrade.
			for i := before; i < len(l.config.Findings); i++ {
				l.config.Findings[i].Severity = diag.Warning
			}
		}
	case doc.format == formatEnv || doc.format == formatScript:
		l.looseEnvFile(doc)
	case doc.format != formatOther:
		l.interpret(doc)
	case slices.ContainsFunc(doc.lines, func(line string) bool { return strings.TrimSpace(line) != "" && !isComment(line) }):
		l.unsupported(doc.source(0), describeOther(doc))
	}
}

// optional reads a file that need not exist.
func (l *loader) optional(name string) *document {
	doc, err := l.read(name)
	if err != nil && !nodefs.Absent(err) {
		l.reportUnreadable(name, err)
	}
	return doc
}

// reportUnreadable names a closed directory once, and not each file that might be in it.
func (l *loader) reportUnreadable(name string, err error) {
	for _, statErr := l.fs.Stat(name); errors.Is(statErr, fs.ErrPermission) && name != "/"; _, statErr = l.fs.Stat(name) {
		name = path.Dir(name)
	}
	if !slices.ContainsFunc(l.config.Findings, func(f diag.Finding) bool { return f.Subject == name }) {
		l.report(unreadable(name, err))
	}
}

func (l *loader) list(dir string) []string {
	names, err := l.fs.List(dir)
	if err != nil && !nodefs.Absent(err) && !errors.Is(err, nodefs.ErrDetached) {
		l.reportUnreadable(dir, err)
	}
	return names
}

func (l *loader) discoverManifests() {
	dirs := slices.Clone(manifestDirs)
	if doc, err := l.read(kubeletConfig); err == nil {
		if match := staticPodPath.FindStringSubmatch(doc.text); match != nil && !slices.Contains(dirs, path.Clean(match[1])) {
			dirs[0] = path.Clean(match[1])
		}
	}
	for _, dir := range dirs {
		names := l.list(dir)
		// The kubelet loads backups too. The file with the plainest name is taken for the real one.
		slices.SortStableFunc(names, func(a, b string) int { return len(a) - len(b) })
		for _, name := range names {
			if info, err := l.fs.Stat(name); strings.HasPrefix(path.Base(name), ".") || err == nil && info.IsDir() {
				continue
			}
			expected := ofInterest.MatchString(path.Base(name)) && isManifestName(name)
			doc, err := l.read(name)
			switch {
			case err != nil && expected:
				l.report(unreadable(name, err))
			case err != nil:
				l.skip(name, "cannot read it: %v", err)
			case expected || ofInterest.MatchString(doc.text):
				l.manifest(doc, expected)
			}
		}
	}
}

func isManifestName(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json", ".manifest"}, path.Ext(name))
}

func (l *loader) discoverUnits() {
	var seen []string
	paths := map[string]string{}
	for _, dir := range unitDirs {
		for _, file := range l.list(dir) {
			name := path.Base(file)
			if paths[name] == "" && strings.HasSuffix(name, ".service") && !strings.HasSuffix(name, "@.service") && ofInterest.MatchString(name) {
				paths[name] = file
				seen = append(seen, name)
			}
		}
	}
	slices.SortStableFunc(seen, func(a, b string) int { return len(a) - len(b) })
	var texts []string
	for _, name := range seen {
		// A masked unit links to /dev/null, and an alias has the text of its target.
		if target, _ := l.fs.Resolve(paths[name]); strings.HasSuffix(target, "/dev/null") || l.isDevice(paths[name]) {
			continue
		}
		doc := l.optional(paths[name])
		if doc == nil || slices.Contains(texts, doc.text) && !strings.Contains(name, "events") {
			continue
		}
		texts = append(texts, doc.text)
		l.unit(name, append([]*document{doc}, l.dropIns(name)...))
	}
}
