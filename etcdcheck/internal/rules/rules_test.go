package rules

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/facts"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
)

func Example() {
	site := sitetest.New(1)
	site.Fail(sitetest.ClientURL(1), probe.Learner)
	node := model.Build(testOptions, site.Gather())[0]
	for _, f := range Run(node).Findings {
		fmt.Println(f)
	}
	// Output: error endpoint-learner: the API server dials 192.0.2.1:2379, a learner, which refuses its calls
}

func TestEachRuleIsDescribedAndTested(t *testing.T) {
	for _, rule := range All {
		t.Run(rule.Name, func(t *testing.T) {
			assert.NotEmpty(t, rule.Doc)
			assert.NotEmpty(t, rule.Upstream)
			file := strings.ReplaceAll(rule.Name, "-", "_")
			assert.FileExists(t, file+".go")
			assert.FileExists(t, file+"_test.go")
		})
	}
}

func TestAHealthyControlPlaneDrawsNothing(t *testing.T) {
	for _, offline := range []bool{false, true} {
		var gathered []*facts.Node
		for n := 1; n <= 3; n++ {
			site := sitetest.New(n)
			site.Offline = offline
			gathered = append(gathered, site.Gather())
		}
		for _, node := range model.Build(testOptions, gathered...) {
			assert.Empty(t, Run(node).Findings, "%s, offline: %v", node.Name, offline)
		}
	}
}

// Go cannot make the model read-only, so this test does.
func TestRulesChangeNothing(t *testing.T) {
	paths, err := filepath.Glob("../../testdata/observations/*.json")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		build := func() []*model.Node {
			var saved struct{ Observations []*facts.Node }
			require.NoError(t, json.Unmarshal(data, &saved))
			return model.Build(testOptions, saved.Observations...)
		}
		judged := build()
		for _, node := range slices.Clone(judged) {
			Run(node)
		}
		assert.True(t, assert.ObjectsAreEqual(build(), judged), "a rule changed the model of %s", path)
	}
}
