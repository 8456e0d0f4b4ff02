package rules

import (
	"slices"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
)

var apiServerSettings = Rule{
	Name:     "api-server-settings",
	Doc:      "The API server accepts its etcd flags, and kubeadm the config that they come from.",
	Upstream: "k8s.io/apiserver pkg/server/options/etcd.go, Validate; kubeadm's ValidateEtcd",
	Check:    checkAPIServerSettings,
}

func checkAPIServerSettings(node *model.Node, out *Output) {
	api := node.APIServer
	if api == nil {
		out.Skip("API server", "no settings of one were found")
		return
	}
	// Validate starts with what reading turned up, which for generated settings is kubeadm's own verdict.
	for i, f := range api.Validate() {
		kubeadmRefuses := api.Generated && i < len(api.Findings) && f.Code == diag.ConfigInvalid
		switch {
		case f.Severity != diag.Error:
			out.Add(standalone(f))
		case kubeadmRefuses:
			out.Add(refusedByKubeadm(node, f))
		case leavesFlagsInDoubt(node, f):
			out.Add(rank.Finding{Finding: f, ObscuresAPIServer: true})
		default:
			out.Add(rank.Finding{Finding: f, Stops: []rank.Topic{rank.APIServer()}})
		}
	}
	if api.Get("egress-selector-config-file").Value != "" {
		out.Skip("egress selector", "its configuration is not read, and etcd is dialled directly")
	}
	if api.Pending {
		out.Skip("local etcd", "kubeadm has yet to make it and its certificates")
	}
}

// refusedByKubeadm gives way to a finding that says what is really wrong with the endpoint on the same line.
func refusedByKubeadm(node *model.Node, f diag.Finding) rank.Finding {
	found := rank.Finding{Finding: f, Order: rank.AfterOtherFaults}
	for _, e := range node.Main().Endpoints {
		if slices.Contains(f.Evidence, e.Source()) {
			found.SymptomOf = append(found.SymptomOf, rank.Address(e.URL))
		}
	}
	// kubeadm is stricter than the API server. Live, the probes tell how that would fare.
	if node.Offline {
		found.Stops = []rank.Topic{rank.APIServer()}
	}
	return found
}

// leavesFlagsInDoubt reports whether the API server may start in spite of a fault, with flags that were not seen.
func leavesFlagsInDoubt(node *model.Node, f diag.Finding) bool {
	partlyDropped := f.Code == diag.ConfigIgnored || f.Code == diag.ConfigSyntax
	return f.Code == diag.ConfigUnreadable || partlyDropped && len(node.Main().Endpoints) > 0
}
