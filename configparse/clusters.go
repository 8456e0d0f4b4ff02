package configparse

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/text"
)

const (
	serversFlag   = "etcd-servers"
	overridesFlag = "etcd-servers-overrides"
)

// Cluster is one list of endpoints that the API server balances over.
type Cluster struct {
	// Name is "main", or the overridden resources, such as "/events".
	Name string
	// Flag is the setting that holds the endpoints.
	Flag      string
	Endpoints []string
}

// Clusters returns the API server's main cluster and each distinct override.
// A list that is unknown or malformed is left out; [Program.Validate] says why.
func (p *Program) Clusters() []Cluster {
	v := &validation{Program: p}
	return v.readClusters()
}

// readClusters returns the clusters, and reports the lists that it leaves out.
func (v *validation) readClusters() []Cluster {
	var clusters []Cluster
	if endpoints := v.readStringSlice(serversFlag); len(endpoints) > 0 {
		clusters = append(clusters, Cluster{Name: "main", Flag: serversFlag, Endpoints: endpoints})
	}
	overrideEndpoints := 0
	for _, override := range v.readStringSlice(overridesFlag) {
		cluster, valid := parseOverride(override)
		if !valid {
			v.refuse(
				fmt.Sprintf("kube-apiserver exits because %q in --%s is not group/resource#url;url",
					override, overridesFlag),
				"Write it as /events#URL;URL, with semicolons between URLs and commas between resources.",
				overridesFlag)
			break
		}
		same := slices.IndexFunc(clusters, func(c Cluster) bool {
			return slices.Equal(c.Endpoints, cluster.Endpoints)
		})
		if same >= 0 {
			if clusters[same].Flag == overridesFlag {
				clusters[same].Name += "," + cluster.Name
			}
			continue
		}
		overrideEndpoints += len(cluster.Endpoints)
		if overrideEndpoints > text.MaxItems {
			v.add(tooManyItems(overridesFlag, v.Settings[overridesFlag].Source))
			break
		}
		clusters = append(clusters, cluster)
	}
	return clusters
}

// parseOverride reads group/resource#url;url.
func parseOverride(override string) (cluster Cluster, valid bool) {
	resource, list, _ := strings.Cut(override, "#")
	endpoints := strings.Split(list, ";")
	valid = strings.Count(override, "#") == 1 &&
		strings.Count(resource, "/") == 1 &&
		!slices.Contains(endpoints, "")
	return Cluster{Name: resource, Flag: overridesFlag, Endpoints: endpoints}, valid
}

// readStringSlice reads a list as pflag does, which is as CSV and trims nothing.
func (v *validation) readStringSlice(flag string) []string {
	s := v.Settings[flag]
	if !s.Known() {
		return nil
	}
	items, err := csv.NewReader(strings.NewReader(s.Value)).Read()
	if err != nil {
		v.refuse(
			fmt.Sprintf("kube-apiserver exits because the value of --%s has a stray quote", flag),
			"Delete the quotes inside the value.",
			flag)
		return nil
	}
	if len(items) > text.MaxItems {
		v.add(tooManyItems(flag, s.Source))
		return nil
	}
	return items
}
