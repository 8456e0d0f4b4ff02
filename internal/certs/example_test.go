package certs_test

import (
	"crypto/tls"
	"fmt"

	"github.com/etcdpreflight/etcdpreflight/internal/certs"
)

func Example() {
	ca, _ := certs.Issue(certs.Pair{}, certs.Spec{Name: "ca", CA: true})
	issued, _ := certs.Issue(ca, certs.Spec{Name: "member"})
	pair, _ := tls.X509KeyPair(issued.Cert, issued.Key)
	fmt.Println(pair.Leaf.Subject, "from", pair.Leaf.Issuer)
	// Output:
	// CN=member from CN=ca
}
