package configparse

import (
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/flags"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
)

// defaultOf returns what the program uses for a flag that is not set.
func (p *Program) defaultOf(flag string) Setting {
	s := Setting{Origin: OriginDefault, Unknown: p.Partial}
	s.File = p.Source.File
	switch p.Name {
	case nameAPIServer:
		s.Value = flags.APIServer.Default(flag)
	case nameEtcd:
		value, unknown := p.etcdDefault(flag)
		s.Value = value
		s.Unknown = s.Unknown || unknown
	}
	return s
}

// etcdDefault includes the defaults that etcd derives from other settings.
func (p *Program) etcdDefault(flag string) (value string, unknown bool) {
	switch flag {
	case "data-dir":
		name := p.Get("name")
		return name.Value + ".etcd", name.Unknown
	case "initial-advertise-peer-urls":
		// etcd then advertises the address of the default route.
		listensOnAll := strings.Contains(p.Get("listen-peer-urls").Value, "//0.0.0.0:")
		return flags.Etcd.Default(flag), listensOnAll
	case "initial-cluster":
		return p.defaultInitialCluster()
	}
	return flags.Etcd.Default(flag), false
}

// defaultInitialCluster is the member alone, unless discovery finds the others.
func (p *Program) defaultInitialCluster() (value string, unknown bool) {
	if p.discoveryFlag() != "" {
		return "", false
	}
	name := p.Get("name")
	urls := p.Get("initial-advertise-peer-urls")
	// etcd derives the list from the member's own URLs only if the member is named.
	if name.Value == flags.Etcd.Default("name") {
		urls.Value = flags.Etcd.Default("initial-advertise-peer-urls")
	}
	prefix := name.Value + "="
	return prefix + strings.Join(address.List(urls.Value), ","+prefix), name.Unknown || urls.Unknown
}

// discoveryFlag returns the flag that turns discovery on, if one does.
func (p *Program) discoveryFlag() string {
	for _, flag := range []string{"discovery", "discovery-srv", "discovery-endpoints"} {
		if p.hasValue(flag) {
			return flag
		}
	}
	return ""
}
