package membership

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/redact"
	"github.com/etcdpreflight/etcdpreflight/internal/release"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

// nearQuota is the share of its quota at which a database draws a warning.
const nearQuota = 0.9

// split reports endpoints of different clusters, and strangers at members' addresses.
func (v *validation) split() {
	var evidence []diag.Source
	var dialled []ID
	clusters := 0
	for _, group := range v.groups {
		i := slices.IndexFunc(group, func(view View) bool { return view.Endpoint || view.Source.File != "" })
		if i < 0 {
			continue
		}
		clusters++
		dialled = append(dialled, group[i].ClusterID)
		evidence = append(evidence, group[i].evidence(fmt.Sprintf("belongs to cluster %s, of %s",
			cmp.Or(group[i].ClusterID, "(ID not shown)"), words.Count(len(bestList(group).Members), "member"))))
	}
	isSplit := clusters > 1 && !slices.ContainsFunc(dialled, v.isExplained)
	if isSplit {
		v.add(diag.ClusterSplit, diag.Error, v.Name, fmt.Sprintf("the endpoints belong to %d separate clusters, each with data of its own", clusters),
			"Back up each cluster and choose the one to keep. On every other node, stop etcd and move its data dir aside, which drops that node's data; "+
				"then add the nodes one at a time, each with the full initial-cluster and initial-cluster-state=existing.", evidence...)
	}
	for _, m := range v.members {
		strangers := v.states[m.ID].strangers
		if len(strangers) == 0 || v.states[m.ID].up() || v.isExplained(m.ID) {
			continue
		}
		v.explained = append(v.explained, m.ID)
		stranger := slices.MaxFunc(strangers, func(a, b View) int { return len(a.ID) - len(b.ID) })
		who := "a member"
		if stranger.ID != "" {
			who = "member " + string(stranger.ID)
		}
		if stranger.ClusterID.differs(v.id) {
			who += " of cluster " + string(stranger.ClusterID)
		}
		evidence := []diag.Source{v.listing(m), stranger.evidence("answers as " + who)}
		if isSplit && slices.Contains(dialled, stranger.ClusterID) {
			last := &v.found[len(v.found)-1]
			last.Evidence = append(last.Evidence, evidence...)
			continue
		}
		v.add(diag.MemberIDMismatch, diag.Error, m.address(),
			fmt.Sprintf("the cluster lists %s, but %s answers at %s: that node has started a cluster of its own", m.label(), who, stranger.URL),
			v.rejoinFix(m, Node{Name: m.Name, PeerURLs: m.PeerURLs}), evidence...)
	}
	v.unlisted()
}

// unlisted reports a server that answers for this cluster and is not in its list.
func (v *validation) unlisted() {
	for _, view := range v.Views {
		if view.Health != Down && v.foreign(view) && !view.ClusterID.differs(v.id) && v.at(view, v.members) == nil && !v.isExplained(view.ID) && view.Source.File != "" {
			v.explained = append(v.explained, view.ID)
			v.add(diag.MemberIDMismatch, diag.Error, view.URL, fmt.Sprintf("member %s answers at %s, and is not in the member list", view.ID, view.URL),
				"Run both commands again against one endpoint; if they still differ, that node belongs to another cluster or was removed.",
				view.evidence("answers as "+string(view.ID)), v.listed.evidence("lists "+words.Count(len(v.members), "member")))
		}
	}
}

// address is the URL by which findings refer to a member.
func (m Member) address() string {
	return cmp.Or(append(slices.Concat(m.PeerURLs, m.ClientURLs), string(m.ID))...)
}

func (v *validation) absence(m Member) []diag.Source {
	evidence := []diag.Source{v.listing(m)}
	for _, view := range v.states[m.ID].failed {
		evidence = append(evidence, view.evidence("does not answer: "+view.Error))
	}
	return evidence
}

func (v *validation) liveness() {
	if len(v.members) == 0 {
		v.skip("membership", "no member list could be obtained")
	}
	v.silentUnlisted()
	voters := v.voters()
	missing := slices.DeleteFunc(slices.Clone(voters), func(m Member) bool { return !v.absent(m) })
	if v.quorumLost(voters, missing) {
		return
	}
	margin := "the cluster can take " + words.Count(len(voters)-len(missing)-quorum(len(voters)), "more failure")
	if len(voters)-len(missing) < quorum(len(voters)) {
		margin = "the cluster has quorum, so the fault may be in the path from here"
	}
	for _, m := range v.members {
		st := v.states[m.ID]
		remove := func() string { return v.planReplace(m.ID).fix("If it is gone for good, remove it") }
		switch {
		case v.isExplained(m.ID):
		case m.Learner && (v.absent(m) || v.behind(m)):
			how := "is far behind the leader"
			if m.Name == "" {
				how = "has never started"
			} else if v.absent(m) {
				how = "does not answer"
			}
			v.add(diag.MemberLearnerStuck, diag.Warning, m.address(), fmt.Sprintf("the learner %s %s, and by default no other can be added while it is listed", m.label(), how),
				"Start the learner, let it catch up and promote it. "+remove(), v.absence(m)...)
		case m.Name == "" && !st.up():
			v.add(diag.MemberUnstarted, diag.Warning, m.address(), fmt.Sprintf("member %s was added but has never started, and counts towards quorum; %s", m.label(), margin),
				"Start etcd there, with initial-cluster-state=existing. "+remove(), v.absence(m)...)
		case len(m.ClientURLs) == 0 && m.Name != "" && len(m.PeerURLs) > 0:
			v.add(diag.MemberNoClientURL, diag.Warning, m.address(), fmt.Sprintf("member %s has published no client URL: it has never joined, or has no advertise-client-urls", m.label()),
				"Start etcd there with advertise-client-urls set, and see that it reaches its peers. "+remove(), v.absence(m)...)
		case st.down():
			v.add(diag.MemberUnreachable, diag.Warning, m.address(), fmt.Sprintf("member %s does not answer; %s", m.label(), margin),
				"Start etcd there, or open the path to it. "+remove(), v.absence(m)...)
		case st.has(Stalled) && !st.has(Healthy) && !m.Learner && v.provenQuorum():
			v.add(diag.MemberUnreachable, diag.Warning, m.address(), fmt.Sprintf("member %s runs, but is cut off from the leader that the others follow", m.label()),
				"Open its peer port in both directions, and check its peer certificate and its log.", v.listing(m), st.own[0].evidence(cmp.Or(st.own[0].Error, "is not healthy")))
		case !st.up() && slices.ContainsFunc(v.Views, func(view View) bool { return view.URL != "" }):
			v.skip("member "+m.label(), "nothing shows whether it answers")
		}
	}
}

// silentUnlisted reports pasted failures that no member list accounts for.
func (v *validation) silentUnlisted() {
	severity := diag.Error
	if len(v.groups) > 0 {
		severity = diag.Warning
	}
	for _, view := range v.Views {
		if view.Health == Down && view.Source.File != "" && v.listed.member(view.ID) == nil && v.at(view, v.members) == nil {
			v.add(diag.MemberUnreachable, severity, view.URL, cmp.Or(view.URL, "member "+string(view.ID))+" did not answer etcdctl",
				"Run this check on that node: etcdctl shows a stopped member, a wrong certificate and a lost quorum all alike.", view.evidence("does not answer: "+view.Error))
		}
	}
}

func (v *validation) quorumLost(voters, missing []Member) bool {
	stalled, anyStalled := v.seen(func(view View) bool { return view.Health == Stalled })
	tooFew := len(voters) > 0 && len(voters)-len(missing) < quorum(len(voters))
	if v.provenQuorum() || !tooFew && !anyStalled {
		return false
	}
	var evidence []diag.Source
	if anyStalled {
		evidence = append(evidence, stalled.evidence(cmp.Or(stalled.Error, "has no leader")))
	}
	var names []string
	for _, m := range missing {
		names = append(names, m.label())
		evidence = append(evidence, v.absence(m)[min(1, len(v.states[m.ID].failed))])
	}
	summary := "the members that answer cannot agree on a leader: they do not reach each other, or too few are running"
	fix := "Start all members, open their peer ports to each other, and check their peer certificates and logs."
	if tooFew {
		summary = fmt.Sprintf("only %d of %s can take part, and %d must; missing: %s", len(voters)-len(missing), words.Count(len(voters), "voter"), quorum(len(voters)), words.List(names))
		fix = "Start etcd on the missing members. If they are gone for good, first copy a survivor's data dir, then restore a snapshot or start that survivor once " +
			"with --force-new-cluster; writes that it never received are lost."
	}
	v.add(diag.ClusterNoQuorum, diag.Error, v.Name, summary, fix, evidence...)
	return true
}

// behind applies etcd's test for promotion, with a floor so that a young cluster's few entries do not count.
func (s *survey) behind(m Member) bool {
	var newest, own uint64
	s.seen(func(view View) bool {
		newest = max(newest, view.RaftIndex)
		if view.ID.is(m.ID) {
			own = max(own, view.RaftIndex)
		}
		return false
	})
	const floor = 10
	return own > 0 && float64(own) < 0.9*float64(newest) && newest-own > floor
}

func (v *validation) size() {
	count := len(v.voters())
	evidence := v.listed.evidence("lists " + words.Count(count, "voter"))
	if count == 0 && len(v.Local) > 0 && !v.Local[0].Joining && (v.Local[0].Data == nil || v.Local[0].Data.ID == "") {
		count, evidence = len(v.Local[0].initial()), v.Local[0].at("initial-cluster")
	}
	if count == 0 || count > 1 && count%2 == 1 {
		return
	}
	v.add(diag.ClusterFragile, diag.Info, v.Name, fmt.Sprintf("with %s, etcd survives %s", words.Count(count, "voter"), words.Count(count-quorum(count), "failure")),
		"Run three or five voters if the control plane must survive the loss of a node.", evidence)
}

func (v *validation) alarms() {
	raised := func(alarm string) func(View) bool {
		return func(view View) bool { return slices.Contains(view.Alarms, alarm) }
	}
	if view, ok := v.seen(func(view View) bool { return raised("CORRUPT")(view) || view.Diverged }); ok {
		summary, text := "the CORRUPT alarm is raised, so etcd refuses writes", "reports the alarm CORRUPT"
		if view.Diverged {
			summary, text = fmt.Sprintf("the data of member %s differ from the others'", view.ID), "serves an older revision than another member already has"
		}
		v.add(diag.ClusterCorrupt, diag.Error, v.Name, summary,
			"Save a snapshot from a sound member first. Find the odd member with \"etcdctl endpoint hashkv --cluster\", replace it with an empty data dir, which drops its data, and then run:\netcdctl alarm disarm",
			view.evidence(text))
	}
	ctl := func(view View, args ...string) string {
		return "\n" + redact.Command(append([]string{"etcdctl", "--endpoints=" + view.URL}, args...)...)
	}
	size := func(view View) string {
		if view.Quota == 0 {
			return fmt.Sprintf("holds %.1f MiB", float64(view.DBSize)/(1<<20))
		}
		return fmt.Sprintf("holds %.1f MiB, of a quota of %.1f MiB", float64(view.DBSize)/(1<<20), float64(view.Quota)/(1<<20))
	}
	const reclaim = "Save a snapshot, then compact old revisions, which drops their history, or raise quota-backend-bytes. Then run:"
	if view, ok := v.seen(raised("NOSPACE")); ok {
		v.add(diag.ClusterNoSpace, diag.Error, v.Name, "the NOSPACE alarm is raised: etcd refuses every write, though the API server's health check passes",
			reclaim+ctl(view, "defrag", "--cluster")+ctl(view, "alarm", "disarm"), view.evidence("reports the alarm NOSPACE, and "+size(view)))
	} else if view, ok := v.seen(func(view View) bool { return view.Quota > 0 && float64(view.DBSize) >= nearQuota*float64(view.Quota) }); ok {
		severity, when := diag.Warning, "at the quota, etcd refuses every write"
		if view.DBSize >= view.Quota {
			severity, when = diag.Error, "the next write raises the NOSPACE alarm"
		}
		v.add(diag.ClusterNoSpace, severity, v.Name, fmt.Sprintf("the database is at %d%% of its quota; %s", view.DBSize*100/view.Quota, when),
			reclaim+ctl(view, "defrag", "--cluster"), view.evidence(size(view)))
	}
}

func (v *validation) versions() {
	oldest := v.version()
	old, _ := v.seen(func(view View) bool { return release.Parse(view.Version) == oldest })
	newer, skewed := v.seen(func(view View) bool {
		return oldest != 0 && view.ID != "" && release.Parse(view.Version).Line() > oldest.Line()
	})
	if skewed {
		v.add(diag.ClusterVersionSkew, diag.Warning, v.Name, fmt.Sprintf("members run etcd %s and %s, and the cluster works as the older", old.Version, newer.Version),
			"Finish the upgrade, one member at a time.", old.evidence("runs "+old.Version), newer.evidence("runs "+newer.Version))
	}
}
