package etcdcheck

import (
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

const mainCluster = "main"

// cluster joins one list of the API server's endpoints with the local members that belong to it.
type cluster struct {
	configparse.Cluster
	// members are indexes into Config.Etcd.
	members []int
	// seen and listed are filled in by the judge.
	seen   membership.Cluster
	listed []membership.Member
}

// urls returns the URLs in a setting, or none if they cannot be relied on.
func urls(p *configparse.Program, flag string) []string {
	if s := p.Get(flag); s.Known() {
		return address.List(s.Value)
	}
	return nil
}

// listeners returns the URLs at which a member accepts connections, for "client" or "peer".
func listeners(p *configparse.Program, kind string) []string {
	if p.Container == nil || !p.Container.OwnNetwork {
		return urls(p, "listen-"+kind+"-urls")
	}
	// Published ports decide, and the advertised URLs are the best sign of them.
	if kind == "peer" {
		return urls(p, "initial-advertise-peer-urls")
	}
	return urls(p, "advertise-client-urls")
}

// peersOf returns the peer URLs in initial-cluster that are not the member's own.
func peersOf(p *configparse.Program) []string {
	var peers []string
	own := urls(p, "initial-advertise-peer-urls")
	entries := urls(p, "initial-cluster")
	// The URL tells its own entry better than the name, which may be another node's by mistake.
	byURL := slices.ContainsFunc(entries, func(entry string) bool { return slices.Contains(own, entry[strings.Index(entry, "=")+1:]) })
	for _, entry := range entries {
		if name, url, ok := strings.Cut(entry, "="); ok && (byURL || name != p.Get("name").Value) && !slices.Contains(own, url) {
			peers = append(peers, url)
		}
	}
	return peers
}

func ports(lists ...[]string) []string {
	var out []string
	for _, url := range slices.Concat(lists...) {
		if port := address.Of(url).Port; port != "" {
			out = append(out, port)
		}
	}
	return out
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(x string) bool { return slices.Contains(b, x) })
}

// topology assigns each local member to a cluster: by address, by port, by the
// word "event" in its name, and last to the main one.
func topology(cfg *configparse.Config) []*cluster {
	var clusters []*cluster
	if cfg.APIServer != nil {
		for _, c := range cfg.APIServer.Clusters() {
			clusters = append(clusters, &cluster{Cluster: c})
		}
	}
	if len(clusters) == 0 || clusters[0].Name != mainCluster {
		clusters = slices.Insert(clusters, 0, &cluster{Cluster: configparse.Cluster{Name: mainCluster}})
	}
	forEvents := func(p *configparse.Program) bool {
		return strings.Contains(p.Get("name").Value+p.Source.File, "-events") || strings.HasPrefix(p.Get("name").Value, "events")
	}
	tests := []func(*cluster, *configparse.Program) bool{
		func(c *cluster, p *configparse.Program) bool {
			return slices.ContainsFunc(listeners(p, "client"), func(url string) bool { return address.Hosts{}.Among(address.Of(url), c.Endpoints) })
		},
		func(c *cluster, p *configparse.Program) bool {
			return overlap(ports(c.Endpoints), ports(listeners(p, "client")))
		},
		func(c *cluster, p *configparse.Program) bool {
			return len(c.members) == 0 && forEvents(p) == (c.Name != mainCluster)
		},
		func(c *cluster, p *configparse.Program) bool {
			return len(c.members) > 0 && overlap(peersOf(cfg.Etcd[c.members[0]]), urls(p, "initial-advertise-peer-urls"))
		},
	}
	placed := make([]bool, len(cfg.Etcd))
	for _, belongs := range tests {
		for i, p := range cfg.Etcd {
			if at := slices.IndexFunc(clusters, func(c *cluster) bool { return !placed[i] && belongs(c, p) }); at >= 0 {
				placed[i], clusters[at].members = true, append(clusters[at].members, i)
			}
		}
	}
	for i, p := range cfg.Etcd {
		if !placed[i] {
			clusters = append(clusters, &cluster{Cluster: configparse.Cluster{Name: p.Get("name").Value}, members: []int{i}})
		}
	}
	return clusters
}

// usesTLS says how the API server dials a cluster: the first endpoint decides for all.
func usesTLS(api *configparse.Program, c *cluster) bool {
	if len(c.Endpoints) == 0 {
		return false
	}
	first := address.Of(c.Endpoints[0])
	hasFiles := api.Get("etcd-cafile").Value+api.Get("etcd-certfile").Value+api.Get("etcd-keyfile").Value != ""
	return first.Secure() || first.Scheme != "http" && hasFiles
}

// listenerFor returns the listen URL that takes connections to a. Own are the node's other addresses.
func listenerFor(a address.Address, listen []string, hosts address.Hosts, own []string) (string, bool) {
	var found []string
	for _, url := range listen {
		l := address.Of(url)
		isOwn := a.Loopback() || overlap(hosts.IPs(a), own) || slices.Contains(own, a.Host)
		if hosts.Same(a, l) || l.Port == a.Port && !l.Socket() && (l.Wildcard() && isOwn || a.Wildcard() && l.Everywhere()) {
			found = append(found, url)
		}
	}
	if len(found) == 0 {
		return "", false
	}
	// One address may be listed with both schemes.
	return found[max(0, slices.IndexFunc(found, func(url string) bool { return address.Of(url).Secure() == a.Secure() }))], true
}

// ownHosts returns the hosts by which a member says that it is known.
func ownHosts(p *configparse.Program) []string {
	var hosts []string
	for _, flag := range []string{"advertise-client-urls", "initial-advertise-peer-urls", "listen-client-urls", "listen-peer-urls"} {
		for _, url := range urls(p, flag) {
			hosts = append(hosts, address.Of(url).Host)
		}
	}
	return hosts
}
