// Package lazy keeps patterns from being compiled when a program starts. Most
// runs use few of them, and compiling all takes longer than a TLS handshake.
package lazy

import (
	"regexp"
	"sync"
)

// Pattern returns its regular expression, compiled at the first call.
type Pattern func() *regexp.Regexp

// Regexp is regexp.MustCompile, put off until it is needed.
func Regexp(expr string) Pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
