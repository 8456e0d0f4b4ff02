package configparse

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/release"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

// validation predicts what a program does with its settings.
type validation struct {
	*Program
	found []diag.Finding
}

// refuse records that the program exits because of these flags.
func (v *validation) refuse(code diag.Code, summary, fix string, flags ...string) *diag.Finding {
	f := diag.Finding{Code: code, Severity: diag.Error, Subject: "--" + flags[0], Summary: summary, Fix: fix}
	for _, flag := range flags {
		at := v.Get(flag).At("")
		if _, set := v.Settings[flag]; !set && v.Get(flag).Value == "" {
			at.Text = "--" + flag + " is not set"
		}
		f.Evidence = append(f.Evidence, at)
	}
	v.found = append(v.found, f)
	return &v.found[len(v.found)-1]
}

// lacks reports whether a flag is known to be unset.
func (v *validation) lacks(flag string) bool {
	s := v.Settings[flag]
	return s.Value == "" && !s.Unknown && !v.Partial
}

func (v *validation) flags() []string { return slices.Sorted(maps.Keys(v.Settings)) }

// known checks a flag's name and the type of its value, and reports whether the program reads it.
func (v *validation) known(flag string, table map[string]flagInfo, version release.Version, label string) bool {
	s := v.Settings[flag]
	info, exists := table[flag]
	if exists && info.in(version) {
		v.typed(flag, info.kind)
		return true
	}
	if s.Origin != OriginFlag {
		return false // etcd only warns about variables and keys that it does not know
	}
	summary, fix := fmt.Sprintf("%s has no flag --%s, and exits", v.Name, words.Clip(flag, 80)), "Delete the flag."
	var edits []diag.Edit
	rename := func(to string) {
		fix = fmt.Sprintf("Rename it to --%s.", to)
		if _, taken := v.Settings[to]; !taken && strings.Contains(s.Text, flag) {
			edits = []diag.Edit{{File: s.File, Line: s.Line, Old: s.Text, New: strings.Replace(s.Text, flag, to, 1)}}
		}
	}
	successor := cmp.Or(renamedFlags[flag], strings.TrimPrefix(flag, "experimental-"))
	switch near := nearest(flag, maps.Keys(table)); {
	case !exists && strings.ContainsAny(flag, " \t"):
		fix = "Join the flag and its value with an equals sign: here they are one argument."
	case !exists && near != "":
		rename(near)
	case !exists:
	case version.Line() < info.since:
		summary = fmt.Sprintf("--%s needs %s %s, so %s exits", flag, v.Name, info.since, label)
		if older, ok := table["experimental-"+flag]; ok && older.in(version) {
			rename("experimental-" + flag)
		}
	default:
		summary = fmt.Sprintf("--%s was removed in %s, so %s exits", flag, info.gone, label)
		if gate := featureGates[flag]; gate != "" {
			fix = fmt.Sprintf("Replace it with --feature-gates=%s=%s.", gate, s.Value)
		} else if next, ok := table[successor]; ok && successor != flag && next.in(version) {
			rename(successor)
		} else {
			edits = s.Replace(s.Value, "")
		}
	}
	if exists && v.Version == "" {
		fix, edits = fix+" If the version in use is another, state it in the options.", nil
	}
	v.refuse(diag.ConfigFlagUnsupported, summary, fix, flag).Edits = edits
	return false
}

func (v *validation) typed(flag string, k kind) {
	s := v.Settings[flag]
	if s.Unknown || s.Origin == OriginFile {
		return
	}
	var err error
	var want string
	switch k {
	case kindBool:
		_, err = strconv.ParseBool(s.Value)
		want = "true or false"
	case kindInt:
		_, err = strconv.ParseInt(s.Value, 0, 64)
		want = "a whole number"
	case kindUint:
		_, err = strconv.ParseUint(s.Value, 0, 64)
		want = "a whole number without a unit"
	case kindDuration:
		_, err = time.ParseDuration(s.Value)
		want = "a duration such as 5s"
	case kindString:
	}
	if err != nil {
		v.refuse(diag.ConfigInvalid, fmt.Sprintf("%s exits because --%s is %q, not %s", v.Name, flag, s.Value, want), fmt.Sprintf("Set --%s to %s.", flag, want), flag)
	}
}

// version returns the version to judge by, and how to speak of it.
func (v *validation) version(newest release.Version) (release.Version, string) {
	if version := release.Parse(v.Version); version != 0 {
		return version, v.Name + " " + version.String()
	}
	return newest, v.Name + " (version unknown, so the newest is assumed)"
}

func (v *validation) paths() {
	for _, flag := range v.flags() {
		s := v.Settings[flag]
		isPath := strings.HasSuffix(flag, "file") || strings.HasSuffix(flag, "-dir")
		if !isPath || !s.Known() || s.File == "" || path.IsAbs(s.Value) || isWindowsPath(s.Value) || v.Dir != "" && v.Dir != "/" {
			continue
		}
		v.refuse(diag.ConfigRelativePath, fmt.Sprintf("--%s is %s, which depends on the directory that %s is started in", flag, s.Value, v.Name),
			fmt.Sprintf("Write the absolute path%s; under systemd or in a pod it now means %s.", words.In(s.File), path.Join("/", s.Value)), flag).Severity = diag.Warning
	}
}

func (v *validation) apiServer() {
	version, label := v.version(release.New(999, 0, 0))
	for _, flag := range v.flags() {
		v.known(flag, apiServerFlags, version, label)
	}
	if v.lacks("etcd-servers") && !slices.ContainsFunc(v.found, func(f diag.Finding) bool { return f.Severity == diag.Error }) {
		v.refuse(diag.ConfigInvalid, "kube-apiserver exits because --etcd-servers is not set", "Add --etcd-servers with etcd's client URLs.", "etcd-servers")
	}
	if backend := v.Get("storage-backend"); backend.Known() && backend.Value != "etcd3" && !version.Before(1, 13, 0) {
		v.refuse(diag.ConfigInvalid, fmt.Sprintf("%s has no storage backend %q", label, backend.Value), "Set --storage-backend to etcd3, after migrating any v2 data.", "storage-backend")
	}
	_, problems := v.clusters()
	v.found = append(v.found, problems...)
	v.pair("etcd-certfile", "etcd-keyfile")
}

// pair checks that a certificate and its key come together.
func (v *validation) pair(cert, key string) {
	for _, flags := range [][]string{{cert, key}, {key, cert}} {
		if v.Settings[flags[0]].Value != "" && v.lacks(flags[1]) {
			v.refuse(diag.ConfigInvalid, fmt.Sprintf("%s exits because --%s is set and --%s is not", v.Name, flags[0], flags[1]),
				fmt.Sprintf("Set --%s as well%s.", flags[1], words.In(v.Settings[flags[0]].File)), flags...)
		}
	}
}
