package etcdcheck_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck"
)

var update = flag.Bool("update", false, "rewrite the golden reports")

// savedCase is a file in testdata/observations: what was gathered at one fault,
// and the options to judge it with. These files are never written again.
type savedCase struct {
	name         string
	Options      etcdcheck.Options
	Observations []*etcdcheck.Observation
}

func savedCases(t *testing.T) []savedCase {
	t.Helper()
	paths, err := filepath.Glob("testdata/observations/*.json")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	var cases []savedCase
	for _, path := range paths {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		saved := savedCase{name: strings.TrimSuffix(filepath.Base(path), ".json")}
		require.NoError(t, json.Unmarshal(data, &saved), path)
		cases = append(cases, saved)
	}
	return cases
}

// assertGolden compares got with a file, which -update writes first.
func assertGolden(t *testing.T, path string, got []byte) {
	t.Helper()
	if *update {
		require.NoError(t, os.WriteFile(path, got, 0o600))
	}
	want, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Empty(t, cmp.Diff(string(want), string(got)), "if the change is meant, run the test with -update")
}

func TestGoldenReports(t *testing.T) {
	t.Parallel()
	for _, saved := range savedCases(t) {
		t.Run(saved.name, func(t *testing.T) {
			var report bytes.Buffer
			require.NoError(t, etcdcheck.Judge(saved.Options, saved.Observations...).WriteJSON(&report))
			assertGolden(t, filepath.Join("testdata", "reports", saved.name+".json"), report.Bytes())
		})
	}
}
