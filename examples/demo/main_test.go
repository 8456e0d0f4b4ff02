package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDemo(t *testing.T) {
	var out strings.Builder
	require.NoError(t, demo(t.Context(), &out), out.String())
	assert.Contains(t, out.String(), "UNUSABLE")
	assert.Contains(t, out.String(), "etcd listens on 127.0.0.1")
	assert.Contains(t, out.String(),
		"--- correcting /etc/kubernetes/kubeadm-config.yaml:7 ---\n\nUSABLE")
}
