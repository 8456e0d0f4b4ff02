package membership

import (
	"cmp"
	"fmt"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
)

// checkNextStart predicts a local member's next start, following etcdserver's
// bootstrap. Findings about the member have its name as their subject.
//
// Here and in the checks that this one calls, entry is what the cluster lists at
// the member's peer URLs, or nil.
func (v *validation) checkNextStart(l Local) {
	entry := v.registered(l.node().PeerURLs)
	// A member publishes its client URLs when it first joins.
	hasRun := entry != nil && len(entry.ClientURLs) > 0

	switch {
	case l.Data == nil && hasRun && !entry.unstarted():
		v.skip("next start of "+l.Name, "its data dir was not seen")
	case l.Data == nil:
		v.checkFirstStart(l, entry)
	case l.Data.Damage != "":
		v.reportDamagedData(l, entry)
	case l.Data.ID != "":
		v.checkRestart(l, entry)
	case hasRun:
		v.reportLostData(l, *entry)
	default:
		v.checkFirstStart(l, entry)
	}
}

func (v *validation) reportDamagedData(l Local, entry *Member) {
	fix := "Restore the data dir from a snapshot; keep a copy of the damaged one."
	othersHaveTheData := entry != nil && len(v.members) > 1
	if othersHaveTheData {
		v.markExplained(entry.ID)
		fix = v.rejoinFix(*entry, l.node())
	}
	v.add(diag.Finding{
		Code:     diag.MemberDataLost,
		Severity: diag.Error,
		Subject:  l.Name,
		Summary:  fmt.Sprintf("etcd cannot start from %s: %s", l.Data.Path, l.Data.Damage),
		Evidence: []diag.Source{l.setting("data-dir"), l.Data.evidence()},
		Fix:      fix,
	})
}

func (v *validation) reportLostData(l Local, entry Member) {
	fix := v.rejoinFix(entry, l.node())
	if v.states[entry.ID].healthy() {
		fix = "Save a snapshot now, before etcd restarts. Then set data-dir to the directory " +
			"that the running member uses, or restore the snapshot into this one."
	}
	v.markExplained(entry.ID)
	v.add(diag.Finding{
		Code:     diag.MemberDataLost,
		Severity: diag.Error,
		Subject:  l.Name,
		Summary: fmt.Sprintf(
			"the cluster knows %s as a member that has run, but its data dir %s is empty, "+
				"and etcd cannot start as that member again",
			entry.label(), l.Data.Path),
		Evidence: []diag.Source{l.setting("data-dir"), l.Data.evidence(), entry.listing()},
		Fix:      fix,
	})
}

// rejoinFix says how a node with wrong or no data becomes member m again.
func (s *survey) rejoinFix(m Member, node Node) string {
	const moveAside = "Stop etcd on that node and move its data dir aside as a backup"

	// etcd lets a member that has never joined start from an empty data dir. One
	// with a name and no client URL may be such a member, and a replacement needs quorum.
	mayNotHaveJoined := len(m.ClientURLs) == 0 && !s.provenQuorum()
	if !m.unstarted() && !mayNotHaveJoined {
		return s.planReplace(m.ID, node).fix(moveAside + ", then replace the member")
	}
	node.Name = cmp.Or(node.Name, "NAME")
	start := Step{
		Action:         ActionStart,
		Node:           node,
		InitialCluster: initialCluster(s.members, m.ID, node.Name),
	}
	return moveAside + "; its data will not be in the cluster. " +
		"Then start it with these settings:\n" + start.Command()
}
