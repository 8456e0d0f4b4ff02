package configparse

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/flags"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/kubeadm"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/text"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/yamlnode"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
)

// FromKubeadm reads kubeadm's own typed values, or anything else with their
// JSON form: a ClusterConfiguration and, optionally, an InitConfiguration.
// Certificates are looked for on this machine unless the caller changes
// [Config.Root], [Config.Files] or [Config.Detached].
func FromKubeadm(documents ...any) (*Config, error) {
	var encoded strings.Builder
	for _, value := range documents {
		data, err := json.MarshalIndent(value, "", " ")
		if err != nil {
			return nil, fmt.Errorf("encode the kubeadm configuration: %w", err)
		}
		fmt.Fprintf(&encoded, "---\n%s\n", data)
	}
	roots, refusal := yamlnode.ParseGenerated(encoded.String())
	if refusal != nil {
		return nil, fmt.Errorf("read the kubeadm configuration: %s", refusal.Summary)
	}

	l := &loader{files: &fileSet{}} // the zero tree is this machine's
	l.notes.Add(l.addKubeadm(kubeadm.Read(roots)).Notes)
	cfg := l.finish()
	if cfg.APIServer == nil && len(cfg.Findings) == 0 {
		return nil, fmt.Errorf("%w: none of the values is a ClusterConfiguration", ErrNotFound)
	}
	return cfg, nil
}

// addKubeadm takes on the programs that kubeadm would write manifests for.
func (l *loader) addKubeadm(config kubeadm.Config) outcome {
	out := reported(config.Findings...)
	l.config.UnpinnedJoin = cmp.Or(config.UnpinnedJoin, l.config.UnpinnedJoin)
	if config.V1Alpha != nil {
		out.merge(l.unsupported(*config.V1Alpha,
			`a kubeadm v1alpha config, and those are out of scope; "kubeadm config migrate" converts it`))
	}
	if config.APIServer == nil {
		return out
	}

	apiServer := buildAPIServer(config.APIServer.Invocation)
	apiServer.complete(config.APIServer)
	if config.Etcd != nil {
		etcd := l.buildEtcd(command{Invocation: config.Etcd.Invocation, rank: rankKubeadm})
		etcd.complete(config.Etcd)
		useLocalEtcd(apiServer.Program, etcd.Program)
		out.merge(l.add(etcd, rankKubeadm, ""))
	}
	out.merge(l.add(apiServer, rankKubeadm, ""))
	return out
}

// complete adds the flags that kubeadm writes, unless extraArgs has set them.
func (b *builder) complete(component *kubeadm.Component) {
	b.Generated = true
	b.Version = cmp.Or(b.Version, component.Version)
	b.OldestVersion, b.NewestVersion = component.Versions.Bounds()
	b.IgnoresEtcdVersion = component.IgnoresEtcdVersion
	for _, assignment := range component.Stated {
		b.shadowVariable(assignment.Flag, component.Env)
		if !b.has(assignment.Flag) {
			b.set(assignment, OriginFlag)
		}
	}
	for flag, value := range component.Generated {
		b.shadowVariable(flag, component.Env)
		if b.has(flag) {
			continue
		}
		b.Settings[flag] = Setting{
			Value:   text.Unmark(value),
			Source:  diag.Source{File: b.Source.File, Line: b.Source.Line},
			Origin:  OriginDefault,
			Unknown: strings.Contains(value, text.RuntimeMark),
		}
	}
}

// shadowVariable makes room for a flag that kubeadm writes even if extraEnvs has its variable.
func (b *builder) shadowVariable(flag string, env text.Environment) {
	name := flags.Variable(flag)
	value, defined := env.Lookup(name)
	readsVariables := b.Name == nameEtcd && !b.hasValue("config-file")
	if !defined || !readsVariables {
		return
	}
	b.keepVariable(name, value)
	if b.Settings[flag].Origin == OriginEnv {
		delete(b.Settings, flag)
	}
}

// useLocalEtcd follows kubeadm: if the config says what etcd advertises, that is
// what the API server dials, unless its own extraArgs say otherwise.
func useLocalEtcd(apiServer, etcd *Program) {
	apiServer.Pending = true
	etcd.Pending = true
	advertised := etcd.Settings["advertise-client-urls"]
	serversAreGenerated := apiServer.Settings["etcd-servers"].Origin == OriginDefault
	if serversAreGenerated && advertised.Origin != OriginDefault {
		apiServer.Settings["etcd-servers"] = advertised
	}
}
