package gather

import (
	"crypto/tls"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/topology"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/tlsutil"
)

// APIServerTLS returns the tls.Config that the API server builds, which is nil
// if it has no TLS files. Like that one, it reads the key pair again at each handshake.
func APIServerTLS(cfg *configparse.Config) (*tls.Config, error) {
	g := newGatherer(cfg, Options{})
	config, err := tlsutil.ClientConfig(g.tlsFiles(cfg.APIServer, apiFlags))
	if config != nil && config.RootCAs == nil {
		config.RootCAs = g.nodeRoots()
	}
	return config, err
}

// APIServerAddress returns where an address that the API server dials lies, as seen from this machine.
func APIServerAddress(cfg *configparse.Config, endpoint address.Address) address.Address {
	return newGatherer(cfg, Options{}).fromOutside(endpoint)
}

// fromOutside follows the pod's host aliases and, for a socket, its mounts and the root.
func (g *gatherer) fromOutside(endpoint address.Address) address.Address {
	api := g.cfg.APIServer
	if !endpoint.Socket() {
		if api.Container != nil && api.Container.Hosts[endpoint.Host] != "" {
			endpoint.Host = api.Container.Hosts[endpoint.Host]
		}
		return endpoint
	}
	hostPath, _ := api.HostPath(endpoint.Host)
	if resolved, err := g.tree.Resolve(hostPath); err == nil && hostPath != "" && g.opts.onNode() {
		endpoint.Host = resolved
	}
	return endpoint
}

// endpointTarget dials as the API server does: with one transport for the whole list, and through its proxy.
func (g *gatherer) endpointTarget(c topology.Cluster, endpoint address.Address, api identity) probe.Target {
	useTLS := topology.UsesTLS(g.cfg.APIServer, c.Endpoints)
	target := probe.Target{
		URL:   withTransport(g.fromOutside(endpoint), useTLS).String(),
		Proxy: topology.Proxy(g.cfg.APIServer, c.Endpoints, endpoint),
		Write: true,
		// The user of a cluster for events need not be allowed to write anything else.
		Resources: c.Resources(),
	}
	if useTLS {
		target.TLS = api.config.Clone()
		target.TLS.ServerName = endpoint.ServerName()
	}
	return target
}

func withTransport(a address.Address, useTLS bool) address.Address {
	scheme := "http"
	if a.Socket() {
		scheme = "unix"
	}
	if useTLS {
		scheme += "s"
	}
	a.Scheme = scheme
	return a
}
