// Package paste undoes what editors and terminals add to text.
package paste

import (
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var promptStyles = []string{
	`\[[^\]]*@[^\]]*\] ?[$#]`,         // [root@host dir]#
	`[\w.-]+@[\w.-]+[: ][^$#%]*[$#%]`, // user@host:dir$
	`[\w.-]+:[~/]\S* ?[$#]`,           // host:~ #
	`(?:ba)?sh-[\d.]+[$#]`,            // bash-5.2$
	`[/~] [$#]`,                       // BusyBox
	`PS [^>]*>`,                       // PowerShell
	`[$%❯]`,
}

// A prompt may follow the name of a virtual environment, in brackets.
var prompt = regexp.MustCompile(`^\s*(?:\([^()]*\) ?)?(?:` + strings.Join(promptStyles, "|") + `)(?: +|$)`)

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
