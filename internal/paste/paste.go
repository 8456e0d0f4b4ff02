// Package paste undoes what editors and terminals add to text.
package paste

import (
	"io"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var prompt = regexp.MustCompile(`^\s*(?:\([^()]*\) ?)?(?:\[[^\]]*@[^\]]*\] ?[$#]|[\w.-]+@[\w.-]+[: ][^$#%]*[$#%]|[\w.-]+:[~/]\S* ?[$#]|(?:ba)?sh-[\d.]+[$#]|[/~] [$#]|PS [^>]*>|[$%❯])(?: +|$)`)

// Decode returns r's text as UTF-8, going by its byte order mark.
func Decode(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// CutPrompt returns what was typed after a shell prompt.
func CutPrompt(line string) (typed string, found bool) {
	if match := prompt.FindStringIndex(line); match != nil {
		return line[match[1]:], true
	}
	return line, false
}
