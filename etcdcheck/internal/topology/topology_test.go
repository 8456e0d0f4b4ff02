package topology_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/topology"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
)

func node(api string, members ...string) *configparse.Config {
	cfg := &configparse.Config{}
	if api != "" {
		cfg.APIServer = configparse.NewAPIServer(strings.Fields(api)...)
	}
	for _, flags := range members {
		cfg.Etcd = append(cfg.Etcd, configparse.NewEtcd(strings.Fields(flags)...))
	}
	return cfg
}

const withEvents = "--etcd-servers=https://192.0.2.1:2379 --etcd-servers-overrides=/events#https://192.0.2.1:2383"

func ExampleClusters() {
	cfg := node(withEvents, "--listen-client-urls=https://0.0.0.0:2383", "--listen-client-urls=https://0.0.0.0:2379")
	for _, c := range topology.Clusters(cfg) {
		fmt.Println(c.Name, c.Members)
	}
	// Output:
	// main [1]
	// /events [0]
}

func TestClusters(t *testing.T) {
	tests := []struct {
		name string
		cfg  *configparse.Config
		want map[string][]int
	}{
		{
			name: "nothing is known",
			cfg:  node(""),
			want: map[string][]int{"main": nil},
		},
		{
			name: "the address outranks the name",
			cfg:  node(withEvents, "--name=a-events --listen-client-urls=https://192.0.2.1:2379"),
			want: map[string][]int{"main": {0}, "/events": nil},
		},
		{
			name: "by name, when no port fits",
			cfg:  node(withEvents, "--name=a-events --listen-client-urls=https://192.0.2.1:4002"),
			want: map[string][]int{"main": nil, "/events": {0}},
		},
		{
			name: "two members of one cluster on a host",
			cfg: node("",
				"--name=a --initial-cluster=a=http://a:1,b=http://a:2 --initial-advertise-peer-urls=http://a:1",
				"--name=b --initial-advertise-peer-urls=http://a:2"),
			want: map[string][]int{"main": {0, 1}},
		},
		{
			name: "an unrelated member is a cluster of its own",
			cfg:  node("", "--name=a", "--name=calico"),
			want: map[string][]int{"main": {0}, "calico": {1}},
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got := map[string][]int{}
			for _, c := range topology.Clusters(tt.cfg) {
				got[c.Name] = c.Members
			}
			assert.Equal(t, tt.want, got)
		})
	}
}

func TestOtherPeers(t *testing.T) {
	const initial = "--initial-cluster=a=http://a:2380,b=http://b:2380"
	tests := []struct{ name, flags, want string }{
		{"by name", "--name=a", "http://b:2380"},
		{"by URL, whatever the name", "--name=a --initial-advertise-peer-urls=http://b:2380", "http://a:2380"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			assert.Equal(t, []string{tt.want}, topology.OtherPeers(node("", initial+" "+tt.flags).Etcd[0]))
		})
	}
}

func TestListener(t *testing.T) {
	host := topology.Host{Names: address.Hosts{"own.test": {"192.0.2.1"}}, Own: []string{"192.0.2.1"}}
	tests := []struct{ name, dialled, listen, want string }{
		{"the same address", "https://192.0.2.1:1", "https://192.0.2.1:1", "https://192.0.2.1:1"},
		{"another port", "https://192.0.2.1:2", "https://192.0.2.1:1", ""},
		{"a name, through a wildcard", "https://own.test:1", "https://0.0.0.0:1", "https://0.0.0.0:1"},
		{"another host's address", "https://192.0.2.2:1", "https://0.0.0.0:1", ""},
		{"0.0.0.0 reaches loopback", "http://0.0.0.0:1", "http://127.0.0.1:1", "http://127.0.0.1:1"},
		{"the same scheme is preferred", "https://localhost:1", "http://[::1]:1,https://[::1]:1", "https://[::1]:1"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got, listens := host.Listener(address.Of(tt.dialled), address.List(tt.listen))
			assert.Equal(t, tt.want, got)
			assert.Equal(t, tt.want != "", listens)
		})
	}
}

func TestUsesTLS(t *testing.T) {
	tests := []struct {
		first, flags string
		want         bool
	}{
		{"https://a:1", "--etcd-prefix=/p", true},
		{"http://a:1", "--etcd-cafile=/ca", false},
		{"a:1", "--etcd-prefix=/p", false},
		{"a:1", "--etcd-cafile=/ca", true},
		{"unix:///s", "--etcd-cafile=/ca", true},
	}
	for _, tt := range tests {
		assert.Equal(t, tt.want, topology.UsesTLS(node(tt.flags).APIServer, []string{tt.first, "http://b:1"}), tt)
	}
}

func TestProxy(t *testing.T) {
	endpoints := []string{"https://first.test:2379", "http://second.test:2379"}
	tests := []struct {
		name, noProxy string
		want          bool
	}{
		{"an http endpoint goes by HTTPS_PROXY too", "", true},
		{"it is exempt itself", "second.test", false},
		{"the first endpoint is exempt", "first.test", false},
		{"a CIDR covers no name", "0.0.0.0/0", true},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			api := configparse.NewAPIServer()
			api.Env = map[string]configparse.Setting{
				"https_proxy": {Value: "proxy.test:1"},
				"NO_PROXY":    {Value: tt.noProxy},
			}
			assert.Equal(t, tt.want, topology.Proxy(api, endpoints, address.Of(endpoints[1])) != nil)
		})
	}
}
