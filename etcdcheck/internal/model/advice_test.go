package model_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/facts"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
)

func TestLayoutFollowsTheFiles(t *testing.T) {
	const pod = `apiVersion: v1
kind: Pod
metadata: {name: etcd}
spec:
  containers:
  - name: etcd
    image: registry.k8s.io/etcd:3.5.21-0
    command:
    - etcd
    - --name=a
`
	const manifest = "/etc/kubernetes/manifests/etcd.yaml"
	tests := []struct{ name, path, content, manifest, unit, line string }{
		{name: "a static pod", path: manifest, content: pod, manifest: manifest, line: "- --initial-cluster="},
		{name: "a copy of one", path: "/tmp/etcd.yaml", content: pod, line: "- --initial-cluster="},
		{
			name:    "flags in a unit",
			path:    "/etc/systemd/system/etcd-events.service",
			content: "[Service]\nExecStart=/usr/bin/etcd --name=a\n",
			unit:    "etcd-events.service",
			line:    "--initial-cluster=",
		},
		{
			name:    "variables in a unit",
			path:    "/etc/systemd/system/etcd.service",
			content: "[Service]\nEnvironment=ETCD_NAME=a\nExecStart=/usr/bin/etcd\n",
			unit:    "etcd.service",
			line:    "Environment=ETCD_INITIAL_CLUSTER=",
		},
		{name: "an environment file", path: "/etc/etcd.env", content: "ETCD_NAME=a\n", line: "ETCD_INITIAL_CLUSTER="},
		{
			name:    "etcd's own YAML",
			path:    "/etc/etcd/etcd.yml",
			content: "name: a\ndata-dir: /d\nlisten-peer-urls: http://127.0.0.1:2380\n",
			line:    "initial-cluster: ",
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			cfg := configparse.Parse("", configparse.File{Path: tt.path, Data: []byte(tt.content)})
			node := model.Build(model.Options{}, &facts.Node{Config: cfg})[0]
			require.Len(t, node.Members, 1)
			layout := node.Members[0].AsLocal().Layout
			assert.Equal(t, tt.manifest, layout.Manifest)
			assert.Equal(t, tt.unit, layout.Unit)
			assert.Equal(t, tt.line, layout.Lines["initial-cluster"].Text)
		})
	}
}
