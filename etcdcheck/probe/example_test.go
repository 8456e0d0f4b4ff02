package probe_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/etcdtest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
	"github.com/etcdpreflight/etcdpreflight/membership"
	"github.com/etcdpreflight/etcdpreflight/tlsutil"
)

func ExampleEndpoint() {
	etcd, err := etcdtest.Start(etcdtest.Options{TLS: true})
	if err != nil {
		panic(err)
	}
	defer etcd.Close()

	config, err := tlsutil.ClientConfig(tlsutil.Files{CA: etcd.CAFile, Cert: etcd.CertFile, Key: etcd.KeyFile})
	if err != nil {
		panic(err)
	}
	target := probe.Target{URL: etcd.Members[0].ClientURL, TLS: config}
	result := probe.Endpoint(context.Background(), target)
	fmt.Println(result.Err(), result.View.Members[0].Name)

	etcd.Members[0].Stop()
	result = probe.Endpoint(context.Background(), target)
	fmt.Println(result.Failure, errors.Is(result.Err(), probe.Refused))
	// Output:
	// <nil> etcd1
	// refused true
}

func ExampleCluster() {
	etcd, err := etcdtest.Start(etcdtest.Options{Members: 3})
	if err != nil {
		panic(err)
	}
	defer etcd.Close()
	etcd.Members[2].Stop()

	cluster, err := probe.Cluster(context.Background(), probe.Target{URL: etcd.Members[0].ClientURL})
	if err != nil {
		panic(err)
	}
	findings, _ := membership.Validate(cluster)
	fmt.Println(len(cluster.Members()), "members:", findings[0].Code)
	// Output: 3 members: member-unreachable
}
