package configparse_test

import (
	"fmt"

	"github.com/etcdpreflight/etcdpreflight/configparse"
)

func Example() {
	cfg := configparse.Parse("", configparse.File{Path: "etcd.service", Data: []byte(`[Service]
Environment=IP=192.0.2.1
ExecStart=/usr/bin/etcd --name a \
  --listen-client-urls=http://${IP}:2379
`)})
	etcd := cfg.Etcd[0]
	listen := etcd.Get("listen-client-urls")
	fmt.Println(listen.Value, "at", listen.Source)
	for _, finding := range etcd.Validate() {
		fmt.Println(finding)
	}
	// Output:
	// http://192.0.2.1:2379 at etcd.service:4
	// error config-invalid: etcd exits because --listen-client-urls is set and --advertise-client-urls is not
}

func ExampleProgram_Clusters() {
	api := configparse.NewAPIServer(
		"--etcd-servers=https://a:2379,https://b:2379",
		"--etcd-servers-overrides=/events#https://a:2383",
	)
	for _, cluster := range api.Clusters() {
		fmt.Println(cluster.Name, cluster.Endpoints)
	}
	// Output:
	// main [https://a:2379 https://b:2379]
	// /events [https://a:2383]
}
