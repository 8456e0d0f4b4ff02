package task_test

import (
	"fmt"
	"strconv"

	"github.com/etcdpreflight/etcdpreflight/internal/task"
)

func Example() {
	pending := task.Start(func() (int, error) { return strconv.Atoi("7") })
	fmt.Println(task.Map([]int{1, 2}, strconv.Itoa))
	fmt.Println(pending.Wait())
	// Output:
	// [1 2]
	// 7 <nil>
}
