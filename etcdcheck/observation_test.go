package etcdcheck_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck"
)

func saveAndOpen(t *testing.T, observation *etcdcheck.Observation) *etcdcheck.Observation {
	t.Helper()
	data, err := json.Marshal(observation)
	require.NoError(t, err)
	opened := &etcdcheck.Observation{}
	require.NoError(t, json.Unmarshal(data, opened))
	before, after := etcdcheck.Judge(patient, observation), etcdcheck.Judge(patient, opened)
	require.Empty(t, cmp.Diff(before, after), "saving loses nothing")
	return opened
}

// The stored files are never regenerated: every later release must open them whole.
func TestStoredFormatsOpenWhole(t *testing.T) {
	t.Parallel()
	reopen := func(name string, into any) {
		stored, err := os.ReadFile(filepath.Join("testdata", name))
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(stored, into))
		again, err := json.Marshal(into)
		require.NoError(t, err)
		assert.JSONEq(t, string(stored), string(again), name)
	}
	observation, stored := &etcdcheck.Observation{}, &etcdcheck.Report{}
	reopen("observation-1.json", observation)
	reopen("report-1.json", stored)

	report := etcdcheck.Judge(etcdcheck.Options{}, observation)
	assert.Equal(t, stored.Verdict, report.Verdict)
	assert.Equal(t, stored.Findings[0].Code, report.Findings[0].Code)

	var text bytes.Buffer
	require.NoError(t, report.WriteText(&text))
	assertGolden(t, "testdata/report.txt", text.Bytes())

	require.ErrorContains(t, json.Unmarshal([]byte(`{"observation_format":2,"config":1}`), observation), "format 2")
}

func FuzzJudge(f *testing.F) {
	stored, err := os.ReadFile("testdata/observation-1.json")
	require.NoError(f, err)
	f.Add(stored)
	f.Add([]byte(`{"observation_format":1,"members":[{}],"config":{"etcd":[{"name":"etcd"}],
		"apiserver":{"name":"kube-apiserver","settings":{"etcd-servers":{"value":"https://a:1"}}}},
		"probes":[{"role":"endpoint","cluster":"main","url":"https://a:1","failure":"tls"}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		observation := &etcdcheck.Observation{}
		if json.Unmarshal(data, observation) == nil {
			report := etcdcheck.Judge(etcdcheck.Options{}, observation, observation)
			require.NotContains(t, report.String(), "\x1b")
		}
	})
}
