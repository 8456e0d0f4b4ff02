package etcdcheck

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/probe"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/internal/release"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

// rules run in this order on each node. Later ones may look at what earlier ones found.
var rules = []func(*judge){
	(*judge).settings,
	(*judge).host,
	(*judge).ownCertificates,
	(*judge).membership,
	(*judge).peerLinks,
	(*judge).endpoints,
	(*judge).stoppedMembers,
	(*judge).versions,
	(*judge).slowness,
	(*judge).cloud,
	(*judge).logs,
}

// Judge turns observations into a report. Given those of a whole control plane,
// it also finds what no single node shows. It is pure: the same input gives the same report.
func Judge(opts Options, observations ...*Observation) *Report {
	opts = opts.withDefaults()
	observations = slices.DeleteFunc(slices.Clone(observations), func(o *Observation) bool { return o == nil || o.Config == nil })
	judges := make([]*judge, len(observations))
	for i, o := range observations {
		judges[i] = newJudge(o, opts, judges)
	}
	nameNodes(judges)
	for _, j := range judges {
		for _, rule := range rules {
			rule(j)
		}
	}
	compareNodes(judges)
	return assemble(judges, opts)
}

// judge holds the state of judging one node.
type judge struct {
	*Observation
	opts Options
	name string
	// api and members are copies, with the versions that are in use.
	api      *configparse.Program
	members  []*member
	clusters []*cluster
	hosts    address.Hosts
	// nodes are all that are judged together, this one included.
	nodes []*judge

	notes    []*note
	skipped  []diag.Skip
	statuses []Endpoint
	verdicts []Verdict
}

// member is a local etcd member.
type member struct {
	*configparse.Program
	memberFacts
	index   int
	cluster *cluster
	// client is the best probe of its client port, or nil.
	client *probed
	// standby says that another host runs it at present.
	standby bool
}

func (m *member) name() string { return m.Get("name").Value }

func (m *member) topic() topic { return topic(fmt.Sprint("member ", m.index)) }

func (m *member) healthy() bool { return m.client != nil && m.client.View.Health == membership.Healthy }

func newJudge(o *Observation, opts Options, nodes []*judge) *judge {
	j := &judge{Observation: o, opts: opts, nodes: nodes, hosts: address.Hosts{}}
	if o.Config == nil {
		return j
	}
	cfg := *o.Config
	known := slices.Clone(o.facts.Members)
	for _, t := range o.facts.Transcripts {
		// What a log states stands in for files that are not at hand.
		if t.Etcd != nil && len(o.Config.Etcd) == 0 && len(cfg.Etcd) == 0 {
			cfg.Etcd = []*configparse.Program{t.Etcd}
		}
	}
	known = append(known, make([]memberFacts, max(0, len(cfg.Etcd)-len(known)))...)
	if cfg.APIServer != nil {
		api := *cfg.APIServer
		j.api = &api
		j.api.Version = cmp.Or(opts.KubernetesVersion, j.api.Version)
	}
	for _, p := range o.facts.Probes {
		if a := address.Of(p.URL); a.Named() {
			j.hosts[a.Host] = append(j.hosts[a.Host], p.Addrs...)
		}
	}
	j.clusters, j.members = topology(&cfg), make([]*member, len(cfg.Etcd))
	for _, c := range j.clusters {
		for _, i := range c.members {
			program := *cfg.Etcd[i]
			m := &member{Program: &program, memberFacts: known[i], index: i, cluster: c}
			m.client = j.clientProbe(m)
			m.standby, m.Version = j.isStandby(m), j.versionOf(m)
			j.members[i] = m
		}
	}
	j.collectViews()
	return j
}

func (j *judge) probes(match func(*probed) bool) []*probed {
	var found []*probed
	for i := range j.facts.Probes {
		if p := &j.facts.Probes[i]; match(p) {
			found = append(found, p)
		}
	}
	return found
}

// listener returns the member's listen URL, for "client" or "peer", that takes connections to a.
func (j *judge) listener(m *member, kind string, a address.Address) (string, bool) {
	return listenerFor(a, listeners(m.Program, kind), j.hosts, append(ownHosts(m.Program), j.facts.Addresses...))
}

func (j *judge) clientProbe(m *member) *probed {
	found := j.probes(func(p *probed) bool {
		_, listens := j.listener(m, "client", address.Of(p.URL))
		return listens && p.Proxy == "" && (p.Role == roleEndpoint || p.Role == roleMember || p.Role == roleLocal)
	})
	if len(found) == 0 {
		return nil
	}
	progress := func(p *probed) int {
		return slices.Index([]bool{p.View.Health == membership.Healthy, p.View.ID != "", p.View.Health != membership.Down, !p.Failure.Unconnected(), true}, true)
	}
	return slices.MinFunc(found, func(a, b *probed) int { return progress(a) - progress(b) })
}

// isStandby recognises an active/standby pair: another host has the member's
// address and answers as the only member of its cluster.
func (j *judge) isStandby(m *member) bool {
	if len(j.facts.Addresses) == 0 || len(peersOf(m.Program)) > 0 {
		return false
	}
	return len(j.probes(func(p *probed) bool {
		a := address.Of(p.URL)
		_, listens := listenerFor(a, listeners(m.Program, "client"), j.hosts, nil)
		elsewhere := !a.Loopback() && !overlap(j.hosts.IPs(a), j.facts.Addresses)
		return listens && elsewhere && p.View.ID != "" && (len(p.View.Members) == 0 || len(p.View.Members) == 1 && p.View.Members[0].Name == m.name())
	})) > 0 && (m.Container == nil || !m.Container.OwnNetwork)
}

// versionOf prefers the image tag to the live server, since it decides the next start.
func (j *judge) versionOf(m *member) string {
	candidates := []string{j.opts.EtcdVersion, m.Version}
	if m.client != nil {
		candidates = append(candidates, m.client.View.Version)
	}
	for _, t := range j.facts.Transcripts {
		if t.Etcd != nil {
			candidates = append(candidates, t.Etcd.Version)
		}
	}
	// A member that is down most likely runs what its companions do.
	for _, p := range j.probes(func(p *probed) bool { return p.Cluster == m.cluster.Name && p.Failure != probe.V2 }) {
		candidates = append(candidates, p.View.Version)
	}
	for _, candidate := range candidates {
		if release.Parse(candidate) != 0 {
			return candidate
		}
	}
	return ""
}

func (j *judge) skip(check, format string, args ...any) {
	j.skipped = append(j.skipped, diag.Skip{Check: check, Reason: fmt.Sprintf(format, args...)})
}

// verdict is the worst of what the API server's settings and each of its clusters allow.
func (j *judge) verdict() Verdict {
	if j.api == nil {
		return Unknown
	}
	return worst(j.verdicts)
}

func worst(verdicts []Verdict) Verdict {
	switch {
	case slices.Contains(verdicts, Unusable):
		return Unusable
	case slices.Contains(verdicts, Unknown) || len(verdicts) == 0:
		return Unknown
	}
	return Usable
}
