package rules

import (
	"fmt"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/topology"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

var listenAddress = Rule{
	Name:     "listen-address",
	Doc:      "The host has every address that a member is to listen on.",
	Upstream: "etcd server/embed/etcd.go, StartEtcd, exits if it cannot bind a listener",
	Check:    checkListenAddress,
}

func checkListenAddress(node *model.Node, out *Output) {
	for _, m := range node.Members {
		if m.Standby {
			continue
		}
		for _, host := range m.Unbindable {
			out.Add(ofMember(m, diag.Finding{
				Code:     diag.ConfigAddressNotLocal,
				Severity: diag.Error,
				Subject:  host,
				Summary: fmt.Sprintf("etcd is to listen on %s, but this host has only %s",
					host, words.List(node.Facts.Addresses)),
				Evidence: listenersOn(m, host),
				Fix: fmt.Sprintf("Give the host that address back, or put its present one in the listen and "+
					"advertise URLs%s. A new peer URL also needs a certificate, and must be registered; "+
					"this check, run again, says how.",
					words.In(m.Get("listen-peer-urls").File)),
			}))
		}
	}
}

func listenersOn(m *model.Member, host string) []diag.Source {
	var lines []diag.Source
	for _, flag := range topology.ListenFlags {
		for _, url := range m.List(flag) {
			if address.Of(url).Host == host {
				lines = append(lines, m.Get(flag).At(url))
			}
		}
	}
	return lines
}
