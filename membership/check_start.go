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

	running := v.listed.member(l.ID)

	switch {
	case l.Data == nil && running != nil:
		v.skip("next start of "+l.Name, "its data dir was not seen")
		v.checkPeerURLs(l, *running)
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
	// The WAL may still say who the member is, whatever its settings say.
	entry = cmp.Or(v.listed.member(l.Data.ID), entry)
	fix := v.advise().damagedAlone(l)
	if entry != nil {
		fix = v.joinAfresh(l, entry)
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
	fix := v.joinAfresh(l, &entry)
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
