package etcdcheck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/gather"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/topology"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/internal/redact"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

// The API server's constants, from pkg/storage/storagebackend/factory/etcd3.go.
const (
	dialTimeout      = 20 * time.Second
	keepaliveTime    = 30 * time.Second
	keepaliveTimeout = 10 * time.Second
)

// ClientConfig returns the settings of the API server's own client for its main
// cluster: its endpoints, its timeouts and its TLS files. Files and sockets are
// found through cfg.Root and the pod's mounts, and names through its host aliases.
//
// Unlike the API server's client, this one logs nothing, and goes by the proxy
// variables of the calling process.
func ClientConfig(cfg *configparse.Config) (clientv3.Config, error) {
	return ClientConfigFor(cfg, topology.Main)
}

// ClientConfigFor is [ClientConfig] for the cluster that stores a resource, written
// exactly as in --etcd-servers-overrides: "/events", or "coordination.k8s.io/leases". For a
// resource without an override, that is the main cluster. A finding's Cluster will do too.
func ClientConfigFor(cfg *configparse.Config, resource string) (clientv3.Config, error) {
	if cfg == nil || cfg.APIServer == nil {
		return clientv3.Config{}, errors.New("the config has no API server")
	}
	endpoints, err := endpointsFor(cfg.APIServer, resource)
	if err != nil {
		return clientv3.Config{}, err
	}
	tlsConfig, err := gather.APIServerTLS(cfg)
	if err != nil {
		return clientv3.Config{}, fmt.Errorf("load the API server's TLS files: %w", err)
	}
	config := clientv3.Config{
		TLS:                  tlsConfig,
		DialTimeout:          dialTimeout,
		DialKeepAliveTime:    keepaliveTime,
		DialKeepAliveTimeout: keepaliveTimeout,
		Logger:               zap.NewNop(),
	}

	aliases := map[string]string{}
	for _, url := range endpoints {
		inside := address.Of(url)
		outside := gather.APIServerAddress(cfg, inside)
		switch {
		case outside == inside:
		case inside.Socket():
			url = outside.String()
		default:
			// The name stays in the URL, since the server's certificate must hold it.
			aliases[inside.HostPort()] = outside.HostPort()
		}
		config.Endpoints = append(config.Endpoints, url)
	}
	if len(aliases) > 0 {
		config.DialOptions = []grpc.DialOption{grpc.WithContextDialer(dialAliases(aliases))}
	}
	return config, nil
}

func endpointsFor(api *configparse.Program, resource string) ([]string, error) {
	const overridesFlag = "etcd-servers-overrides"
	forMain := resource == topology.Main
	if !forMain && !strings.Contains(resource, "/") {
		return nil, fmt.Errorf("%q is not group/resource, as in /events", resource)
	}

	var main []string
	for _, c := range api.Clusters() {
		if c.Name == resource || slices.Contains(strings.Split(c.Name, ","), resource) {
			return c.Endpoints, nil
		}
		if c.Name == topology.Main {
			main = c.Endpoints
		}
	}
	// The override may be in a part that was not read.
	if !forMain {
		if err := unusableSetting(api, overridesFlag); err != nil {
			return nil, err
		}
	}
	if main == nil {
		return nil, cmp.Or(unusableSetting(api, "etcd-servers"), errors.New("the API server has no endpoints"))
	}
	return main, nil
}

// unusableSetting says why one of the API server's lists cannot be relied on, if it cannot.
func unusableSetting(api *configparse.Program, flag string) error {
	setting := api.Get(flag)
	if setting.Unknown {
		return fmt.Errorf("the value of --%s%s is not known", flag, words.In(setting.File))
	}
	for _, f := range api.Validate() {
		namesFlag := f.Subject == "--"+flag || slices.ContainsFunc(f.Evidence, func(at diag.Source) bool {
			return at.Text == "--"+flag
		})
		if isError(f) && namesFlag {
			return errors.New(redact.Line(f.Summary))
		}
	}
	return nil
}

// dialAliases returns a dialer for gRPC, which names a socket as unix:PATH.
func dialAliases(aliases map[string]string) func(context.Context, string) (net.Conn, error) {
	return func(ctx context.Context, target string) (net.Conn, error) {
		var dialer net.Dialer
		dialled := address.Of(target)
		if dialled.Socket() {
			return dialer.DialContext(ctx, "unix", dialled.Host)
		}
		if alias, found := aliases[dialled.HostPort()]; found {
			target = alias
		}
		return dialer.DialContext(ctx, "tcp", target)
	}
}
