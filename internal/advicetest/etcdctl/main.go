// Etcdctl is upstream's etcdctl, for the tests to run.
package main

import "go.etcd.io/etcd/etcdctl/v3/ctlv3"

func main() { ctlv3.MustStart() }
