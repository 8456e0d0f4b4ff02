package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestGrow(t *testing.T) {
	var out strings.Builder
	require.NoError(t, grow(t.Context(), &out), out.String())
	assert.Contains(t, out.String(), "--learner etcd5")
	assert.Contains(t, out.String(), "\nUSABLE")
}
