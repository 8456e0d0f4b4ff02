// Package topology reads from settings alone who dials whom: which local member
// belongs to which cluster, where it listens, and how the API server connects.
// Gathering and judging both go by it, so that they agree.
package topology

import (
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
)

// Main is the name of the cluster in --etcd-servers.
const Main = "main"

// Cluster joins one list of the API server's endpoints with the local members that belong to it.
type Cluster struct {
	configparse.Cluster
	// Members are indexes into Config.Etcd.
	Members []int
}

// Resources returns the directories that an override's resources are stored in, and none for the main cluster.
func (c Cluster) Resources() []string {
	if c.Name == Main {
		return nil
	}
	var directories []string
	for groupResource := range strings.SplitSeq(c.Name, ",") {
		_, resource, _ := strings.Cut(groupResource, "/")
		directories = append(directories, resource)
	}
	return directories
}

// Clusters returns the main cluster, even if nothing is known of it, then the
// overrides, and last one for each local member that belongs to none of those.
func Clusters(cfg *configparse.Config) []Cluster {
	var clusters []Cluster
	if cfg.APIServer != nil {
		for _, c := range cfg.APIServer.Clusters() {
			clusters = append(clusters, Cluster{Cluster: c})
		}
	}
	if len(clusters) == 0 || clusters[0].Name != Main {
		clusters = slices.Insert(clusters, 0, named(Main))
	}

	isPeerOfMember := func(c Cluster, member *configparse.Program) bool {
		advertised := List(member, "initial-advertise-peer-urls")
		return len(c.Members) > 0 && Overlap(OtherPeers(cfg.Etcd[c.Members[0]]), advertised)
	}
	// Each sign is tried on all members before a weaker one is.
	signs := []func(Cluster, *configparse.Program) bool{dialsAddress, dialsPort, fitsByName, isPeerOfMember}
	placed := make([]bool, len(cfg.Etcd))
	for _, sign := range signs {
		for i, member := range cfg.Etcd {
			if placed[i] {
				continue
			}
			if at := slices.IndexFunc(clusters, func(c Cluster) bool { return sign(c, member) }); at >= 0 {
				clusters[at].Members = append(clusters[at].Members, i)
				placed[i] = true
			}
		}
	}
	for i, member := range cfg.Etcd {
		if !placed[i] {
			clusters = append(clusters, named(member.Get("name").Value, i))
		}
	}
	return clusters
}

func named(name string, members ...int) Cluster {
	return Cluster{Cluster: configparse.Cluster{Name: name}, Members: members}
}

func dialsAddress(c Cluster, member *configparse.Program) bool {
	return slices.ContainsFunc(ClientListeners(member), func(url string) bool {
		return address.Hosts{}.Among(address.Of(url), c.Endpoints)
	})
}

func dialsPort(c Cluster, member *configparse.Program) bool {
	return Overlap(Ports(c.Endpoints), Ports(ClientListeners(member)))
}

// fitsByName gives a cluster that has no member yet the one whose name suits it:
// installers put "events" in the name of an override's member, or of its file.
func fitsByName(c Cluster, member *configparse.Program) bool {
	name := member.Get("name").Value
	forEvents := strings.HasPrefix(name, "events") || strings.Contains(name+member.Source.File, "-events")
	isOverride := c.Name != Main
	return len(c.Members) == 0 && forEvents == isOverride
}
