package render

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
)

func TestMayHoldSecret(t *testing.T) {
	edits := []diag.Edit{{Old: "--mode=odd"}}
	for line, want := range map[string]bool{
		`ExecStart=/usr/bin/etcd --name m1 --mode=odd --max-wals=5 $OPTS \`: false,
		`ETCD_INITIAL_CLUSTER="a=https://a:2380,b=https://[::1]:2380"`:      false,
		`    command: [etcd, "--data-dir=/d", --mode=odd] # the first node`: false,

		`docker run -e KEY=hunter2 etcd --mode=odd`:                true,
		`etcd --mode=odd --pw aHVudGVyMg==`:                        true,
		`etcd --mode=odd --root-password=1234`:                     true,
		`etcd --mode=odd # root has hunter2`:                       true,
		`{"args":["--mode=odd"],"env":[{"name":"P","value":"x"}]}`: true,
	} {
		assert.Equal(t, want, mayHoldSecret(line, edits), line)
	}
}
