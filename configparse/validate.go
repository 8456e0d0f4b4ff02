package configparse

import (
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/flags"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/text"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/release"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

// newestKubernetes is later than any release that adds or removes a known flag.
var newestKubernetes = release.New(999, 0, 0)

// Validate returns what the program would refuse or ignore, going by
// p.Version, or by the newest release when that is empty. The settings that
// etcd reads only on an empty data dir are judged by package membership.
func (p *Program) Validate() []diag.Finding {
	v := &validation{Program: p}
	v.add(p.Findings...)
	switch p.Name {
	case nameEtcd:
		v.useRelease(flags.Etcd, release.NewestEtcd)
		v.checkEtcd()
	case nameAPIServer:
		v.useRelease(flags.APIServer, newestKubernetes)
		v.checkAPIServer()
	}
	v.checkRelativePaths()
	return v.found
}

// validation predicts what a program does with its settings.
type validation struct {
	*Program
	table   flags.Table
	version release.Version // the version to judge by
	label   string          // the program and that version, for a summary
	found   []diag.Finding
}

func (v *validation) useRelease(table flags.Table, newest release.Version) {
	v.table = table
	v.version = release.Parse(v.Version)
	if v.version == 0 {
		v.version = newest
		v.label = v.Name + " (version unknown, so the newest is assumed)"
		return
	}
	v.label = v.Name + " " + v.version.String()
}

func (v *validation) add(findings ...diag.Finding) {
	v.found = append(v.found, findings...)
}

// flagError returns an error about the first of the named flags, with the place of each.
func (v *validation) flagError(code diag.Code, summary, fix string, names ...string) diag.Finding {
	f := diag.Finding{
		Code:     code,
		Severity: diag.Error,
		Subject:  "--" + names[0],
		Summary:  summary,
		Fix:      fix,
	}
	for _, flag := range names {
		s := v.Get(flag)
		at := s.At("")
		if !v.has(flag) && s.Value == "" {
			at.Text = "--" + flag + " is not set"
		}
		f.Evidence = append(f.Evidence, at)
	}
	return f
}

// refuse records that the program exits because of the values of the named flags.
func (v *validation) refuse(summary, fix string, names ...string) {
	v.add(v.flagError(diag.ConfigInvalid, summary, fix, names...))
}

// lacks reports whether a flag is known to be unset.
func (v *validation) lacks(flag string) bool {
	return !v.hasValue(flag) && !v.Settings[flag].Unknown && !v.Partial
}

func (v *validation) flagNames() []string {
	return slices.Sorted(maps.Keys(v.Settings))
}

func (v *validation) checkAPIServer() {
	for _, flag := range v.flagNames() {
		v.checkFlag(flag)
	}
	// An earlier error, such as a misspelt flag, is the likelier cause of missing endpoints.
	hasError := slices.ContainsFunc(v.found, func(f diag.Finding) bool { return f.Severity == diag.Error })
	if v.lacks(serversFlag) && !hasError {
		v.refuse(
			"kube-apiserver exits because --etcd-servers is not set",
			"Add --etcd-servers with etcd's client URLs.",
			serversFlag)
	}
	backend := v.Get("storage-backend")
	hasOnlyEtcd3 := !v.version.Before(1, 13, 0)
	if backend.Known() && backend.Value != "etcd3" && hasOnlyEtcd3 {
		v.refuse(
			fmt.Sprintf("%s has no storage backend %q", v.label, backend.Value),
			"Set --storage-backend to etcd3, after migrating any v2 data.",
			"storage-backend")
	}
	v.readClusters()
	v.checkKeyPair("etcd-certfile", "etcd-keyfile")
}

// checkKeyPair checks that a certificate and its key come together.
func (v *validation) checkKeyPair(cert, key string) {
	requires := func(flag, other string) {
		if v.hasValue(flag) && v.lacks(other) {
			v.refuse(
				fmt.Sprintf("%s exits because --%s is set and --%s is not", v.Name, flag, other),
				fmt.Sprintf("Set --%s as well%s.", other, words.In(v.Settings[flag].File)),
				flag, other)
		}
	}
	requires(cert, key)
	requires(key, cert)
}

func (v *validation) checkRelativePaths() {
	choosesDir := v.Dir != "" && v.Dir != "/"
	if choosesDir {
		return
	}
	for _, flag := range v.flagNames() {
		s := v.Settings[flag]
		isPathInFile := flags.TakesPath(flag) && s.Known() && s.File != ""
		if !isPathInFile || text.IsAbsolute(s.Value) {
			continue
		}
		f := v.flagError(diag.ConfigRelativePath,
			fmt.Sprintf("--%s is %s, which depends on the directory that %s is started in",
				flag, s.Value, v.Name),
			fmt.Sprintf("Write the absolute path%s; under systemd or in a pod it now means %s.",
				words.In(s.File), path.Join("/", s.Value)),
			flag)
		f.Severity = diag.Warning
		v.add(f)
	}
}
