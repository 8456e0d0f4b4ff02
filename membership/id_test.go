package membership_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/membership"
)

func TestUint64UndoesFormatID(t *testing.T) {
	for _, number := range []uint64{1, 0xb0b, 0x8e9e05c52164694d, math.MaxUint64} {
		got, err := membership.FormatID(number).Uint64()
		require.NoError(t, err)
		assert.Equal(t, number, got)
	}
}

func TestUint64SaysWhatIsWrong(t *testing.T) {
	tests := []struct {
		id   membership.ID
		want string
	}{
		{id: "", want: "the ID is empty"},
		{id: "9d***4c", want: `"9d***4c" is masked`},
		{id: "9dxxx4c", want: "is masked"},
		{id: "9d...", want: "is masked"},
		{id: "0xb0b", want: "without 0x"},
		{id: "node1", want: `"node1" is malformed`},
		{id: "-1", want: "is malformed"},
		{id: " b0b", want: "is malformed"},
		{id: "10276657743932975437", want: "at most 16 hexadecimal digits"},
	}
	for _, tt := range tests {
		t.Run(string(tt.id), func(t *testing.T) {
			number, err := tt.id.Uint64()
			require.ErrorContains(t, err, tt.want)
			assert.Zero(t, number)
		})
	}
}
