package rules

import (
	"slices"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
)

var memberCertificateFiles = Rule{
	Name:     "member-certificate-files",
	Doc:      "Each local member can load the CAs, certificates and keys of its client and peer ports.",
	Upstream: "etcd client/pkg/transport/listener.go, TLSInfo.ServerConfig",
	Check:    checkMemberCertificateFiles,
}

func checkMemberCertificateFiles(node *model.Node, out *Output) {
	for _, m := range node.Members {
		for _, f := range slices.Concat(m.Server.Check(), m.Peer.Check(), m.PeerClient.Check()) {
			out.Add(ofMember(m, f))
		}
	}
}
