package etcdcheck

import (
	"cmp"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
)

const maxEvidence = 12

// topic is something that can be out of order: a local member, an address or a cluster.
type topic string

func urlTopic(url string) topic { return topic("address " + address.Of(url).HostPort()) }

func (c *cluster) topic() topic { return topic("cluster " + c.Name) }

// note is a finding with its place among causes and symptoms. A note that is
// about a topic which another note explains becomes that note's evidence.
type note struct {
	diag.Finding
	explains, about []topic
	// late ranks it after the other findings of its severity.
	late bool
}

func (j *judge) add(f diag.Finding) *note {
	n := &note{Finding: f}
	if slices.Contains(j.opts.Ignore, f.Code) {
		j.skip(string(f.Code), "ignored at the caller's request")
	} else {
		j.notes = append(j.notes, n)
	}
	return n
}

// stop records a finding that, if it is an error, keeps a member from starting.
func (j *judge) stop(m *member, f diag.Finding) *note {
	f.Cluster = m.cluster.Name
	n := j.add(f)
	if f.Severity == diag.Error && f.Code != diag.ConfigUnreadable {
		n.explains = append(n.explains, m.topic())
	}
	return n
}

func (j *judge) explained(t topic) bool {
	return slices.ContainsFunc(j.notes, func(n *note) bool { return slices.Contains(n.explains, t) })
}

// causeOrder lists codes from the deepest cause to the shallowest symptom.
var causeOrder = []diag.Code{
	diag.ConfigUnreadable, diag.ConfigSyntax, diag.ConfigUnresolved, diag.ConfigFlagUnsupported, diag.ConfigConflict, diag.ConfigIgnored,
	diag.ConfigInvalid, diag.ConfigAddressNotLocal, diag.MemberDataUnwritable, diag.ConfigPortInUse, diag.ConfigRelativePath,
	diag.TLSFileUnreadable, diag.TLSFileInvalid, diag.TLSKeyMismatch,
	diag.MemberStaleData, diag.MemberRemoved, diag.MemberDataLost, diag.MemberPeerURLMismatch, diag.MemberNotAdded, diag.MemberCountMismatch,
	diag.EndpointInvalid, diag.EndpointProxied, diag.EndpointWrongPort, diag.EndpointSchemeMismatch, diag.EndpointNotServed,
	diag.TLSChainIncomplete, diag.TLSServerUntrusted, diag.TLSExpired, diag.TLSNotYetValid, diag.TLSWeakSignature, diag.TLSNameMismatch, diag.TLSKeyUsage,
	diag.TLSClientMissing, diag.TLSClientUntrusted, diag.TLSClientNameDenied, diag.TLSProtocolMismatch,
	diag.ClusterSplit, diag.MemberIDMismatch, diag.ClusterCorrupt, diag.ClusterNoSpace, diag.ClusterAuthDenied, diag.ClusterNoQuorum,
	diag.EndpointLearner, diag.EndpointDNS, diag.EndpointNotEtcd,
	diag.MemberLearnerStuck, diag.MemberUnstarted, diag.MemberNoClientURL, diag.MemberUnreachable,
	diag.EndpointRefused, diag.EndpointUnreachable, diag.EndpointTimeout,
	diag.TLSExpiring, diag.ClusterClockSkew, diag.ClusterVersionSkew, diag.EndpointSlow, diag.ClusterSlow,
	diag.ClusterVersionUnsupported, diag.TLSInsecure, diag.ClusterFragile,
}

func severityRank(s diag.Severity) int {
	return slices.Index([]diag.Severity{diag.Info, diag.Warning, diag.Error}, s)
}

// depth ranks the caller's own codes, and late notes, after the other faults.
func (n *note) depth() int {
	last := slices.Index(causeOrder, diag.ClusterSlow)
	switch i := slices.Index(causeOrder, n.Code); {
	case i < 0:
		return last
	case n.late:
		return max(i, last)
	default:
		return i
	}
}

// byImportance puts errors first and causes before symptoms. An old version
// that still works leads only when nothing else is wrong.
func byImportance(a, b *note) int {
	weight := func(n *note) int {
		if n.Code == diag.ClusterVersionUnsupported && n.late {
			return severityRank(diag.Warning)
		}
		return severityRank(n.Severity)
	}
	return cmp.Or(weight(b)-weight(a), a.depth()-b.depth())
}

func (n *note) absorb(other *note) {
	if severityRank(other.Severity) > severityRank(n.Severity) {
		n.Severity = other.Severity
	}
	n.explains = append(n.explains, other.explains...)
	for _, e := range other.Evidence {
		if len(n.Evidence) < maxEvidence && !slices.Contains(n.Evidence, e) {
			n.Evidence = append(n.Evidence, e)
		}
	}
}

// fold merges repeats, and attaches symptoms to their causes.
func fold(notes []*note) []*note {
	slices.SortStableFunc(notes, func(a, b *note) int { return a.depth() - b.depth() })
	var kept []*note
	for _, n := range notes {
		i := slices.IndexFunc(kept, func(k *note) bool {
			return k.Code == n.Code && (k.Summary == n.Summary || k.Subject == n.Subject && strings.HasPrefix(string(n.Code), "tls-")) ||
				slices.ContainsFunc(n.about, func(t topic) bool { return slices.Contains(k.explains, t) })
		})
		if i >= 0 {
			kept[i].absorb(n)
		} else {
			n.Evidence = slices.Clone(n.Evidence[:min(len(n.Evidence), maxEvidence)])
			kept = append(kept, n)
		}
	}
	return kept
}
