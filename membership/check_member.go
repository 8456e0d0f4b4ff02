package membership

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

// checkMember reports a member that takes no part in a cluster that has quorum.
func (v *validation) checkMember(m Member, count tally) {
	if v.isExplained(m.ID) {
		return
	}
	known := v.states[m.ID]
	lacksClientURL := !m.unstarted() && len(m.PeerURLs) > 0 && len(m.ClientURLs) == 0
	switch {
	case m.Learner && (v.absent(m) || v.behind(m)):
		v.add(v.learnerStuck(m))
	case m.unstarted() && !known.up():
		v.add(v.voterUnstarted(m, count))
	case lacksClientURL:
		v.add(v.noClientURL(m))
	case known.down():
		v.add(v.voterDown(m, count))
	case v.cutOff(m):
		v.add(v.voterCutOff(m))
	case !known.up() && v.anyAddressAsked():
		v.skip("member "+m.label(), "nothing shows whether it answers")
	}
}

// anyAddressAsked is false for a pasted member list alone, which tells of no member's health.
func (s *survey) anyAddressAsked() bool {
	return slices.ContainsFunc(s.views, func(view View) bool { return view.URL != "" })
}

func (s *survey) learnerStuck(m Member) diag.Finding {
	var trouble string
	switch {
	case m.unstarted():
		trouble = "has never started"
	case s.absent(m):
		trouble = "does not answer"
	default:
		trouble = "is far behind the leader"
	}
	return diag.Finding{
		Code:     diag.MemberLearnerStuck,
		Severity: diag.Warning,
		Subject:  m.subject(),
		Summary: fmt.Sprintf(
			"the learner %s %s, and by default no other can be added while it is listed",
			m.label(), trouble),
		Evidence: s.absenceEvidence(m),
		Fix:      s.advise().reviveOrRemove(m, "Start the learner, let it catch up and promote it."),
	}
}

func (s *survey) voterUnstarted(m Member, count tally) diag.Finding {
	return diag.Finding{
		Code:     diag.MemberUnstarted,
		Severity: diag.Warning,
		Subject:  m.subject(),
		Summary: fmt.Sprintf(
			"member %s was added but has never started, and counts towards quorum; %s",
			m.label(), s.margin(count)),
		Evidence: s.absenceEvidence(m),
		Fix:      s.advise().reviveOrRemove(m, "Start etcd there, with initial-cluster-state=existing."),
	}
}

func (s *survey) noClientURL(m Member) diag.Finding {
	return diag.Finding{
		Code:     diag.MemberNoClientURL,
		Severity: diag.Warning,
		Subject:  m.subject(),
		Summary: "member " + m.label() + " has published no client URL: " +
			"it has never joined, or has no advertise-client-urls",
		Evidence: s.absenceEvidence(m),
		Fix: s.advise().reviveOrRemove(m,
			"Start etcd there with advertise-client-urls set, and see that it reaches its peers."),
	}
}

func (s *survey) voterDown(m Member, count tally) diag.Finding {
	return diag.Finding{
		Code:     diag.MemberUnreachable,
		Severity: diag.Warning,
		Subject:  m.subject(),
		Summary:  fmt.Sprintf("member %s does not answer; %s", m.label(), s.margin(count)),
		Evidence: s.absenceEvidence(m),
		Fix:      s.advise().reviveOrRemove(m, s.advise().revive(m)),
	}
}

func (s *survey) voterCutOff(m Member) diag.Finding {
	answer := s.states[m.ID].answers[0]
	return diag.Finding{
		Code:     diag.MemberUnreachable,
		Severity: diag.Warning,
		Subject:  m.subject(),
		Summary: fmt.Sprintf(
			"member %s runs, but is cut off from the leader that the others follow", m.label()),
		Evidence: []diag.Source{
			m.listing(),
			answer.evidence(cmp.Or(answer.Error, "is not healthy")),
		},
		Fix: "Open its peer port in both directions, and check its peer certificate and its log.",
	}
}

// margin says how near a cluster that still has quorum is to losing it.
func (s *survey) margin(count tally) string {
	if slices.ContainsFunc(voters(s.members), s.unknown) {
		return "not all of the other voters are known to run"
	}
	if !count.hasQuorum() {
		// More voters run than answered here.
		return "the cluster has quorum, so the fault may be in the path from here"
	}
	return "the cluster can take " + words.Count(count.spare(), "more failure")
}

func (s *survey) absenceEvidence(m Member) []diag.Source {
	evidence := []diag.Source{m.listing()}
	for _, view := range s.states[m.ID].failures {
		evidence = append(evidence, failureEvidence(view))
	}
	return evidence
}
