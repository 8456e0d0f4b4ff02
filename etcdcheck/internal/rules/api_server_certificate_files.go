package rules

import (
	"slices"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/topology"
)

var apiServerCertificateFiles = Rule{
	Name:     "api-server-certificate-files",
	Doc:      "The API server can load its CA, certificate and key, which it does even for plaintext endpoints.",
	Upstream: "k8s.io/apiserver pkg/storage/storagebackend/factory/etcd3.go, newETCD3Client",
	Check:    checkAPIServerCertificateFiles,
}

func checkAPIServerCertificateFiles(node *model.Node, out *Output) {
	api := node.APIServer
	if api == nil {
		return
	}
	usesTLS := slices.ContainsFunc(node.Clusters, func(c *model.Cluster) bool {
		return topology.UsesTLS(&api.Program, c.URLs)
	})
	for _, f := range api.TLS.Check() {
		found := standalone(f)
		switch {
		case f.Code == diag.ConfigUnreadable:
			found.ObscuresAPIServer = true
		case node.Facts.APIRefuses, usesTLS:
			found.Stops = []rank.Topic{rank.APIServer()}
		default:
			// A CA file without PEM loads, and plaintext never uses it.
			found.Severity = diag.Warning
		}
		out.Add(found)
	}
}
