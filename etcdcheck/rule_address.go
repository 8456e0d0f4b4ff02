package etcdcheck

import (
	"fmt"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/probe"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

// This file judges the form of an endpoint: its syntax, proxy, port and scheme.

func (e *endpoint) failure() probe.Failure {
	if e.probe == nil {
		return ""
	}
	return e.probe.Failure
}

// change makes a note's fix the replacement of the endpoint.
func (e *endpoint) change(n *note, to string) {
	if slices.Contains(e.cluster.Endpoints, to) {
		e.remove(n)
		return
	}
	n.Fix, n.Edits = fmt.Sprintf("Change %s to %s%s.", e.url, to, words.In(e.dialled().File)), e.setting.Replace(e.url, to)
}

func (e *endpoint) remove(n *note) {
	n.Fix, n.Edits = fmt.Sprintf("Delete %s from --%s%s.", e.url, e.cluster.Flag, words.In(e.setting.File)), e.setting.Replace(e.url, "")
}

func (e *endpoint) invalid(err error) {
	n := e.report(diag.EndpointInvalid, fmt.Sprintf("the API server cannot dial %q: %v", e.url, err),
		fmt.Sprintf("Write it as https://HOST:2379%s, with an IPv6 address in brackets and no spaces in the list.", words.In(e.setting.File)))
	for _, url := range e.servedURLs() {
		a := address.Of(url)
		if e.url == a.Scheme+"://"+a.Host+":"+a.Port || strings.TrimSuffix(e.url, "/") == strings.TrimSuffix(url, ":"+a.Port) {
			e.change(n, url)
		}
	}
}

// servedURLs are the client URLs at which the cluster is known to serve.
func (e *endpoint) servedURLs() []string {
	var all []string
	for _, i := range e.cluster.members {
		all = append(all, listeners(e.members[i].Program, "client")...)
	}
	for _, m := range e.cluster.listed {
		all = append(all, m.ClientURLs...)
	}
	return all
}

func (e *endpoint) proxied() bool {
	proxy := proxyFor(e.api, e.cluster, e.addr)
	if proxy == nil {
		return false
	}
	n := e.report(diag.EndpointProxied, fmt.Sprintf("the API server's HTTPS_PROXY sends its connection to %s through %s", e.addr.HostPort(), proxy.Host),
		fmt.Sprintf("Add %s to NO_PROXY%s; a CIDR does not cover a host name.", e.addr.Host, words.In(proxyVariable(e.api, "HTTPS_PROXY").File)),
		proxyVariable(e.api, "HTTPS_PROXY").At(""))
	if e.probe == nil {
		n.Severity, e.outcome = diag.Warning, undecided // the proxy may well reach etcd
	}
	return e.probe != nil && e.probe.View.ID == "" && e.failure() != probe.TLS
}

func (e *endpoint) wrongPort() bool {
	if e.local != nil {
		return false
	}
	kind, right := "", ""
	var evidence []diag.Source
	for _, m := range e.members {
		for _, flag := range []string{"listen-peer-urls", "listen-metrics-urls", "listen-client-http-urls"} {
			if url, ok := listenerFor(e.addr, urls(m.Program, flag), e.hosts, append(ownHosts(m.Program), e.facts.Addresses...)); ok && !m.Get(flag).Unknown {
				kind, evidence = strings.TrimSuffix(strings.TrimPrefix(flag, "listen-"), "-urls"), []diag.Source{m.Get(flag).At(url)}
			}
		}
		if kind == "" && e.hosts.Among(e.addr, peersOf(m.Program)) {
			kind, evidence = "peer", []diag.Source{m.Get("initial-cluster").At("")}
		}
	}
	if kind == "" && slices.ContainsFunc(e.cluster.listed, func(m membership.Member) bool { return e.hosts.Among(e.addr, m.PeerURLs) }) {
		kind = "peer"
	}
	if kind == "" && e.failure() == probe.HTTPOnly {
		kind = "peer, metrics or HTTP-only"
	}
	// A stale entry of initial-cluster proves nothing against a port that serves as a member's client port.
	if kind == "" || e.outcome == works && slices.ContainsFunc(e.cluster.listed, func(m membership.Member) bool { return e.hosts.Among(e.addr, m.ClientURLs) }) {
		return false
	}
	n := e.report(diag.EndpointWrongPort, fmt.Sprintf("the API server dials %s, which is etcd's %s port and not its client port", e.addr.HostPort(), kind),
		fmt.Sprintf("Change the port%s to the one in etcd's listen-client-urls, usually 2379.", words.In(e.setting.File)), evidence...)
	for _, url := range e.servedURLs() {
		if a := address.Of(url); e.hosts.SameHost(a, e.addr) && a.Secure() == e.secure {
			right = url
		}
	}
	if right != "" {
		e.change(n, right)
	}
	return true
}

func (e *endpoint) schemeMismatch() bool {
	serverSecure, known := e.failure() == probe.WantsTLS, e.failure() == probe.WantsTLS || e.failure() == probe.WantsPlain
	var evidence []diag.Source
	if e.local != nil {
		evidence = []diag.Source{e.local.Get("listen-client-urls").At(e.listenURL)}
		if e.probe == nil || e.failure().Unconnected() {
			serverSecure, known = address.Of(e.listenURL).Secure(), true
		}
	}
	mixed := e.addr.Scheme != "" && e.addr.Scheme != "unix" && e.addr.Secure() != e.secure
	transport := map[bool]string{true: "TLS", false: "plaintext"}
	var n *note
	switch {
	case mixed:
		n = e.report(diag.EndpointSchemeMismatch,
			fmt.Sprintf("--%s mixes schemes: the first endpoint, %s, makes the API server use %s for %s too", e.cluster.Flag, e.cluster.Endpoints[0], transport[e.secure], e.url),
			fmt.Sprintf("Give all endpoints the scheme that etcd listens with%s.", words.In(e.setting.File)), evidence...)
		serverSecure = e.secure
	case known && serverSecure != e.secure:
		n = e.report(diag.EndpointSchemeMismatch, fmt.Sprintf("the API server speaks %s to %s, but etcd serves %s there", transport[e.secure], e.addr.HostPort(), transport[serverSecure]),
			"Use the same scheme on both sides; for https, etcd needs cert-file and key-file, and the API server --etcd-cafile, --etcd-certfile and --etcd-keyfile.", evidence...)
	default:
		return false
	}
	// Falling back to plaintext is the user's decision, and TLS needs certificates.
	if !serverSecure || e.addr.Scheme != "http" || e.facts.API.CA.Path == "" {
		return true
	}
	// All at once, since a list that is half corrected mixes schemes.
	n.Fix = fmt.Sprintf("Change http to https in each endpoint%s.", words.In(e.setting.File))
	for _, url := range e.cluster.Endpoints {
		if rest, plain := strings.CutPrefix(url, "http://"); plain {
			n.Edits, n.explains = append(n.Edits, e.setting.Replace(url, "https://"+rest)...), append(n.explains, urlTopic(url))
		}
	}
	return true
}
