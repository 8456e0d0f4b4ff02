package rules

import (
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
)

var configFiles = Rule{
	Name:     "config-files",
	Doc:      "Each file can be read, is loaded by something, and does not contradict another.",
	Upstream: "the kubelet loads every file in staticPodPath; systemd loads only what a unit names",
	Check:    checkConfigFiles,
}

// checkConfigFiles passes on what reading turned up about files that belong to no one program.
func checkConfigFiles(node *model.Node, out *Output) {
	out.addSkips(node.Facts.Config.Skipped)
	out.addSkips(node.Facts.Skipped)

	// Without a manifest, a broken file may be the one that the API server's settings should come from.
	hasNoManifest := node.APIServer != nil && node.APIServer.Generated
	for _, f := range node.Facts.Config.Findings {
		found := standalone(f)
		found.ObscuresAPIServer = f.Severity == diag.Error && (f.Code == diag.ConfigConflict || hasNoManifest)
		found.MayCause = effectsOfIgnoring(node, found.Finding)
		out.Add(found)
	}
}

// effectsOfIgnoring returns the faults that show a setting without effect to have mattered.
func effectsOfIgnoring(node *model.Node, f diag.Finding) []diag.Code {
	if f.Code != diag.ConfigIgnored {
		return nil
	}
	var mayMatter bool
	if f.Severity == diag.Info {
		// A leftover or a misspelt variable counts only if etcd is left listening where it does by default.
		mayMatter = slices.ContainsFunc(f.Flags, isListenFlag) && slices.ContainsFunc(node.Members, listensByDefault)
	} else {
		isMembers := f.Cluster != ""
		mayMatter = isMembers && slices.ContainsFunc(f.Flags, shapesConnections)
	}
	if !mayMatter {
		return nil
	}
	return []diag.Code{diag.ConfigInvalid, diag.EndpointNotServed, diag.EndpointSchemeMismatch, diag.EndpointRefused}
}

func isListenFlag(flag string) bool { return strings.HasPrefix(flag, "listen") }

// shapesConnections reports whether one of etcd's flags names addresses, certificates or allowed clients.
func shapesConnections(flag string) bool {
	return strings.HasSuffix(flag, "urls") || strings.HasSuffix(flag, "file") || strings.Contains(flag, "allowed")
}

func listensByDefault(m *model.Member) bool {
	return m.Get("listen-client-urls").Origin == configparse.OriginDefault
}
