package etcdcheck

import (
	"crypto/x509"
	"fmt"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/probe"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/internal/redact"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
	"github.com/etcdpreflight/etcdpreflight/membership"
	"github.com/etcdpreflight/etcdpreflight/tlsutil"
)

// This file compares what the API server dials with where etcd listens.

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
	corrected := e.addr
	var n *note
	switch {
	case mixed:
		n = e.report(diag.EndpointSchemeMismatch,
			fmt.Sprintf("--%s mixes schemes: the first endpoint, %s, makes the API server use %s for %s too", e.cluster.Flag, e.cluster.Endpoints[0], transport[e.secure], e.url),
			fmt.Sprintf("Give all endpoints the scheme that etcd listens with%s.", words.In(e.setting.File)), evidence...)
		if e.outcome != works {
			return true
		}
		serverSecure = e.secure
	case known && serverSecure != e.secure:
		n = e.report(diag.EndpointSchemeMismatch, fmt.Sprintf("the API server speaks %s to %s, but etcd serves %s there", transport[e.secure], e.addr.HostPort(), transport[serverSecure]),
			"Use the same scheme on both sides; for https, etcd needs cert-file and key-file, and the API server --etcd-cafile, --etcd-certfile and --etcd-keyfile.", evidence...)
	default:
		return false
	}
	// Falling back to plaintext is the user's decision, and TLS needs certificates.
	if corrected.Scheme = "https"; serverSecure && !e.addr.Socket() && e.facts.API.CA.Path != "" {
		e.change(n, corrected.String())
	}
	return true
}

func (e *endpoint) loadBalanced() bool {
	return slices.ContainsFunc(e.opts.LoadBalancers, func(lb string) bool { return e.hosts.Same(e.addr, address.Of(lb)) })
}

// elsewhere returns the member of another node that listens at the endpoint.
func (e *endpoint) elsewhere() *member {
	for _, node := range e.nodes {
		for _, m := range node.members {
			if _, ok := listenerFor(e.addr, listeners(m.Program, "client"), e.hosts, ownHosts(m.Program)); ok && node != e.judge && !e.addr.Everywhere() &&
				slices.Contains(ownHosts(m.Program), e.addr.Host) {
				return m
			}
		}
	}
	return nil
}

// knownMembers are the cluster's members whose settings are at hand, on any node.
func (e *endpoint) knownMembers() []*member {
	var all []*member
	for _, node := range append([]*judge{e.judge}, e.nodes...) {
		for _, m := range node.members {
			if m.cluster.Name == e.cluster.Name && !m.standby && !m.Pending && !slices.Contains(all, m) {
				all = append(all, m)
			}
		}
	}
	return all
}

// nobodyListens reports whether the evidence shows that no member serves the endpoint.
// Culprit is the member whose listen URLs it was probably meant to match.
func (e *endpoint) nobodyListens() (certain bool, culprit *member) {
	unresolved := func(a address.Address) bool { return len(e.hosts.IPs(a)) == 0 }
	members := e.knownMembers()
	for _, m := range members {
		listen := listeners(m.Program, "client")
		onItsHost := slices.ContainsFunc(ownHosts(m.Program), func(host string) bool {
			a := address.Address{Host: host}
			return !a.Everywhere() && e.hosts.SameHost(a, e.addr)
		}) || e.addr.Everywhere() && slices.Contains(e.members, m)
		if len(listen) == 0 {
			return false, nil
		}
		samePort := slices.ContainsFunc(listen, func(url string) bool {
			a := address.Of(url)
			return a.Port == e.addr.Port && (a.Wildcard() && len(e.facts.Addresses) == 0 || unresolved(e.addr) && !a.Everywhere())
		})
		if samePort {
			return false, nil
		}
		// Several members on one host differ only by port.
		if onItsHost && !slices.ContainsFunc(peersOf(m.Program), func(url string) bool { return e.hosts.SameHost(address.Of(url), e.addr) }) && len(e.cluster.listed) <= 1 ||
			onItsHost && !e.addr.Everywhere() {
			return true, m
		}
		if onItsHost {
			culprit = m
		}
	}
	if unresolved(e.addr) {
		return false, nil
	}
	mayBe := func(url string) bool { return unresolved(address.Of(url)) || e.hosts.SameHost(address.Of(url), e.addr) }
	if len(e.cluster.listed) > 0 {
		for _, m := range e.cluster.listed {
			onHost := slices.ContainsFunc(m.PeerURLs, mayBe) && (reachableURL(m) == "" || e.isDownAndUndialled(m))
			if e.hosts.Among(e.addr, m.ClientURLs) || onHost || slices.ContainsFunc(m.ClientURLs, func(url string) bool { return unresolved(address.Of(url)) }) {
				return false, nil
			}
		}
		if len(members) == 1 && len(e.cluster.listed) == 1 {
			culprit = members[0]
		}
		return true, culprit
	}
	for _, m := range members {
		peers := peersOf(m.Program)
		// Peers on a network of their own say nothing about client addresses.
		separate := len(peers) > len(members)-1 && !slices.ContainsFunc(urls(m.Program, "initial-advertise-peer-urls"), func(peer string) bool {
			return slices.ContainsFunc(urls(m.Program, "advertise-client-urls"), func(url string) bool { return e.hosts.SameHost(address.Of(url), address.Of(peer)) })
		})
		if slices.ContainsFunc(peers, mayBe) || separate || m.Get("initial-cluster").Value == "" || m.Get("initial-cluster").Unknown && len(e.cluster.Endpoints) > 1 {
			return false, nil
		}
	}
	if len(members) == 0 {
		return false, nil
	}
	return true, members[0]
}

// isDownAndUndialled reports whether the endpoint may be another address of a member that is down.
func (e *endpoint) isDownAndUndialled(m membership.Member) bool {
	return !slices.ContainsFunc(m.ClientURLs, func(url string) bool { return e.hosts.Among(address.Of(url), e.cluster.Endpoints) }) &&
		!slices.ContainsFunc(e.cluster.seen.Views, func(v membership.View) bool { return v.ID == m.ID && v.Health != membership.Down })
}

func (e *endpoint) notServed() bool {
	if e.local != nil || e.loadBalanced() || e.api.Pending || e.addr.Socket() || e.elsewhere() != nil ||
		e.probe != nil && (!e.failure().Unconnected() || e.failure() == probe.DNS) {
		return false
	}
	certain, culprit := e.nobodyListens()
	if !certain || e.probe == nil && !e.Offline && culprit == nil {
		if e.Offline && !e.hosts.Among(e.addr, e.servedURLs()) {
			e.skip("listener of "+e.url, "the settings of the member there are not at hand")
		}
		return false
	}
	if culprit == nil || len(e.cluster.Endpoints) > 1 && !slices.Contains(ownHosts(culprit.Program), e.addr.Host) && e.othersServed() {
		e.noSuchMember()
	} else {
		e.listensElsewhere(culprit)
	}
	return true
}

// othersServed reports whether the local member already has an endpoint of its own.
func (e *endpoint) othersServed() bool {
	return slices.ContainsFunc(e.servedURLs(), func(url string) bool { return e.hosts.Among(address.Of(url), e.cluster.Endpoints) })
}

func (e *endpoint) noSuchMember() {
	var served []string
	allDialled := len(e.cluster.listed) > 0
	evidence := diag.Source{}
	for _, m := range e.cluster.listed {
		served = append(served, m.ClientURLs...)
		allDialled = allDialled && slices.ContainsFunc(m.ClientURLs, func(url string) bool { return e.hosts.Among(address.Of(url), e.cluster.Endpoints) })
		evidence = m.Source
	}
	evidence.Text = "the members serve " + words.List(served)
	if len(served) == 0 && len(e.knownMembers()) > 0 {
		evidence = e.knownMembers()[0].Get("initial-cluster").At("")
	}
	n := e.report(diag.EndpointNotServed, fmt.Sprintf("the API server dials %s, and no member is there: the address is wrong, or its member was removed", e.addr.HostPort()),
		fmt.Sprintf("List the members' client URLs in --%s%s. If the address is a load balancer, start it and declare it as one.", e.cluster.Flag, words.In(e.setting.File)), evidence)
	if allDialled {
		e.remove(n)
	}
}

// listensElsewhere picks the side to edit: the one that the server certificate contradicts.
func (e *endpoint) listensElsewhere(m *member) {
	setting, listen := m.Get("listen-client-urls"), listeners(m.Program, "client")
	best := listen[max(0, slices.IndexFunc(listen, func(url string) bool { return e.hosts.SameHost(address.Of(url), e.addr) }),
		slices.IndexFunc(listen, func(url string) bool {
			return !address.Of(url).Everywhere() && !slices.Contains(ownHosts(m.Program), e.addr.Host)
		}))]
	target := address.Of(best)
	var hostPorts []string
	for _, url := range listen {
		hostPorts = append(hostPorts, address.Of(url).HostPort())
	}
	n := e.report(diag.EndpointNotServed, fmt.Sprintf("the API server dials %s, but etcd listens on %s", e.addr.HostPort(), words.List(hostPorts)),
		fmt.Sprintf("Make the two agree: either dial %s%s, or add %s to listen-client-urls%s and to the server certificate. If %s is a load balancer, declare it as one.",
			best, words.In(e.setting.File), e.addr, words.In(setting.File), e.addr.HostPort()), setting.At(best))
	cert := m.Server.Cert
	dialledIn, listenIn := certifies(cert, e.addr.Host), certifies(cert, target.Host)
	wanted := address.Address{Scheme: target.Scheme, Host: e.addr.Host, Port: target.Port}
	switch {
	case target.Secure() != e.secure:
	case target.Wildcard() && target.Port != e.addr.Port || e.hosts.SameHost(target, e.addr):
		e.change(n, wanted.String())
	case listenIn && !dialledIn:
		e.change(n, best)
		n.Fix += fmt.Sprintf(" The server certificate %s is for %s, and not for %s.", cert.Path, target.Host, e.addr.Host)
	case dialledIn && target.Port == e.addr.Port && target.Everywhere() && slices.Contains(ownHosts(m.Program), e.addr.Host):
		n.Fix = fmt.Sprintf("Add %s to listen-client-urls%s, and restart etcd.", wanted, words.In(setting.File))
		n.Edits = setting.Replace(best, best+","+wanted.String())
	case dialledIn && !listenIn && target.Port == e.addr.Port:
		n.Fix = fmt.Sprintf("Change %s to %s%s, and restart etcd. The server certificate %s is for %s, and not for %s.", best, wanted, words.In(setting.File), cert.Path, e.addr.Host, target.Host)
		if n.Edits = setting.Replace(best, wanted.String()); n.Edits != nil {
			n.Edits = append(n.Edits, m.Get("advertise-client-urls").Replace(best, wanted.String())...)
		}
	}
	if !slices.Contains(e.members, m) && len(n.Edits) > 0 && n.Edits[0].File != e.setting.File {
		n.Edits = nil // the file is on another node
	}
}

func leafOf(file tlsutil.File) *x509.Certificate {
	if len(file.Certificates) == 0 {
		return nil
	}
	leaf, _ := x509.ParseCertificate(file.Certificates[0]) // nil for a damaged observation
	return leaf
}

func certifies(file tlsutil.File, host string) bool {
	leaf := leafOf(file)
	return leaf != nil && leaf.VerifyHostname(host) == nil
}

func commonName(file tlsutil.File) string {
	if leaf := leafOf(file); leaf != nil {
		return leaf.Subject.CommonName
	}
	return ""
}

func grantCommands(user string) string {
	return strings.Join([]string{
		redact.Command("etcdctl", "user", "add", "--no-password", "--", user),
		redact.Command("etcdctl", "user", "grant-role", "--", user, "root"),
	}, "\n")
}
