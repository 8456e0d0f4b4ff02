package configparse

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/gcfg.v1"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/nodefs"
)

// cloudConfig has only the keys that bear on TLS, so credentials are never held.
type cloudConfig struct {
	Global struct {
		AuthURL     string `gcfg:"auth-url"`
		CAFile      string `gcfg:"ca-file"`
		CertFile    string `gcfg:"cert-file"`
		KeyFile     string `gcfg:"key-file"`
		TLSInsecure string `gcfg:"tls-insecure"`
		UseClouds   bool   `gcfg:"use-clouds"`
	}
}

// cloudUser is a program whose --cloud-config names a file.
type cloudUser struct {
	*Program
	name, file string
}

var (
	gcfgPosition = regexp.MustCompile(`^(\d+):\d+: `)
	openStackKey = regexp.MustCompile(`(?mi)^\s*(auth[-_]url|use-clouds)\b`)
)

// cloud reads an OpenStack cloud config with the provider's own INI reader.
func (l *loader) cloud(doc *document) *Program {
	if !openStackKey.MatchString(doc.text) {
		l.skip(doc.path, "it is not an OpenStack cloud config")
		return nil
	}
	var parsed cloudConfig
	if err := gcfg.FatalOnly(gcfg.ReadInto(&parsed, bytes.NewReader(doc.raw))); err != nil {
		l.report(cloudSyntax(doc, err))
		return nil
	}
	p := &Program{Name: nameCloud, Source: doc.source(0), Settings: map[string]Setting{}}
	global := parsed.Global
	for _, pair := range [][2]string{{"auth-url", global.AuthURL}, {"ca-file", global.CAFile}, {"cert-file", global.CertFile}, {"key-file", global.KeyFile}, {"tls-insecure", global.TLSInsecure}} {
		if pair[1] == "" {
			continue
		}
		key, value := pair[0], doc.at(1, len(doc.lines)).with(pair[1])
		value.search(func(_ span, line string, number int) bool {
			name, _, _ := strings.Cut(line, "=")
			if name = strings.TrimSpace(name); strings.EqualFold(name, pair[0]) {
				key, value = name, doc.at(number, number).with(pair[1])
			}
			return key == name
		})
		l.set(p, pair[0], given{key, value, OriginFile})
	}
	if s := p.Get("tls-insecure"); s.Value != "true" && slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(s.Value)) {
		p.Findings = append(p.Findings, caution(diag.ConfigIgnored, s.At(""), fmt.Sprintf("tls-insecure is %q, and the provider acts only on exactly \"true\"", s.Value),
			"Delete tls-insecure, and set ca-file to the CA of the identity service."))
	}
	if (global.CertFile == "") != (global.KeyFile == "") {
		p.Findings = append(p.Findings, caution(diag.ConfigIgnored, p.Get("cert-file").At(""), "the provider ignores cert-file or key-file unless both are set", "Set both, or neither."))
		delete(p.Settings, "cert-file")
		delete(p.Settings, "key-file")
	}
	if global.UseClouds && (global.AuthURL == "" || global.CAFile == "") {
		p.Partial = true
		l.skip(doc.path, "use-clouds takes the identity service or its CA from clouds.yaml, which is not read")
	}
	l.config.Cloud = append(l.config.Cloud, p)
	return p
}

// cloudSyntax never quotes the line or the reader's message, as either may hold a password.
func cloudSyntax(doc *document, err error) diag.Finding {
	at := doc.source(1)
	if match := gcfgPosition.FindStringSubmatch(err.Error()); match != nil {
		at.Line, _ = strconv.Atoi(match[1])
	}
	reason, fix := "it is not valid INI", "Correct the line; put a value with special characters in double quotes, and double its backslashes."
	switch {
	case doc.hasBOM() || len(wideText(doc)) > 0:
		reason, fix = "it starts with a byte order mark (BOM)", "Save the file as UTF-8 without a byte order mark."
	case strings.Contains(err.Error(), "U+005F"):
		reason, fix = "a key has an underscore", "Spell keys with hyphens, as in ca-file and auth-url."
	}
	return problem(diag.ConfigSyntax, at, fmt.Sprintf("the cloud provider refuses %s: %s", doc.path, reason), fix)
}

// cloudSecret reads kubespray's Secret for the external provider, which mounts its ca.cert as the ca-file.
func (l *loader) cloudSecret(root node) {
	entry := root.get("data", "cloud.conf")
	if !entry.present() {
		return
	}
	raw, err := base64.StdEncoding.DecodeString(entry.text())
	var doc *document
	if err == nil {
		doc, err = newDocument(root.doc.path, raw)
	}
	if err != nil {
		l.report(problem(diag.ConfigSyntax, entry.source(), "cloud.conf in "+root.doc.path+" is not text in base64", "Encode the cloud config again."))
		return
	}
	p := l.cloud(doc)
	if p == nil {
		return
	}
	for key, s := range p.Settings {
		p.Settings[key] = Setting{Value: s.Value, Source: root.doc.source(entry.key.Line), Origin: s.Origin, Unknown: s.Unknown}
	}
	if ca, err := base64.StdEncoding.DecodeString(root.get("data", "ca.cert").text()); err == nil && len(ca) > 0 {
		l.config.Files = map[string][]byte{p.Get("ca-file").Value: ca}
	}
}

func (l *loader) noteCloudUser(name string, p *Program) {
	if s := p.Get("cloud-config"); s.Known() {
		if file, _ := p.HostPath(s.Value); file != "" {
			l.cloudUsers = append(l.cloudUsers, cloudUser{p, name, file})
		}
	}
}

// finishCloud reads the cloud configs that flags name, and checks that each pod sees its ca-file.
func (l *loader) finishCloud() {
	for _, user := range l.cloudUsers {
		var cloud *Program
		if i := slices.IndexFunc(l.config.Cloud, func(p *Program) bool { return p.Source.File == user.file }); i >= 0 {
			cloud = l.config.Cloud[i]
		} else if l.fs.Detached && len(l.config.Cloud) == 1 {
			cloud = l.config.Cloud[0]
		} else if slices.ContainsFunc(l.config.Findings, func(f diag.Finding) bool { return f.Evidence[0].File == user.file }) {
			continue
		} else if doc, err := l.read(user.file); err == nil {
			cloud = l.cloud(doc)
		} else if !l.fs.Detached && !nodefs.Absent(err) {
			l.report(unreadable(user.file, err, user.Get("cloud-config").At("")))
		}
		if cloud == nil || !cloud.Get("ca-file").Known() {
			continue
		}
		ca := cloud.Get("ca-file")
		if _, mounted := user.HostPath(ca.Value); mounted {
			cloud.Container = cmp.Or(cloud.Container, user.Container)
			continue
		}
		f := problem(diag.TLSFileUnreadable, ca.At(""), fmt.Sprintf("%s cannot reach the cloud's identity service: its ca-file %s is outside the pod's mounts", user.name, ca.Value),
			fmt.Sprintf("Mount %s into the pod in %s, or move it to a directory that is mounted.", ca.Value, user.Source.File))
		f.Evidence = append(f.Evidence, user.Get("cloud-config").At(""))
		cloud.Findings = append(cloud.Findings, f)
	}
}
