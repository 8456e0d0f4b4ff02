package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/etcdtest"
	"github.com/etcdpreflight/etcdpreflight/examples/internal/node"
)

func TestContract(t *testing.T) {
	cluster, good, bad, scratch := etcdtest.New(t, etcdtest.Options{TLS: true}), t.TempDir(), t.TempDir(), t.TempDir()
	member := cluster.Members[0]
	require.NoError(t, node.Install(good, cluster, member, cluster.Endpoints()))
	require.NoError(t, node.Install(bad, cluster, member, []string{"https://127.0.0.1:1"}))
	require.NoError(t, node.Write(scratch, "log", "etcdmain: member 1 has already been bootstrapped"))
	require.NoError(t, node.Write(scratch, "notes", "some notes"))
	stdin, err := os.Open(filepath.Join(scratch, "log"))
	require.NoError(t, err)
	defer stdin.Close()
	os.Stdin = stdin

	tests := []struct {
		args string
		exit int
		want string
	}{
		{"-root GOOD -timeout 1m", exitClean, "USABLE"},
		{"-root GOOD -offline -format json", exitClean, `"verdict": "unknown"`},
		{"-root BAD -format json -save SCRATCH/saved", exitFindings, `"file": "/etc/kubernetes/kubeadm-config.yaml"`},
		{"SCRATCH/saved", exitFindings, "endpoint-not-served"},
		{"SCRATCH/saved SCRATCH/saved -format json", exitFindings, `"nodes"`},
		{"-root BAD -format diff", exitFindings, "+    - " + member.ClientURL},
		{"-root BAD -offline -format observation", exitFindings, `{"observation_format":1`},
		{"-root BAD -offline -load-balancer 127.0.0.1:1", exitClean, "UNKNOWN"},
		{"-root BAD -offline -ignore endpoint-not-served", exitClean, "ignored at the caller's request"},
		{"-offline GOOD/etc/etcd.env", exitClean, "the files are not at hand"},
		{"-offline -", exitFindings, "(standard input):1"},
		{"-offline SCRATCH/absent", exitFindings, "config-unreadable"},
		{"-offline SCRATCH/notes", exitCouldNotRun, "in no format that this check knows"},
		{"-root SCRATCH", exitCouldNotRun, "no etcd or kube-apiserver configuration found"},
		{"-format xml", exitCouldNotRun, "not one of"},
		{"-load-balancer host", exitCouldNotRun, "missing port"},
	}
	for _, tt := range tests {
		t.Run(tt.args, func(t *testing.T) {
			var out strings.Builder
			args := strings.Fields(tt.args)
			for i := range args {
				args[i] = strings.NewReplacer("GOOD", good, "BAD", bad, "SCRATCH", scratch).Replace(args[i])
			}
			assert.Equal(t, tt.exit, run(t.Context(), args, &out, &out))
			assert.Contains(t, out.String(), tt.want)
			assert.NotContains(t, out.String(), "\x1b", "colour is for terminals")
		})
	}
}
