package configparse

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/finding"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/openstack"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/text"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/yamlnode"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/nodefs"
)

// cloudUser is a program whose --cloud-config names a file.
type cloudUser struct {
	*Program
	binary     string // such as kube-controller-manager
	configPath string // on the host
}

// readCloudConfig takes on an OpenStack cloud config, as a program of its own.
func (l *loader) readCloudConfig(doc *text.Document) outcome {
	if !openstack.IsConfig(doc) {
		return skipped(doc.Path, "it is not an OpenStack cloud config")
	}
	config, refusal := openstack.Read(doc)
	if refusal != nil {
		return reported(*refusal)
	}
	cloud := newBuilder(nameCloud, text.Invocation{Source: doc.Source(0)})
	for _, assignment := range config.Settings {
		cloud.set(assignment, OriginFile)
	}
	checkTLSInsecure(cloud.Program)
	dropHalfPair(cloud.Program)
	if config.NeedsCloudsYAML {
		cloud.Partial = true
		cloud.notes.Skipf(doc.Path,
			"use-clouds takes the identity service or its CA from clouds.yaml, which is not read")
	}
	l.config.Cloud = append(l.config.Cloud, cloud.Program)
	return outcome{programs: []*Program{cloud.Program}, Notes: cloud.notes}
}

func checkTLSInsecure(cloud *Program) {
	s := cloud.Get("tls-insecure")
	meansTrue := slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(s.Value))
	if meansTrue && s.Value != "true" {
		cloud.report(finding.Ignored([]string{"tls-insecure"}, s.At(""),
			fmt.Sprintf(`tls-insecure is %q, and the provider acts only on exactly "true"`, s.Value),
			"Delete tls-insecure, and set ca-file to the CA of the identity service."))
	}
}

// dropHalfPair removes a client certificate without its key, or a key without its certificate.
func dropHalfPair(cloud *Program) {
	if cloud.has("cert-file") == cloud.has("key-file") {
		return
	}
	ignored := "cert-file"
	if cloud.has("key-file") {
		ignored = "key-file"
	}
	cloud.report(finding.Ignored([]string{ignored}, cloud.Get("cert-file").At(""),
		"the provider ignores cert-file or key-file unless both are set",
		"Set both, or neither."))
	delete(cloud.Settings, ignored)
}

// readCloudSecret reads kubespray's Secret for the external cloud provider.
func (l *loader) readCloudSecret(root yamlnode.Node) outcome {
	secret, refusal := openstack.ReadSecret(root)
	if refusal != nil {
		return reported(*refusal)
	}
	if secret.Config == nil {
		return outcome{}
	}
	out := l.readCloudConfig(secret.Config)
	if !out.hasProgram() {
		return out
	}
	// The decoded text has lines that the file does not.
	cloud := out.programs[0]
	for key, s := range cloud.Settings {
		cloud.Settings[key] = Setting{
			Value:   s.Value,
			Source:  secret.Source,
			Origin:  s.Origin,
			Unknown: s.Unknown,
		}
	}
	if len(secret.CA) > 0 {
		l.config.Files = map[string][]byte{cloud.Get("ca-file").Value: secret.CA}
	}
	return out
}

// addCloudUser remembers a program, if it names a cloud config on the host.
func (l *loader) addCloudUser(binary string, p *Program) {
	s := p.Get("cloud-config")
	if !s.Known() {
		return
	}
	configPath, _ := p.HostPath(s.Value)
	if configPath != "" {
		l.cloudUsers = append(l.cloudUsers, cloudUser{Program: p, binary: binary, configPath: configPath})
	}
}

// linkCloudConfigs reads the cloud configs that flags name, and checks that each
// pod can see its ca-file.
func (l *loader) linkCloudConfigs() {
	for _, user := range l.cloudUsers {
		cloud := l.cloudConfigOf(user)
		if cloud == nil || !cloud.Get("ca-file").Known() {
			continue
		}
		ca := cloud.Get("ca-file")
		if _, mounted := user.HostPath(ca.Value); mounted {
			cloud.Container = cmp.Or(cloud.Container, user.Container)
		} else {
			cloud.report(caOutsideMounts(user, ca))
		}
	}
}

// cloudConfigOf returns the user's cloud config, and reads it if that has not been tried.
func (l *loader) cloudConfigOf(user cloudUser) *Program {
	for _, cloud := range l.config.Cloud {
		if cloud.Source.File == user.configPath {
			return cloud
		}
	}
	if l.files.Detached && len(l.config.Cloud) == 1 {
		return l.config.Cloud[0] // the user named it, under whatever name
	}
	isAboutFile := func(f diag.Finding) bool { return f.Evidence[0].File == user.configPath }
	if slices.ContainsFunc(l.notes.Findings, isAboutFile) {
		return nil
	}

	doc, err := l.files.read(user.configPath)
	if err != nil {
		if !l.files.Detached && !nodefs.Absent(err) {
			l.notes.Report(finding.Unreadable(user.configPath, err, user.Get("cloud-config").At("")))
		}
		return nil
	}
	out := l.readCloudConfig(doc)
	l.notes.Add(out.Notes)
	if !out.hasProgram() {
		return nil
	}
	return out.programs[0]
}

func caOutsideMounts(user cloudUser, ca Setting) diag.Finding {
	f := finding.Error(diag.TLSFileUnreadable, ca.At(""),
		fmt.Sprintf("%s cannot reach the cloud's identity service: "+
			"its ca-file %s is outside the pod's mounts",
			user.binary, ca.Value),
		fmt.Sprintf("Mount %s into the pod in %s, or move it to a directory that is mounted.",
			ca.Value, user.Source.File))
	f.Evidence = append(f.Evidence, user.Get("cloud-config").At(""))
	return f
}
