package gather

import (
	"path"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/facts"
	"github.com/etcdpreflight/etcdpreflight/internal/redact"
	"github.com/etcdpreflight/etcdpreflight/tlsutil"
)

const (
	maxNearbyFiles = 64
	// A file with more certificates is a bundle of public roots, and no installer's CA.
	maxNearbyCertificates = 8
	publicRootsDir        = "/etc/ssl/certs"
)

// usualCADirs are where installers and people leave CA files.
var usualCADirs = []string{
	"/etc/kubernetes",
	"/etc/kubernetes/pki",
	"/etc/kubernetes/pki/etcd",
	"/etc/kubernetes/ssl",
	"/usr/local/share/ca-certificates",
	"/etc/pki/ca-trust/source/anchors",
}

// readNearby collects the node's other certificate files, so that a fix can name the right CA.
func (g *gatherer) readNearby() {
	if g.tree.Detached || !g.mayHaveWrongCA() {
		return
	}
	for _, dir := range g.certificateDirs() {
		names, _ := g.tree.List(dir) // a hint is all that is lost
		for _, name := range names {
			if len(g.node.Nearby) == maxNearbyFiles {
				return
			}
			if !isCertificateName(name) {
				continue
			}
			found := tlsutil.Inspect("", tlsutil.Files{CA: name, ReadFile: g.tree.ReadFile}).CA.Certificates
			if len(found) > 0 && len(found) <= maxNearbyCertificates {
				g.node.Nearby = append(g.node.Nearby, tlsutil.File{Path: redact.Line(name), Certificates: found})
			}
		}
	}
}

// mayHaveWrongCA keeps the node's unrelated certificates out of a healthy observation.
func (g *gatherer) mayHaveWrongCA() bool {
	if g.node.Offline {
		return len(g.node.Members) > 0 && g.node.API.CA.Path != ""
	}
	return slices.ContainsFunc(g.node.Probes, func(p facts.Probe) bool {
		return p.Handshake != nil && p.Handshake.Error != "" && len(p.Handshake.Chain) > 0
	})
}

// certificateDirs returns the usual directories, and those of the certificates in use.
func (g *gatherer) certificateDirs() []string {
	parties := []tlsutil.Party{g.node.API}
	for _, m := range g.node.Members {
		parties = append(parties, m.Server, m.Peer)
	}
	parties = append(parties, g.node.Cloud...)

	dirs := slices.Clone(usualCADirs)
	for _, party := range parties {
		for _, file := range []string{party.CA.Path, party.Cert.Path} {
			dir := path.Dir(file)
			if path.IsAbs(dir) && dir != publicRootsDir && !slices.Contains(dirs, dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

func isCertificateName(name string) bool {
	return slices.Contains([]string{".pem", ".crt", ".cer"}, path.Ext(name)) && !strings.HasSuffix(name, "key.pem")
}
