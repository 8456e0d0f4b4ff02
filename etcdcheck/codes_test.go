package etcdcheck

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
)

func TestEveryCodeIsRankedDocumentedAndTested(t *testing.T) {
	read := func(path string) string {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		return string(data)
	}
	var tests strings.Builder
	require.NoError(t, filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, "_test.go") {
			tests.WriteString(read(path))
		}
		return err
	}))
	var declared, documented []diag.Code
	for _, match := range regexp.MustCompile(`(\w+) +Code = "(.+)"`).FindAllStringSubmatch(read("diag/code.go"), -1) {
		declared = append(declared, diag.Code(match[2]))
		assert.True(t, regexp.MustCompile(`diag\.`+match[1]+`\b|"(error|warning) `+match[2]+` `).MatchString(tests.String()), "no test expects %s", match[2])
	}
	for _, match := range regexp.MustCompile("(?m)^\\| `(\\w+-[\\w-]+)` \\| .+ \\| .+ \\|\r?$").FindAllStringSubmatch(read("../docs/findings.md"), -1) {
		documented = append(documented, diag.Code(match[1]))
	}
	require.NotEmpty(t, declared)
	assert.ElementsMatch(t, declared, documented, "docs/findings.md needs a row with cause and fix for each code")
	assert.ElementsMatch(t, declared, causeOrder)
}
