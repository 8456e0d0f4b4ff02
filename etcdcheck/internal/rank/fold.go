package rank

import (
	"slices"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
)

const maxEvidence = 12

// fold merges repeats, and attaches each symptom to its cause.
func fold(findings []Finding) []Finding {
	slices.SortStableFunc(findings, byRank)
	var kept []Finding
	for _, f := range findings {
		i := slices.IndexFunc(kept, func(earlier Finding) bool { return f.repeats(earlier) || f.isSymptomOf(earlier) })
		if i >= 0 {
			kept[i].absorb(f)
			continue
		}
		f.Evidence = f.Evidence[:min(len(f.Evidence), maxEvidence)]
		kept = append(kept, f)
	}
	return kept
}

// repeats reports whether two findings say the same. One bad
// certificate is one fault, on however many connections it shows.
func (f Finding) repeats(other Finding) bool {
	if f.Code != other.Code {
		return false
	}
	sameCertificate := f.Subject == other.Subject && f.Code.Area() == diag.AreaCertificates
	return sameCertificate || f.Summary == other.Summary && !f.needsEditBeyond(other)
}

// needsEditBeyond tells two members with the same fault, each in a line of its own, from one fault seen twice.
func (f Finding) needsEditBeyond(other Finding) bool {
	return slices.ContainsFunc(f.Edits, func(edit diag.Edit) bool { return !slices.Contains(other.Edits, edit) })
}

func (f Finding) isSymptomOf(cause Finding) bool {
	return slices.ContainsFunc(f.SymptomOf, func(topic Topic) bool { return slices.Contains(cause.Explains, topic) })
}

// absorb makes f stand for another finding as well.
func (f *Finding) absorb(other Finding) {
	f.Severity = worse(f.Severity, other.Severity)
	f.Explains = append(f.Explains, other.Explains...)
	f.addEvidence(other.Evidence)
}

func (f *Finding) addEvidence(evidence []diag.Source) {
	for _, at := range evidence {
		if len(f.Evidence) < maxEvidence && !slices.Contains(f.Evidence, at) {
			f.Evidence = append(f.Evidence, at)
		}
	}
}

// attachLogs makes a logged fault evidence of the same fault found in a file or seen live.
// The latter keeps its severity, as the log may be old.
func attachLogs(findings []Finding) []Finding {
	var found, onlyLogged []Finding
	for _, f := range findings {
		if !f.FromLog {
			found = append(found, f)
		}
	}
	for _, f := range findings {
		if !f.FromLog {
			continue
		}
		if i := slices.IndexFunc(found, f.hasSameCause); i >= 0 {
			found[i].addEvidence(f.Evidence)
		} else {
			onlyLogged = append(onlyLogged, f)
		}
	}
	return append(found, onlyLogged...)
}

func (f Finding) hasSameCause(other Finding) bool {
	// etcd's log words these three ways of failing to join alike.
	joining := []diag.Code{diag.MemberNotAdded, diag.MemberCountMismatch, diag.MemberPeerURLMismatch}
	sameFault := f.Code == other.Code || slices.Contains(joining, f.Code) && slices.Contains(joining, other.Code)
	// A log does not always tell etcd's two links apart, but the cloud's has nothing to do with either.
	sameServer := (f.Link == diag.LinkCloud) == (other.Link == diag.LinkCloud)
	return sameFault && sameServer
}

func labelWithNode(findings []Finding, node string) {
	for i, f := range findings {
		findings[i].Node = node
		for k, at := range f.Evidence {
			if at.Node == "" && at.File != "" {
				f.Evidence[k].Node = node
			}
		}
	}
}

// mergeAcrossNodes adds one node's findings to those of the nodes before it. Nodes that
// see one and the same fault share a finding, unless each has a file of its own to edit.
func mergeAcrossNodes(all, ofNode []Finding) []Finding {
	for _, f := range ofNode {
		i := slices.IndexFunc(all, func(other Finding) bool {
			return other.Code == f.Code && other.Summary == f.Summary
		})
		if i < 0 || len(f.Edits) > 0 {
			all = append(all, f)
			continue
		}
		all[i].absorb(f)
		all[i].Node += "," + f.Node
	}
	return all
}
