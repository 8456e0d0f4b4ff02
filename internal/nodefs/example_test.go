package nodefs_test

import (
	"fmt"

	"github.com/etcdpreflight/etcdpreflight/internal/nodefs"
)

func Example() {
	tree := nodefs.FS{Detached: true, Memory: map[string][]byte{"/etc/hostname": []byte("node1")}}
	name, _ := tree.ReadFile("/etc/hostname")
	_, err := tree.ReadFile("/etc/passwd")
	fmt.Println(string(name))
	fmt.Println(err)
	// Output:
	// node1
	// the node's files are not at hand
}
