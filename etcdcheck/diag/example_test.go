package diag_test

import (
	"fmt"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
)

func Example() {
	finding := diag.Finding{
		Code: diag.EndpointNotServed, Severity: diag.Error,
		Summary:  "the API server dials 192.0.2.2:2379, but etcd listens on 192.0.2.1:2379",
		Evidence: []diag.Source{{File: "/etc/kubernetes/kubeadm.yaml", Line: 14}},
	}
	fmt.Println(finding)
	fmt.Println(finding.Evidence[0])
	// Output:
	// error endpoint-not-served: the API server dials 192.0.2.2:2379, but etcd listens on 192.0.2.1:2379
	// /etc/kubernetes/kubeadm.yaml:14
}
