package etcdcheck

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/probe"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/transcript"
	"github.com/etcdpreflight/etcdpreflight/internal/redact"
	"github.com/etcdpreflight/etcdpreflight/membership"
	"github.com/etcdpreflight/etcdpreflight/tlsutil"
)

// observationFormat goes up when a stored field changes its meaning. UnmarshalJSON then migrates.
const observationFormat = 1

// Observation is all that [Gather] saw on one node. It holds no private key,
// password or token. Its JSON form has a version, and opens in every later release.
type Observation struct {
	Node string
	// Time is the node's clock when it was gathered.
	Time    time.Time
	Offline bool
	// Config has its secrets replaced.
	Config *configparse.Config

	facts facts
}

type facts struct {
	// Waited is how long the probes were given.
	Waited time.Duration `json:"waited_ns,omitempty"`
	// API holds the API server's TLS files. APIRefuses says that it could not build a client from them.
	API        tlsutil.Party `json:"api,omitzero"`
	APIRefuses bool          `json:"api_refuses,omitempty"`
	// Members and Cloud run parallel to Config.Etcd and Config.Cloud.
	Members     []memberFacts            `json:"members,omitempty"`
	Cloud       []tlsutil.Party          `json:"cloud,omitempty"`
	Probes      []probed                 `json:"probes,omitempty"`
	Nearby      []tlsutil.File           `json:"nearby,omitempty"`
	Transcripts []*transcript.Transcript `json:"transcripts,omitempty"`
	// Addresses are those of the node's interfaces, where they were listed.
	Addresses []string    `json:"addresses,omitempty"`
	Skipped   []diag.Skip `json:"skipped,omitempty"`
}

type memberFacts struct {
	// Server is the client port's side, Peer the peer port's, and PeerClient what dials other peers.
	Server     tlsutil.Party       `json:"server,omitzero"`
	Peer       tlsutil.Party       `json:"peer,omitzero"`
	PeerClient tlsutil.Party       `json:"peer_client,omitzero"`
	Data       *membership.DataDir `json:"data,omitempty"`
	// DataError is why this check could not look at the data dir, and Unwritable why etcd cannot write it.
	DataError  string `json:"data_error,omitempty"`
	Unwritable string `json:"unwritable,omitempty"`
	// DataElsewhere says that the root holds not even the data dir's parent.
	DataElsewhere bool `json:"data_elsewhere,omitempty"`
	// Unbindable are the listen hosts that the node cannot bind.
	Unbindable []string `json:"unbindable,omitempty"`
}

// role is why an address was probed. These values are stored.
type role string

const (
	roleEndpoint role = "endpoint" // as the API server dials it
	roleMember   role = "member"   // a client URL from a member list
	roleLocal    role = "local"    // a local member's client listener
	roleListener role = "listener" // a local member's peer or metrics listener
	rolePeer     role = "peer"     // another member's peer URL
	roleCloud    role = "cloud"
)

type probed struct {
	Role    role   `json:"role"`
	Cluster string `json:"cluster,omitempty"`
	// Index is the local member or the cloud config for which it was probed, or -1.
	Index int    `json:"index"`
	Proxy string `json:"proxy,omitempty"`
	probe.Result
}

type storedObservation struct {
	Format  int                 `json:"observation_format"`
	Node    string              `json:"node"`
	Time    time.Time           `json:"time"`
	Offline bool                `json:"offline,omitempty"`
	Config  *configparse.Config `json:"config"`
	facts
}

// MarshalJSON implements json.Marshaler.
func (o Observation) MarshalJSON() ([]byte, error) {
	return json.Marshal(storedObservation{observationFormat, o.Node, o.Time, o.Offline, o.Config, o.facts})
}

// UnmarshalJSON implements json.Unmarshaler. It refuses a format from a later release.
func (o *Observation) UnmarshalJSON(data []byte) error {
	var stored storedObservation
	err := json.Unmarshal(data, &stored)
	switch cfg := stored.Config; {
	case stored.Format > observationFormat:
		return fmt.Errorf("the observation has format %d, and this release reads up to %d", stored.Format, observationFormat)
	case err != nil:
		return err
	case stored.Format < 1 || cfg == nil:
		return errors.New("not an observation: observation_format or config is missing")
	case len(stored.Members) != len(cfg.Etcd) || len(stored.Cloud) != len(cfg.Cloud) ||
		slices.Contains(cfg.Etcd, nil) || slices.Contains(cfg.Cloud, nil) || slices.Contains(stored.Transcripts, nil):
		return errors.New("the observation is damaged: its facts do not match its config")
	}
	*o = Observation{stored.Node, stored.Time, stored.Offline, stored.Config, stored.facts}
	return nil
}

// Clusters returns what was seen of each etcd cluster, the main one first, for
// planning changes with package membership.
func (o *Observation) Clusters() []membership.Cluster {
	var out []membership.Cluster
	for _, c := range newJudge(o, Options{}, nil).clusters {
		out = append(out, c.seen)
	}
	return out
}

// withoutSecrets returns a deep copy that is safe to store and to show.
func withoutSecrets(cfg *configparse.Config) *configparse.Config {
	out := &configparse.Config{Detached: cfg.Detached, APIServer: cleanProgram(cfg.APIServer), UnpinnedJoin: cfg.UnpinnedJoin, Skipped: cleanSkips(cfg.Skipped), Findings: cleanFindings(cfg.Findings)}
	for _, p := range cfg.Etcd {
		out.Etcd = append(out.Etcd, cleanProgram(p))
	}
	for _, p := range cfg.Cloud {
		out.Cloud = append(out.Cloud, cleanProgram(p))
	}
	return out
}

func cleanProgram(p *configparse.Program) *configparse.Program {
	if p == nil {
		return nil
	}
	out := *p
	out.Source, out.Findings = cleanSource(p.Source), cleanFindings(p.Findings)
	out.Settings, out.Env = maps.Clone(p.Settings), maps.Clone(p.Env)
	for _, settings := range []map[string]configparse.Setting{out.Settings, out.Env} {
		for name, s := range settings {
			if redact.SecretName(name) && s.Value != "" {
				s.Value, s.Text, s.Items = redact.Digest(s.Value), "", nil
			}
			s.Value, s.Source, s.Items = redact.Line(s.Value), cleanSource(s.Source), cleanSources(s.Items)
			settings[name] = s
		}
	}
	return &out
}
