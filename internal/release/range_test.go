package release

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPossible(t *testing.T) {
	tests := []struct {
		name           string
		oldest, newest string
		want           string
	}{
		{"nothing is known", "", "", "3.4 to 3.7"},
		{"narrowed from below", "3.5", "", "3.5 to 3.7"},
		{"narrowed from above", "", "3.4", "3.4"},
		{"widened", "3.2", "3.5.9", "3.2 to 3.5"},
		{"moved down", "", "3.1", "2.0 to 2.3 and 3.0 to 3.1"},
		{"moved up", "3.9", "", "3.9"},
		{"contradictory", "3.6", "3.4", "3.4 to 3.6"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			assert.Equal(t, tt.want, Describe(Etcd.Possible(ParseRange(tt.oldest, tt.newest))))
		})
	}
}

func TestNarrow(t *testing.T) {
	tests := map[string]struct{ known, more, want Range }{
		"no bounds yet":   {Range{}, ParseRange("3.4", "3.5"), ParseRange("3.4", "3.5")},
		"one bound each":  {ParseRange("3.4", ""), ParseRange("", "3.5"), ParseRange("3.4", "3.5")},
		"nothing new":     {ParseRange("3.5", "3.6"), ParseRange("3.4", ""), ParseRange("3.5", "3.6")},
		"a contradiction": {ParseRange("3.5", "3.6"), ParseRange("", "3.4"), ParseRange("3.5", "3.6")},
	}
	for name, tt := range tests {
		assert.Equal(t, tt.want, tt.known.Narrow(tt.more), name)
	}
}
