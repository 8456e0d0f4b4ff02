package transcript_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func row(i int) string {
	return fmt.Sprintf("a%03x, started, m%d, http://m%d:2380, http://m%d:2379, false", i, i, i, i)
}

func TestPartOfAListIsRefused(t *testing.T) {
	var rows, healths []string
	for i := range 300 {
		rows = append(rows, row(i))
		healths = append(healths, fmt.Sprintf("http://m%d:2379 is healthy: took 1ms", i))
	}
	tests := []struct{ name, text, reason string }{
		{"a garbled first row", lines("a0?0, started, m0", row(1), row(2)), "line 1 "},
		{"noise for the middle row", lines(row(0), "#####", row(2)), "line 2 "},
		{"a cut last row", lines(row(0), row(1), "a002, started, m2, http"), "line 3 "},
		{"too many members", lines(rows...), "limit of 256 members"},
		{"too many endpoints", lines(healths...), "limit of 256 endpoints"},
		{"too many URLs", "a00, started, m, " + strings.Repeat("http://m:1,", 9) + "http://m:2, , false", "8 URLs"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			views := read(t, tt.text).Views
			require.Len(t, views, 1)
			assert.Empty(t, views[0].Members)
			assert.Contains(t, views[0].Error, tt.reason)
		})
	}
}

func TestProseAroundAListIsNoGarbling(t *testing.T) {
	views := read(t, lines("We see:", row(0), row(1), "Any idea?")).Views
	require.Len(t, views, 1)
	assert.Len(t, views[0].Members, 2)
}
