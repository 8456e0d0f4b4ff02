package configparse

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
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
	clusters, _ := p.clusters()
	return clusters
}

func (p *Program) clusters() ([]Cluster, []diag.Finding) {
	v := &validation{Program: p}
	var clusters []Cluster
	if endpoints := v.commaList("etcd-servers"); len(endpoints) > 0 {
		clusters = append(clusters, Cluster{Name: "main", Flag: "etcd-servers", Endpoints: endpoints})
	}
	const flag = "etcd-servers-overrides"
	total := 0
	for _, override := range v.commaList(flag) {
		resource, list, _ := strings.Cut(override, "#")
		endpoints := strings.Split(list, ";")
		if strings.Count(override, "#") != 1 || strings.Count(resource, "/") != 1 || slices.Contains(endpoints, "") {
			v.refuse(diag.ConfigInvalid, fmt.Sprintf("kube-apiserver exits because %q in --%s is not group/resource#url;url", override, flag),
				"Write it as /events#URL;URL, with semicolons between URLs and commas between resources.", flag)
			break
		}
		i := slices.IndexFunc(clusters, func(c Cluster) bool { return slices.Equal(c.Endpoints, endpoints) })
		if i >= 0 {
			if clusters[i].Flag == flag {
				clusters[i].Name += "," + resource
			}
			continue
		}
		if total += len(endpoints); total > maxEndpoints {
			v.found = append(v.found, tooLong(flag, v.Settings[flag].Source))
			break
		}
		clusters = append(clusters, Cluster{Name: resource, Flag: flag, Endpoints: endpoints})
	}
	return clusters, v.found
}

// commaList reads a pflag string slice, which is CSV and trims nothing.
func (v *validation) commaList(flag string) []string {
	s := v.Settings[flag]
	if !s.Known() {
		return nil
	}
	items, err := csv.NewReader(strings.NewReader(s.Value)).Read()
	if err != nil {
		v.refuse(diag.ConfigInvalid, fmt.Sprintf("kube-apiserver exits because the value of --%s has a stray quote", flag), "Delete the quotes inside the value.", flag)
		return nil
	}
	if len(items) > maxEndpoints {
		v.found = append(v.found, tooLong(flag, v.Settings[flag].Source))
		return nil
	}
	return items
}

func tooLong(flag string, at diag.Source) diag.Finding {
	at.Text = "--" + flag
	return problem(diag.ConfigUnreadable, at, fmt.Sprintf("--%s has more than this check's limit of %d items", flag, maxEndpoints), "List only the cluster's members.")
}
