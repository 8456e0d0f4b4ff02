package redact_test

import (
	"fmt"

	"github.com/etcdpreflight/etcdpreflight/internal/redact"
)

func Example() {
	fmt.Println(redact.Line("https://root:hunter2@192.0.2.1:2379\x1b"))
	fmt.Println(redact.Command("etcdctl", "user", "add", "a b"))
	// Output:
	// https://REDACTED@192.0.2.1:2379\x1b
	// etcdctl user add 'a b'
}
