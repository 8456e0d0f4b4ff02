// Package address parses and compares etcd URLs as etcd's client does.
package address

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Address is where a URL leads.
type Address struct {
	// Scheme is http, https, unix, unixs, or empty for a bare host:port.
	Scheme string
	// Host is canonical: lower case, IPs in their shortest form. For a socket it is the path.
	Host string
	Port string
}

// Parse reads an endpoint, and says why a client could not dial it.
func Parse(raw string) (Address, error) {
	for _, scheme := range []string{"unix", "unixs"} {
		if socket, ok := strings.CutPrefix(raw, scheme+":"); ok {
			return Address{Scheme: scheme, Host: strings.TrimPrefix(socket, "//")}, nil
		}
	}
	if raw == "" {
		return Address{}, errors.New("it is empty")
	}
	if strings.ContainsAny(raw, " \t\r\n") {
		return Address{}, errors.New("it holds white space")
	}
	if strings.ContainsAny(raw, `"'`) {
		return Address{}, errors.New("the quotes are part of the value")
	}
	scheme, hostPort, hasScheme := strings.Cut(raw, "://")
	if hasScheme {
		scheme = strings.ToLower(scheme)
		if scheme != "http" && scheme != "https" {
			return Address{}, fmt.Errorf("the scheme %q is neither http nor https", scheme)
		}
		if end := strings.IndexAny(hostPort, "/?#"); end >= 0 {
			hostPort = hostPort[:end]
		}
		hostPort = hostPort[strings.LastIndex(hostPort, "@")+1:]
	} else {
		scheme, hostPort = "", raw
	}
	a := Address{Scheme: scheme}
	if !strings.HasPrefix(hostPort, "[") && strings.Count(hostPort, ":") > 1 {
		if strings.Contains(hostPort, ";") {
			return a, errors.New("endpoints are separated by commas, not semicolons")
		}
		return a, errors.New("an IPv6 address needs brackets")
	}
	host, port, err := net.SplitHostPort(hostPort)
	if err != nil || port == "" {
		a.Host = Canonical(strings.Trim(hostPort, "[]:"))
		return a, errors.New("it has no port, and none is assumed")
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil {
		return a, fmt.Errorf("%q is not a port", port)
	}
	if unescaped, err := url.PathUnescape(host); err == nil {
		host = unescaped
	}
	a.Host, a.Port = Canonical(host), strconv.FormatUint(number, 10)
	return a, nil
}

// Of is Parse for callers that compare: a bad URL equals no good one.
func Of(raw string) Address {
	a, _ := Parse(raw)
	return a
}

// Canonical returns the one spelling of a host.
func Canonical(host string) string {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.Unmap().String()
	}
	return strings.ToLower(host)
}

// List splits a comma-separated list as etcd does: trimmed, without blanks.
func List(value string) []string {
	var items []string
	for item := range strings.SplitSeq(value, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// Socket reports whether the address is a Unix socket.
func (a Address) Socket() bool { return strings.HasPrefix(a.Scheme, "unix") }

// Secure reports whether the scheme itself asks for TLS.
func (a Address) Secure() bool { return a.Scheme == "https" || a.Scheme == "unixs" }

// HostPort returns what is dialled.
func (a Address) HostPort() string {
	if a.Socket() {
		return a.Host
	}
	return net.JoinHostPort(a.Host, a.Port)
}

// String returns the URL.
func (a Address) String() string {
	if a.Scheme == "" {
		return a.HostPort()
	}
	return a.Scheme + "://" + a.HostPort()
}

// ServerName returns the name that the server's certificate must hold.
func (a Address) ServerName() string {
	if a.Socket() {
		name, _, _ := strings.Cut(path.Base(a.Host), ":")
		return name
	}
	return a.Host
}

func (a Address) ip() netip.Addr {
	ip, _ := netip.ParseAddr(a.Host)
	return ip
}

// Named reports whether the host needs a resolver.
func (a Address) Named() bool {
	return !a.Socket() && a.Host != "" && a.Host != "localhost" && !a.ip().IsValid()
}

// Wildcard reports whether the host stands for all of a machine's addresses.
func (a Address) Wildcard() bool { return a.Host == "" || a.ip().IsUnspecified() }

// Loopback reports whether traffic to the address stays on the machine.
func (a Address) Loopback() bool {
	return a.Socket() || a.Host == "localhost" || a.ip().IsLoopback() || a.Wildcard()
}

// SameOnEveryHost reports whether the address means "this machine" wherever it is dialled.
func (a Address) SameOnEveryHost() bool {
	return a.Socket() || a.Wildcard() || a.Host == "localhost" || a.Host == "127.0.0.1" || a.Host == "::1"
}

// Hosts maps names to the addresses that they were seen to resolve to.
type Hosts map[string][]string

// IPs returns the addresses of a's host, or none for an unresolved name.
func (h Hosts) IPs(a Address) []string {
	switch {
	case a.Host == "localhost":
		return []string{"127.0.0.1", "::1"}
	case a.Named():
		return h[a.Host]
	}
	return []string{a.Host}
}

// SameHost reports whether two addresses are known to be on one host.
func (h Hosts) SameHost(a, b Address) bool {
	if a.Host == b.Host {
		return true
	}
	others := h.IPs(b)
	return slices.ContainsFunc(h.IPs(a), func(ip string) bool { return slices.Contains(others, ip) })
}

// Same reports whether two addresses are known to be one socket, whatever their schemes.
func (h Hosts) Same(a, b Address) bool { return a.Port == b.Port && h.SameHost(a, b) }

// Among reports whether any of urls is the same socket as a.
func (h Hosts) Among(a Address, urls []string) bool {
	return slices.ContainsFunc(urls, func(u string) bool { return h.Same(a, Of(u)) })
}

// ServerURL reads one of the server's own URLs, as strictly as types.NewURLs.
func ServerURL(raw string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(raw))
	switch {
	case err != nil && strings.Contains(raw, "://"):
		return nil, errors.Unwrap(err)
	case err != nil || !slices.Contains([]string{"http", "https", "unix", "unixs"}, u.Scheme):
		return nil, errors.New("it must start with http://, https://, unix:// or unixs://")
	case strings.HasPrefix(u.Scheme, "unix"):
		return u, nil
	}
	if _, _, err := net.SplitHostPort(u.Host); err != nil {
		return nil, errors.New("it must have the form host:port, with an IPv6 address in brackets")
	}
	if u.Path != "" {
		return nil, errors.New("it must not have a path, not even a lone slash")
	}
	return u, nil
}

// OfMember returns the client URL at which another host can ask a member, or
// nothing. A URL such as http://localhost:2379 leads to the member only if its
// peer URL shows that the whole cluster is on one host.
func OfMember(clientURLs, peerURLs []string) string {
	for _, url := range clientURLs {
		if !Of(url).SameOnEveryHost() {
			return url
		}
	}
	if len(clientURLs) > 0 && len(peerURLs) > 0 && Of(peerURLs[0]).SameOnEveryHost() {
		return clientURLs[0]
	}
	return ""
}
