package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestInstaller(t *testing.T) {
	var out strings.Builder
	require.NoError(t, rehearse(t.Context(), &out), out.String())
	assert.Contains(t, out.String(), "the rendered files agree")
	assert.Contains(t, out.String(), "kubeadm init can go on")
}
