package membership

import (
	"cmp"
	"slices"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

// checkLiveness reports a lost quorum or, while quorum holds, each member that takes no part.
func (v *validation) checkLiveness() {
	if len(v.members) == 0 {
		v.skip("membership", "no member list could be obtained")
	}
	v.skipUnreadablePastes()
	v.checkPastedFailures()

	count := countVoters(v.members, v.absent)
	tooFewVoters := count.voters > 0 && !count.hasQuorum()
	switch {
	case tooFewVoters && !v.provenQuorum():
		v.add(v.tooFewVoters(count))
	case v.anyStalled() && !v.provenQuorum():
		v.add(v.noLeader())
	default:
		for _, m := range v.members {
			v.checkMember(m, count)
		}
	}
}

// skipUnreadablePastes names the pasted output that its reader refused.
func (v *validation) skipUnreadablePastes() {
	for _, view := range v.views {
		if view.pasted() && view.inconclusive() {
			v.skip("etcdctl's output at "+view.Source.String(), view.Error)
		}
	}
}

// checkPastedFailures reports the addresses that did not answer etcdctl, and
// that no member list accounts for.
func (v *validation) checkPastedFailures() {
	severity := diag.Warning
	if len(v.groups) == 0 {
		severity = diag.Error // nothing at all answered
	}
	for _, view := range v.views {
		if !view.pasted() || !view.down() {
			continue
		}
		if v.listed.member(view.ID) != nil || v.memberAt(view.URL, v.members) != nil {
			continue
		}
		v.add(diag.Finding{
			Code:     diag.MemberUnreachable,
			Severity: severity,
			Subject:  view.URL,
			Summary:  cmp.Or(view.URL, "member "+string(view.ID)) + " did not answer etcdctl",
			Evidence: []diag.Source{failureEvidence(view)},
			Fix: "Run this check on that node: etcdctl shows a stopped member, " +
				"a wrong certificate and a lost quorum all alike.",
		})
	}
}

func (v *validation) tooFewVoters(count tally) diag.Finding {
	var missing []string
	for _, m := range v.absentVoters() {
		missing = append(missing, m.label())
	}
	return diag.Finding{
		Code:     diag.ClusterNoQuorum,
		Severity: diag.Error,
		Subject:  v.name,
		Summary:  count.shortfall() + "; missing: " + words.List(missing),
		Evidence: v.noQuorumEvidence(),
		Fix:      v.advise().regainQuorum(),
	}
}

func (v *validation) noLeader() diag.Finding {
	return diag.Finding{
		Code:     diag.ClusterNoQuorum,
		Severity: diag.Error,
		Subject:  v.name,
		Summary: "the members that answer cannot agree on a leader: " +
			"they do not reach each other, or too few are running",
		Evidence: v.noQuorumEvidence(),
		Fix: "Start all members, open their peer ports to each other, " +
			"and check their peer certificates and logs.",
	}
}

func (s *survey) absentVoters() []Member {
	return slices.DeleteFunc(voters(s.members), func(m Member) bool { return !s.absent(m) })
}

// noQuorumEvidence has a line for the first member without a leader, and one for each absent voter.
func (s *survey) noQuorumEvidence() []diag.Source {
	var evidence []diag.Source
	if stalled, found := firstView(s.answers, View.stalled); found {
		evidence = append(evidence, stalled.evidence(cmp.Or(stalled.Error, "has no leader")))
	}
	for _, m := range s.absentVoters() {
		line := m.listing()
		if failures := s.states[m.ID].failures; len(failures) > 0 {
			line = failureEvidence(failures[0])
		}
		evidence = append(evidence, line)
	}
	return evidence
}

func failureEvidence(view View) diag.Source {
	return view.evidence("does not answer: " + view.Error)
}
