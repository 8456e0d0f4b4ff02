package transcript_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/transcript"
)

func Example() {
	t, err := transcript.Read("etcd.log", strings.NewReader(`etcdmain: etcd Version: 3.3.27
etcdmain: member 8e9e05c52164694d has already been bootstrapped
`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(t.Etcd.Version)
	fmt.Println(t.Findings[0], "at", t.Findings[0].Evidence[0])
	// Output:
	// 3.3.27
	// error member-data-lost: the cluster knows this member, but its data dir is empty at etcd.log:2
}
