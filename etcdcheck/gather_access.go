package etcdcheck

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"net/url"
	"path"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/probe"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/tlsutil"
)

// systemBundles are where Linux distributions keep their trusted CAs.
var systemBundles = []string{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"}

// access is an identity to dial with. Without a config, it can dial only plaintext.
type access struct{ config *tls.Config }

func (a access) target(url string) (probe.Target, bool) {
	parsed, err := address.Parse(url)
	t := probe.Target{URL: url, Address: parsed}
	if parsed.Secure() {
		t.TLS = a.config
	}
	return t, err == nil && parsed.Secure() == (t.TLS != nil)
}

// listener dials a local listen URL, and verifies the server against the certificate that it is set to use.
func (a access) listener(url string, server tlsutil.Party) (probe.Target, bool) {
	t, ok := a.target(url)
	if t.Address.Wildcard() {
		t.Address.Host = "127.0.0.1"
	}
	if !ok || t.TLS == nil || len(server.Cert.Certificates) == 0 {
		return t, ok
	}
	if leaf, err := x509.ParseCertificate(server.Cert.Certificates[0]); err == nil {
		t.TLS = t.TLS.Clone()
		t.TLS.RootCAs = x509.NewCertPool()
		t.TLS.RootCAs.AddCert(leaf)
		if len(leaf.DNSNames) > 0 {
			t.ServerName = strings.Replace(leaf.DNSNames[0], "*", "any", 1)
		} else if len(leaf.IPAddresses) > 0 {
			t.ServerName = leaf.IPAddresses[0].String()
		}
	}
	return t, true
}

// newAccess loads files once, since one check needs no reloading.
func (g *gatherer) newAccess(files tlsutil.Files) access {
	config, err := tlsutil.ClientConfig(files)
	if err != nil {
		return access{}
	}
	config = cmp.Or(config, &tls.Config{})
	if load := config.GetClientCertificate; load != nil {
		pair, err := load(nil)
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return pair, err }
	}
	if config.RootCAs == nil && !g.tree.Whole() {
		for _, name := range systemBundles {
			if data, err := g.tree.ReadFile(name); err == nil {
				config.RootCAs = x509.NewCertPool()
				config.RootCAs.AppendCertsFromPEM(data)
			}
		}
	}
	return access{config}
}

func (g *gatherer) apiAccess() access {
	if g.cfg.APIServer == nil {
		return access{}
	}
	a := g.newAccess(g.files(g.cfg.APIServer, apiFlags))
	if a.config != nil && strings.EqualFold(g.cfg.APIServer.Env["GRPC_ENFORCE_ALPN_ENABLED"].Value, "false") {
		a.config.NextProtos = []string{"h2"}
	}
	return a
}

func (g *gatherer) peerAccess(i int) access {
	p := g.cfg.Etcd[i]
	a := g.newAccess(g.files(p, peerClientFlags(p)))
	if a.config != nil {
		a.config.InsecureSkipVerify = g.facts.Members[i].Peer.SkipVerify // as etcd does with peer-auto-tls
	}
	return a
}

// localAccess picks a client certificate that the member accepts: etcdctl's,
// one that an installer leaves beside the member's, or the member's own.
func (g *gatherer) localAccess(i int) access {
	p, server := g.cfg.Etcd[i], g.facts.Members[i].Server
	own := g.files(p, serverFlags)
	dir := path.Dir(own.Cert)
	pairs := [][2]string{
		{p.Env["ETCDCTL_CERT"].Value, p.Env["ETCDCTL_KEY"].Value},
		{dir + "/healthcheck-client.crt", dir + "/healthcheck-client.key"},
		{dir + "/etcd-client.crt", dir + "/etcd-client.key"},
		{strings.Replace(own.Cert, "/member-", "/admin-", 1), strings.Replace(own.Key, "/member-", "/admin-", 1)},
		{p.Get("peer-cert-file").Value, p.Get("peer-key-file").Value},
		{own.Cert, own.Key},
	}
	for _, pair := range pairs {
		files := tlsutil.Files{CA: own.CA, Cert: pair[0], Key: pair[1], ReadFile: own.ReadFile}
		link := tlsutil.Link{Client: tlsutil.Inspect("", files), Server: &server, Now: g.Time, Expiring: 1}
		if link.Client.SkipVerify = true; pair[0] != "" && len(link.Client.Check())+len(link.Explain()) == 0 {
			return g.newAccess(files)
		}
	}
	if api := g.apiAccess(); api.config != nil {
		return api
	}
	return g.newAccess(tlsutil.Files{CA: own.CA, ReadFile: own.ReadFile})
}

// endpointTargets dials as the API server does: one transport for the whole list, and through its proxy.
func (g *gatherer) endpointTargets(c *cluster, api access) []probe.Target {
	if api.config == nil {
		return nil
	}
	var targets []probe.Target
	for _, endpoint := range c.Endpoints {
		parsed, err := address.Parse(endpoint)
		if err != nil {
			continue
		}
		t := probe.Target{URL: endpoint, Address: parsed, ServerName: parsed.ServerName(), Proxy: proxyFor(g.cfg.APIServer, c, parsed)}
		if usesTLS(g.cfg.APIServer, c) {
			t.TLS = api.config
		}
		if container := g.cfg.APIServer.Container; container != nil {
			t.Address.Host = cmp.Or(container.Hosts[parsed.Host], parsed.Host)
		}
		if parsed.Socket() {
			hostPath, _ := g.cfg.APIServer.HostPath(parsed.Host)
			if resolved, err := g.tree.Resolve(hostPath); err == nil && hostPath != "" && g.opts.Dial == nil {
				t.Address.Host = resolved
			}
		}
		targets = append(targets, t)
	}
	return targets
}

// proxyVariable returns the first of two spellings that is set; upper case wins.
func proxyVariable(api *configparse.Program, name string) configparse.Setting {
	if s := api.Env[name]; s.Value != "" {
		return s
	}
	return api.Env[strings.ToLower(name)]
}

// proxyFor follows gRPC, which reads HTTPS_PROXY for every scheme, and proxies
// no endpoint at all if the first is exempt.
func proxyFor(api *configparse.Program, c *cluster, a address.Address) *url.URL {
	proxy, exempt := proxyVariable(api, "HTTPS_PROXY"), proxyVariable(api, "NO_PROXY")
	if !proxy.Known() || exempt.Unknown || a.Socket() || api.Get("egress-selector-config-file").Value != "" {
		return nil
	}
	choose := (&httpproxy.Config{HTTPSProxy: proxy.Value, NoProxy: exempt.Value}).ProxyFunc()
	var chosen *url.URL
	for _, candidate := range []address.Address{address.Of(c.Endpoints[0]), a} {
		if chosen, _ = choose(&url.URL{Scheme: "https", Host: candidate.HostPort()}); chosen == nil {
			break
		}
	}
	return chosen
}

// metricsTarget returns a local member's plaintext metrics listener, which costs no second handshake.
func (g *gatherer) metricsTarget(c *cluster, a address.Address) *probe.Target {
	for _, i := range c.members {
		p := g.Config.Etcd[i]
		if _, ok := listenerFor(a, listeners(p, "client"), nil, g.facts.Addresses); !ok {
			continue
		}
		for _, url := range slices.Concat(urls(p, "listen-metrics-urls"), urls(p, "listen-client-http-urls")) {
			if t, ok := (access{}).listener(url, tlsutil.Party{}); ok {
				t.Dial, t.Now = g.opts.Dial, g.opts.Now
				return &t
			}
		}
	}
	return nil
}

// identityService returns the address in a cloud config's auth-url.
func identityService(p *configparse.Program) (address.Address, bool) {
	parsed, err := url.Parse(p.Get("auth-url").Value)
	if err != nil || !p.Get("auth-url").Known() || parsed.Hostname() == "" {
		return address.Address{}, false
	}
	port := map[string]string{"https": "443", "http": "80"}[parsed.Scheme]
	return address.Address{Scheme: parsed.Scheme, Host: address.Canonical(parsed.Hostname()), Port: cmp.Or(parsed.Port(), port)}, true
}

func (g *gatherer) cloudTarget(i int) (probe.Target, bool) {
	p := g.cfg.Cloud[i]
	service, ok := identityService(p)
	if !ok || !service.Secure() || g.facts.Cloud[i].SkipVerify || p.Partial {
		return probe.Target{}, false
	}
	return g.newAccess(g.files(p, cloudFlags)).target(service.String())
}
