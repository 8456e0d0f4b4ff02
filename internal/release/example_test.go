package release_test

import (
	"fmt"

	"github.com/etcdpreflight/etcdpreflight/internal/release"
)

func Example() {
	version := release.Parse("v3.5.21-0")
	fmt.Println(version, version.Line(), version.Before(3, 6, 0))
	// Output:
	// 3.5.21 3.5 true
}
