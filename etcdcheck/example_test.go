package etcdcheck_test

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"log"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/etcdtest"
)

func Example() {
	// On a node, use configparse.Discover("/") and leave out Offline.
	cfg := &configparse.Config{
		APIServer: configparse.NewAPIServer("--etcd-servers=http://192.0.2.2:2379"),
		Etcd: []*configparse.Program{configparse.NewEtcd(
			"--listen-client-urls=http://192.0.2.1:2379",
			"--advertise-client-urls=http://192.0.2.1:2379",
		)},
		Detached: true,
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

func ExampleCheck() {
	ecdsaFor90Days := func(o *etcdcheck.Observation) (findings []diag.Finding, skips []diag.Skip) {
		certificates, skips := o.Certificates()
		for _, cert := range certificates {
			if cert.PublicKeyAlgorithm != x509.ECDSA || cert.NotAfter.Before(o.Time.AddDate(0, 0, 90)) {
				findings = append(findings, diag.Finding{
					Code:     "site-certificate-policy",
					Severity: diag.Error,
					Summary:  cert.Location + " is not ECDSA, or has less than 90 days left",
					Evidence: []diag.Source{cert.Source},
					Fix:      "Issue it again.",
				})
			}
		}
		return findings, skips
	}

	cfg := &configparse.Config{
		APIServer: configparse.NewAPIServer("--etcd-servers=https://192.0.2.1:2379", "--etcd-cafile=/pki/ca.pem"),
		Files:     map[string][]byte{"/pki/ca.pem": caWith60DaysLeft()},
	}
	opts := etcdcheck.Options{Offline: true, Checks: []etcdcheck.Check{ecdsaFor90Days}}
	report, err := etcdcheck.Run(context.Background(), cfg, opts)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Err())
	// Output: site-certificate-policy: /pki/ca.pem is not ECDSA, or has less than 90 days left. Fix: Issue it again.
}

func ExampleRule() {
	ownPrefix := func(o *etcdcheck.Observation) []diag.Finding {
		api := o.Config.APIServer
		if api == nil || api.Get("etcd-prefix").Value != "/registry" {
			return nil
		}
		return []diag.Finding{{
			Code:     "site-shared-prefix",
			Severity: diag.Error,
			Summary:  "clusters share this etcd",
			Evidence: []diag.Source{api.Get("etcd-prefix").At("")},
			Fix:      "Set --etcd-prefix.",
		}}
	}
	cfg := &configparse.Config{APIServer: configparse.NewAPIServer("--etcd-servers=https://etcd.example:2379")}
	opts := etcdcheck.Options{Offline: true, Rules: []etcdcheck.Rule{ownPrefix}}
	report, err := etcdcheck.Run(context.Background(), cfg, opts)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Err())
	// Output: site-shared-prefix: clusters share this etcd. Fix: Set --etcd-prefix.
}

func ExampleClientConfig() {
	cluster, err := etcdtest.Start(etcdtest.Options{TLS: true})
	if err != nil {
		panic(err)
	}
	defer cluster.Close()
	cfg := cluster.Config() // on a node: configparse.Discover("/")

	clientConfig, err := etcdcheck.ClientConfig(cfg)
	if err != nil {
		panic(err)
	}
	client, err := clientv3.New(clientConfig)
	if err != nil {
		panic(err)
	}
	defer client.Close()

	list, err := client.MemberList(context.Background())
	if err != nil {
		panic(err)
	}
	fmt.Println(list.Members[0].Name)
	// Output: etcd1
}

func ExampleClientConfigFor() {
	cfg := &configparse.Config{APIServer: configparse.NewAPIServer(
		"--etcd-servers=http://192.0.2.1:2379",
		"--etcd-servers-overrides=/events#http://192.0.2.1:2383",
	)}
	for _, resource := range []string{"/events", "/pods"} {
		clientConfig, err := etcdcheck.ClientConfigFor(cfg, resource)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(resource, clientConfig.Endpoints)
	}
	// Output:
	// /events [http://192.0.2.1:2383]
	// /pods [http://192.0.2.1:2379]
}
