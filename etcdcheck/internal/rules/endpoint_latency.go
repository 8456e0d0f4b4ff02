package rules

import (
	"fmt"
	"time"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
)

var endpointLatency = Rule{
	Name:     "endpoint-latency",
	Doc:      "Each endpoint connects and serves a read well within the API server's readiness timeout.",
	Upstream: "k8s.io/apiserver pkg/storage/storagebackend/config.go, DefaultReadinessTimeout",
	Check:    checkEndpointLatency,
}

func checkEndpointLatency(node *model.Node, out *Output) {
	for _, e := range node.Endpoints {
		if !e.IsSlow() {
			continue
		}
		severity := diag.Warning
		if e.MissesReadyCheck() {
			severity = diag.Error
		}
		read := e.Probe.Read.Round(time.Millisecond)
		connect := e.Probe.Connect.Round(time.Millisecond)
		out.Add(ofEndpoint(e, diag.Finding{
			Code:     diag.EndpointSlow,
			Severity: severity,
			Summary: fmt.Sprintf("at %s a read takes %s and connecting %s; the API server's health check allows %s",
				e.Address.HostPort(), read, connect, node.APIServer.ReadyCheckTimeout()),
			Fix: "Give etcd's host CPU time and a fast disk, and check the network path to it.",
		}))
	}
}
