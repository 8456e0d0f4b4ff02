package diag_test

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
)

var update = flag.Bool("update", false, "write the tables in docs/findings.md")

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func ExampleCode_Entry() {
	entry, _ := diag.TLSExpired.Entry()
	fmt.Println(entry.Area, entry.Waiting == diag.Incurable, entry.Fix)
	// Output: certificates true Renew it.
}

func TestEveryCodeIsInTheCatalogueAndInSomeTest(t *testing.T) {
	var tests strings.Builder
	require.NoError(t, filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, "_test.go") {
			tests.WriteString(read(t, path))
		}
		return err
	}))

	var declared, listed []diag.Code
	declaration := regexp.MustCompile(`(\w+) +Code = "(.+)"`)
	for _, match := range declaration.FindAllStringSubmatch(read(t, "catalogue.go"), -1) {
		constant, code := match[1], match[2]
		declared = append(declared, diag.Code(code))
		expectation := regexp.MustCompile(`diag\.` + constant + `\b|"(error|warning) ` + code + ` `)
		assert.True(t, expectation.MatchString(tests.String()), "no test expects %s", code)
	}
	for rank, entry := range diag.Catalogue() {
		listed = append(listed, entry.Code)
		assert.Equal(t, rank, entry.Rank)
		assert.NotEmpty(t, entry.Area, entry.Code)
		assert.NotEmpty(t, entry.Cause, entry.Code)
		assert.NotEmpty(t, entry.Fix, entry.Code)
	}
	assert.ElementsMatch(t, declared, listed)
}

func TestACallersCodeIsNotKnownByItsPrefix(t *testing.T) {
	own := diag.Finding{Code: "tls-site-policy"}
	_, known := own.Code.Entry()
	assert.False(t, known)
	assert.Empty(t, own.Code.Area())
	assert.True(t, own.Curable())
}

func TestFindingsPage(t *testing.T) {
	const path = "../../docs/findings.md"
	generated := regexp.MustCompile(`(?s)(<!-- (\w+): generated .*?-->\n).*?(<!-- end -->)`)
	page := read(t, path)
	want := generated.ReplaceAllStringFunc(page, func(block string) string {
		parts := generated.FindStringSubmatch(block)
		return parts[1] + "\n" + table(diag.Area(parts[2])) + "\n" + parts[3]
	})
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(want), 0o600))
		page = want
	}
	assert.Empty(t, cmp.Diff(want, page), "run: go generate ./etcdcheck/diag")
	for _, entry := range diag.Catalogue() {
		assert.Contains(t, want, "| `"+entry.Code+"` |", "the page has no table for its area")
	}
}

func table(area diag.Area) string {
	waits := map[diag.Curability]string{
		diag.Curable:             "yes",
		diag.CurableWithoutEdits: "if it has no edits",
		diag.Incurable:           "no",
	}
	rows := "| Code | Cause | Fix | Wait |\n|---|---|---|---|\n"
	for _, entry := range diag.Catalogue() {
		if entry.Area == area {
			rows += fmt.Sprintf("| `%s` | %s | %s | %s |\n", entry.Code, entry.Cause, entry.Fix, waits[entry.Waiting])
		}
	}
	return rows
}
