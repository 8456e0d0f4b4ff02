package datadir_test

import (
	"fmt"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/datadir"
	"github.com/etcdpreflight/etcdpreflight/internal/nodefs"
)

func Example() {
	data, err := datadir.Read(nodefs.FS{}, "/no/such/dir", "")
	fmt.Printf("%q %v\n", data.ID, err)
	// Output:
	// "" <nil>
}
