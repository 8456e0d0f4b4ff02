package etcdcheck_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/etcdtest"
)

const podWithMounts = `kind: Pod
spec:
  hostAliases: [{ip: 127.0.0.1, hostnames: [localhost]}]
  volumes: [{name: pki, hostPath: {path: /host/pki}}]
  containers:
  - volumeMounts: [{name: pki, mountPath: /pki}]
    command:
    - kube-apiserver
    - --etcd-servers=%s
    - --etcd-servers-overrides=/events#%s
    - --etcd-cafile=/pki/ca.crt
    - --etcd-certfile=/pki/client.crt
    - --etcd-keyfile=/pki/client.key
`

func TestClientConfigReachesEachClusterThroughRootAndMounts(t *testing.T) {
	t.Parallel()
	c := etcdtest.New(t, etcdtest.Options{Members: 2, TLS: true})
	byAlias := strings.Replace(c.Members[1].ClientURL, "127.0.0.1", "localhost", 1)
	node := files{apiManifest: fmt.Sprintf(podWithMounts, c.Members[0].ClientURL, byAlias)}
	for _, file := range []string{c.CAFile, c.CertFile, c.KeyFile} {
		data, err := os.ReadFile(file)
		require.NoError(t, err)
		node["/host/pki/"+filepath.Base(file)] = string(data)
	}
	cfg := discover(t, node.tree(t))

	for resource, member := range map[string]*etcdtest.Member{"main": c.Members[0], "/events": c.Members[1]} {
		config, err := etcdcheck.ClientConfigFor(cfg, resource)
		require.NoError(t, err)
		want, err := member.ID.Uint64()
		require.NoError(t, err)
		assert.Equal(t, want, whoAnswers(t, config), resource)
	}
}

func TestClientConfigFollowsHostAliases(t *testing.T) {
	t.Parallel()
	member := etcdtest.New(t, etcdtest.Options{}).Members[0]
	// Nothing listens on this loopback address, so only the alias leads to the member.
	_, port, err := net.SplitHostPort(hostPort(member.ClientURL))
	require.NoError(t, err)
	cfg := apiServer("--etcd-servers=http://127.0.0.9:" + port)
	cfg.APIServer.Container = &configparse.Container{Hosts: map[string]string{"127.0.0.9": "127.0.0.1"}}

	config, err := etcdcheck.ClientConfig(cfg)
	require.NoError(t, err)
	assert.Equal(t, []string{"http://127.0.0.9:" + port}, config.Endpoints)
	assert.NotZero(t, whoAnswers(t, config))
}

func whoAnswers(t *testing.T, config clientv3.Config) uint64 {
	t.Helper()
	client, err := clientv3.New(config)
	require.NoError(t, err)
	defer client.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	response, err := client.Get(ctx, "/registry/health")
	require.NoError(t, err)
	return response.Header.MemberId
}

func TestClientConfigFindsASocketUnderTheRoot(t *testing.T) {
	t.Parallel()
	cfg := apiServer("--etcd-servers=unix:///pod/etcd.sock")
	cfg.Root = t.TempDir()
	cfg.APIServer.Container = &configparse.Container{Mounts: map[string]string{"/pod": "/run"}}
	config, err := etcdcheck.ClientConfig(cfg)
	require.NoError(t, err)
	assert.Equal(t, []string{"unix://" + filepath.Join(cfg.Root, "run/etcd.sock")}, config.Endpoints)
	assert.Nil(t, config.TLS)
}

func TestClientConfigErrors(t *testing.T) {
	t.Parallel()
	const servers = "--etcd-servers=https://192.0.2.1:2379"
	tests := []struct {
		name     string
		cfg      *configparse.Config
		resource string
		want     string
	}{
		{"no config", nil, "main", "no API server"},
		{"no endpoints", apiServer(), "main", "--etcd-servers is not set"},
		{"a placeholder", apiServer("--etcd-servers={{ endpoints }}"), "main", "--etcd-servers is not known"},
		{"a missing file", apiServer(servers, "--etcd-cafile=/gone/ca.pem"), "main", "read /gone/ca.pem"},
		{"a resource without its group", apiServer(servers), "events", "not group/resource"},
		{"a malformed override", apiServer(servers, "--etcd-servers-overrides=/events"), "/events", "#url;url"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			_, err := etcdcheck.ClientConfigFor(tt.cfg, tt.resource)
			require.ErrorContains(t, err, tt.want)
		})
	}
}
