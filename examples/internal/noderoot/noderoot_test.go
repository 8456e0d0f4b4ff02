package noderoot_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/etcdpreflight/etcdpreflight/examples/internal/noderoot"
)

func TestChoose(t *testing.T) {
	const offline, live = true, false
	files := []string{"etcd.env"}
	assert.Equal(t, "/host", noderoot.Choose("/host", offline, files))
	assert.Equal(t, "/", noderoot.Choose("", live, files))
	assert.Equal(t, "/", noderoot.Choose("", offline, nil))
	assert.Empty(t, noderoot.Choose("", offline, files))
}
