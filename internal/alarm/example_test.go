package alarm_test

import (
	"fmt"

	"github.com/etcdpreflight/etcdpreflight/internal/alarm"
)

func Example() {
	fmt.Println(alarm.Named("memberID:1 alarm:NOSPACE"))
	// Output:
	// [NOSPACE]
}
