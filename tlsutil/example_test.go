package tlsutil_test

import (
	"fmt"

	"github.com/etcdpreflight/etcdpreflight/tlsutil"
)

func Example() {
	files := tlsutil.Files{
		CA:       "/etc/etcd/ca.crt",
		ReadFile: func(string) ([]byte, error) { return []byte{}, nil },
	}

	// The API server accepts an empty CA file, and then trusts nobody.
	_, err := tlsutil.ClientConfig(files)
	fmt.Println(err)
	for _, finding := range tlsutil.Inspect("the API server", files).Check() {
		fmt.Println(finding)
	}
	// Output:
	// <nil>
	// error tls-file-invalid: the API server cannot use /etc/etcd/ca.crt (the CA file): it is empty
}
