package words_test

import (
	"fmt"

	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

func Example() {
	fmt.Println(words.Count(3, "voter") + ": " + words.List([]string{"a", "b", "c"}))
	// Output:
	// 3 voters: a, b, c
}
