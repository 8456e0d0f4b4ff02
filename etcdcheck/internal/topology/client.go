package topology

import (
	"cmp"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
)

// UsesTLS says how the API server dials a list of endpoints: the first decides for all.
func UsesTLS(api *configparse.Program, endpoints []string) bool {
	if len(endpoints) == 0 {
		return false
	}
	first := address.Of(endpoints[0])
	isSet := func(flag string) bool { return api.Get(flag).Value != "" }
	hasFiles := isSet("etcd-cafile") || isSet("etcd-certfile") || isSet("etcd-keyfile")
	// Without a scheme that settles it, any TLS file turns TLS on.
	return first.Secure() || first.Scheme != "http" && hasFiles
}

// ProxyVariable returns a proxy variable of the API server's. Upper case wins over lower.
func ProxyVariable(api *configparse.Program, name string) configparse.Setting {
	if s := api.Env[name]; s.Value != "" {
		return s
	}
	return api.Env[strings.ToLower(name)]
}

// Proxy returns the proxy through which the API server dials one of a list of
// endpoints, or nil. gRPC reads HTTPS_PROXY whatever the scheme.
func Proxy(api *configparse.Program, endpoints []string, dialled address.Address) *url.URL {
	proxy := ProxyVariable(api, "HTTPS_PROXY")
	exempt := ProxyVariable(api, "NO_PROXY")
	// An egress selector brings its own dialer, which turns gRPC's proxy handling off.
	hasOwnDialer := api.Get("egress-selector-config-file").Value != ""
	if !proxy.Known() || exempt.Unknown || dialled.Socket() || hasOwnDialer {
		return nil
	}
	choose := (&httpproxy.Config{HTTPSProxy: proxy.Value, NoProxy: exempt.Value}).ProxyFunc()
	proxyOf := func(a address.Address) *url.URL {
		chosen, _ := choose(&url.URL{Scheme: "https", Host: a.HostPort()}) // it fails only under CGI
		return chosen
	}
	// If the first endpoint is exempt, gRPC proxies none.
	if proxyOf(address.Of(endpoints[0])) == nil {
		return nil
	}
	return proxyOf(dialled)
}

// IdentityService returns the address in a cloud config's auth-url.
func IdentityService(cloud *configparse.Program) (address.Address, bool) {
	authURL := cloud.Get("auth-url")
	parsed, err := url.Parse(authURL.Value)
	if err != nil || !authURL.Known() || parsed.Hostname() == "" {
		return address.Address{}, false
	}
	defaultPorts := map[string]string{"https": "443", "http": "80"}
	return address.Address{
		Scheme: parsed.Scheme,
		Host:   address.Canonical(parsed.Hostname()),
		Port:   cmp.Or(parsed.Port(), defaultPorts[parsed.Scheme]),
	}, true
}
