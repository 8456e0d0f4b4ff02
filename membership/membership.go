// Package membership compares what the members of an etcd cluster say about it,
// predicts what a member will do at its next start, and plans changes that keep
// quorum. It is pure: plain values in, findings and steps out.
//
// Package etcdcheck gathers a [Cluster] from a live one, and package transcript
// from pasted etcdctl output.
package membership

import (
	"slices"
	"strconv"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

// ID is a member's or a cluster's ID in hex, as etcdctl prints it. It may be
// masked with asterisks, as in "9d***4c".
type ID string

// FormatID returns the ID of a number from etcd's API. Zero gives the empty ID.
func FormatID(id uint64) ID {
	if id == 0 {
		return ""
	}
	return ID(strconv.FormatUint(id, 16))
}

// differs reports whether two IDs are known to be different.
func (id ID) differs(other ID) bool {
	if id == "" || other == "" || id == other {
		return false
	}
	headA, tailA, maskedA := id.unmasked()
	headB, tailB, maskedB := other.unmasked()
	if !maskedA && !maskedB {
		return true
	}
	head, tail := min(len(headA), len(headB)), min(len(tailA), len(tailB))
	return headA[:head] != headB[:head] || tailA[len(tailA)-tail:] != tailB[len(tailB)-tail:]
}

func (id ID) is(other ID) bool { return id != "" && other != "" && !id.differs(other) }

func (id ID) unmasked() (head, tail string, masked bool) {
	const masks = "*xX."
	text := string(id)
	if first := strings.IndexAny(text, masks); first >= 0 {
		return text[:first], text[strings.LastIndexAny(text, masks)+1:], true
	}
	return text, text, false
}

// Member is one entry of a member list. One that was added but never ran has no name.
type Member struct {
	ID         ID       `json:"id"`
	Name       string   `json:"name,omitempty"`
	PeerURLs   []string `json:"peer_urls,omitempty"`
	ClientURLs []string `json:"client_urls,omitempty"`
	Learner    bool     `json:"learner,omitempty"`
	// Source is the line of a pasted list.
	Source diag.Source `json:"source,omitzero"`
}

func (m Member) label() string {
	urls := m.PeerURLs
	if len(urls) == 0 {
		urls = m.ClientURLs
	}
	if m.Name == "" {
		return string(m.ID) + " (" + words.List(urls) + ")"
	}
	return m.Name + " (" + string(m.ID) + ", " + words.List(urls) + ")"
}

// Health is how a server answered.
type Health string

// The kinds of answer. The empty Health means that it answered, and nothing more is known.
const (
	// Healthy served a linearizable read, which proves quorum.
	Healthy Health = "healthy"
	// Stalled answered, but has no leader or could not serve such a read.
	Stalled Health = "stalled"
	// Down did not answer.
	Down Health = "down"
)

// View is what one address said. Fields that it did not reveal stay empty.
type View struct {
	// URL is the client or peer URL that was asked. A pasted list may have none.
	URL    string `json:"url,omitempty"`
	Health Health `json:"health,omitempty"`
	// Error says why it is down or stalled.
	Error string `json:"error,omitempty"`
	// Endpoint says that the API server dials this URL.
	Endpoint bool `json:"endpoint,omitempty"`

	// ID is who answered, and ClusterID for which cluster.
	ID        ID       `json:"id,omitempty"`
	ClusterID ID       `json:"cluster_id,omitempty"`
	Members   []Member `json:"members,omitempty"`
	Learner   bool     `json:"learner,omitempty"`
	Version   string   `json:"version,omitempty"`
	RaftIndex uint64   `json:"raft_index,omitempty"`
	// Alarms holds "NOSPACE" and "CORRUPT".
	Alarms []string `json:"alarms,omitempty"`
	// DBSize and Quota are in bytes.
	DBSize int64 `json:"db_size,omitempty"`
	Quota  int64 `json:"quota,omitempty"`
	// Diverged says that its linearizable read returned an older revision than
	// another member's earlier one, which equal data cannot do.
	Diverged bool `json:"diverged,omitempty"`
	// Source is the line of pasted output.
	Source diag.Source `json:"source,omitzero"`
}

func (v View) evidence(text string) diag.Source {
	at := v.Source
	at.Text = strings.TrimSpace(v.URL + " " + text)
	return at
}

// Local is a member as its own node configures it.
type Local struct {
	Name string
	// PeerURLs are the advertised ones.
	PeerURLs []string
	// InitialCluster is as in etcd's flag: name=URL pairs joined by commas.
	// Leave it, Name or PeerURLs empty where they are not known.
	InitialCluster string
	// Joining says that initial-cluster-state is "existing".
	Joining bool
	// Data is nil when the data dir could not be looked at.
	Data *DataDir
	// Sources gives the place of each setting, by etcd's flag name. Where
	// the text spells the assignment, findings carry edits.
	Sources map[string]diag.Source
}

// DataDir is what a member's data dir says. With no ID and no Damage, it is empty.
type DataDir struct {
	Path      string `json:"path"`
	ID        ID     `json:"id,omitempty"`
	ClusterID ID     `json:"cluster_id,omitempty"`
	// Damage says why etcd could not start from it.
	Damage string `json:"damage,omitempty"`
}

// Cluster is all that is known of one cluster.
type Cluster struct {
	// Name is "main", or the resources of an override. Findings carry it.
	Name  string
	Views []View
	// Local holds the members whose configuration is at hand.
	Local []Local
	// Hosts maps host names to their addresses, as etcd resolves peer URLs before comparing.
	Hosts map[string][]string
}

// Members returns the member list that most of the cluster agrees on, ordered by ID.
func (c Cluster) Members() []Member { return c.survey().members }

// Validate returns what is wrong with the cluster and what could not be seen.
// The order of views and members does not matter.
func Validate(c Cluster) ([]diag.Finding, []diag.Skip) {
	v := &validation{survey: c.survey()}
	for _, local := range c.Local {
		v.local(local)
	}
	v.split()
	v.liveness()
	v.size()
	v.alarms()
	v.versions()
	return v.found, v.skipped
}

type validation struct {
	*survey
	found   []diag.Finding
	skipped []diag.Skip
	// explained holds members and clusters whose trouble already has a finding.
	explained []ID
}

func (v *validation) add(code diag.Code, severity diag.Severity, subject, summary, fix string, evidence ...diag.Source) *diag.Finding {
	if v.Name != "" && v.Name != "main" {
		summary = "in the " + v.Name + " cluster, " + summary
	}
	v.found = append(v.found, diag.Finding{Code: code, Severity: severity, Subject: subject, Summary: summary, Fix: fix, Evidence: evidence, Cluster: v.Name})
	return &v.found[len(v.found)-1]
}

func (v *validation) skip(check, reason string) {
	if v.Name != "" && v.Name != "main" {
		check += " (" + v.Name + ")"
	}
	v.skipped = append(v.skipped, diag.Skip{Check: check, Reason: reason})
}

func (v *validation) isExplained(id ID) bool { return slices.ContainsFunc(v.explained, id.is) }

// sameURLs compares peer URL sets as etcd does: by scheme, port and resolved host.
func sameURLs(hosts address.Hosts, a, b []string) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(x string) bool {
		return !slices.ContainsFunc(b, func(y string) bool {
			first, second := address.Of(x), address.Of(y)
			return first.Scheme == second.Scheme && hosts.Same(first, second)
		})
	})
}
