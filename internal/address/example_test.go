package address_test

import (
	"fmt"

	"github.com/etcdpreflight/etcdpreflight/internal/address"
)

func Example() {
	a, _ := address.Parse("HTTPS://[2001:DB8:0::1]:2379/")
	fmt.Println(a)
	_, err := address.Parse("https://etcd.test")
	fmt.Println(err)
	// Output:
	// https://[2001:db8::1]:2379
	// it has no port, and none is assumed
}
