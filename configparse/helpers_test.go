package configparse_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
)

type files map[string]string

func (f files) parse() *configparse.Config {
	var list []configparse.File
	for _, path := range slices.Sorted(maps.Keys(f)) {
		list = append(list, configparse.File{Path: path, Data: append([]byte{}, f[path]...)})
	}
	return configparse.Parse("", list...)
}

func programs(cfg *configparse.Config) []*configparse.Program {
	all := slices.Concat(cfg.Etcd, cfg.Cloud)
	if cfg.APIServer != nil {
		all = append(all, cfg.APIServer)
	}
	return all
}

// stated lists each setting that a file states, as "flag=value file:line".
func stated(cfg *configparse.Config) []string {
	var out []string
	for _, p := range programs(cfg) {
		for _, flag := range slices.Sorted(maps.Keys(p.Settings)) {
			s := p.Settings[flag]
			if s.Origin == configparse.OriginDefault {
				continue
			}
			if s.Unknown {
				s.Value = "?"
			}
			out = append(out, fmt.Sprintf("%s=%s %s", flag, s.Value, s.Source))
		}
	}
	return out
}

func findings(cfg *configparse.Config) []diag.Finding {
	all := slices.Clone(cfg.Findings)
	for _, p := range programs(cfg) {
		all = append(all, p.Validate()...)
	}
	return all
}

// verdicts lists each finding as "severity code file:line".
func verdicts(cfg *configparse.Config) []string {
	var out []string
	for _, f := range findings(cfg) {
		out = append(out, strings.TrimSpace(fmt.Sprintf("%s %s %s", f.Severity, f.Code, f.Evidence[0])))
	}
	return out
}

func unit(lines ...string) string { return "[Service]\n" + strings.Join(lines, "\n") + "\n" }

func pod(name, container string) string {
	return "apiVersion: v1\n" +
		"kind: Pod\n" +
		"metadata: {name: " + name + "}\n" +
		"spec:\n" +
		"  containers:\n" +
		"  - " + strings.ReplaceAll(container, "\n", "\n    ") + "\n"
}

func kubeadm(version, body string) string {
	return "apiVersion: kubeadm.k8s.io/" + version + "\nkind: ClusterConfiguration\n" + body + "\n"
}
