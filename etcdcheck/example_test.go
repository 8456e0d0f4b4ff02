package etcdcheck_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
)

func Example() {
	// On a node, use configparse.Discover("/") and leave out Offline.
	cfg := &configparse.Config{
		APIServer: configparse.NewAPIServer("--etcd-servers=http://192.0.2.2:2379"),
		Etcd:      []*configparse.Program{configparse.NewEtcd("--listen-client-urls=http://192.0.2.1:2379", "--advertise-client-urls=http://192.0.2.1:2379")},
		Detached:  true,
	}
	report, err := etcdcheck.Run(context.Background(), cfg, etcdcheck.Options{Offline: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Verdict)
	var failure *etcdcheck.Error
	if errors.As(report.Err(), &failure) {
		fmt.Println(failure.Findings[0])
	}
	// Output:
	// unusable
	// error endpoint-not-served: the API server dials 192.0.2.2:2379, but etcd listens on 192.0.2.1:2379
}

func ExampleRule() {
	ownPrefix := func(o *etcdcheck.Observation) []diag.Finding {
		prefix := o.Config.APIServer.Get("etcd-prefix")
		if prefix.Value != "/registry" {
			return nil
		}
		return []diag.Finding{{Code: "site-shared-prefix", Severity: diag.Error, Summary: "clusters share this etcd", Evidence: []diag.Source{prefix.At("")}, Fix: "Set --etcd-prefix."}}
	}
	cfg := &configparse.Config{APIServer: configparse.NewAPIServer("--etcd-servers=https://etcd.example:2379")}
	report, err := etcdcheck.Run(context.Background(), cfg, etcdcheck.Options{Offline: true, Rules: []etcdcheck.Rule{ownPrefix}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Err())
	// Output: site-shared-prefix: clusters share this etcd. Fix: Set --etcd-prefix.
}
