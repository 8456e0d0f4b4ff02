package paste_test

import (
	"fmt"

	"github.com/etcdpreflight/etcdpreflight/internal/paste"
)

func Example() {
	fmt.Println(paste.CutPrompt("[root@node1 ~]# etcdctl member list"))
	// Output:
	// etcdctl member list true
}
