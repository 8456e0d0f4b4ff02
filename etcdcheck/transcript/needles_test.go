package transcript

import (
	"bytes"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

// searchForEach is the plain way to do what a needleIndex does.
func searchForEach(needles []string, line []byte) []string {
	var found []string
	for _, needle := range needles {
		if bytes.Contains(line, []byte(needle)) && !slices.Contains(found, needle) {
			found = append(found, needle)
		}
	}
	return found
}

func FuzzIndexFindsWhatASearchFinds(f *testing.F) {
	needles := allNeedles()
	for _, needle := range needles {
		f.Add([]byte(needle))
		f.Add([]byte(needle[1:] + needle + needle + needles[0] + needle[:len(needle)-1]))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		assert.ElementsMatch(t, searchForEach(needles, line), knownNeedles().find(line))
	})
}

func BenchmarkFindNeedles(b *testing.B) {
	// Like most lines of a log, this one holds no needle.
	line := []byte(`{"level":"info","ts":"2026-01-02T03:04:05.678Z",` +
		`"caller":"mvcc/kvstore_compaction.go:66","msg":"finished scheduled compaction"}`)

	b.Run("index", func(b *testing.B) {
		b.SetBytes(int64(len(line)))
		for b.Loop() {
			knownNeedles().find(line)
		}
	})
	b.Run("a search for each", func(b *testing.B) {
		needles := allNeedles()
		b.SetBytes(int64(len(line)))
		for b.Loop() {
			searchForEach(needles, line)
		}
	})
}
