package sitetest_test

import (
	"fmt"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
)

func Example() {
	site := sitetest.New(1)
	site.Stop(3)
	for _, p := range site.Gather().Probes {
		fmt.Println(p.Role, p.URL, p.View.Health)
	}
	// Output:
	// endpoint https://192.0.2.1:2379 healthy
	// member https://192.0.2.2:2379 healthy
	// member https://192.0.2.3:2379 down
	// peer https://192.0.2.3:2380 down
}
