package membership

import (
	"fmt"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/release"
)

// checkVersions reports members on different minor versions, as an unfinished upgrade leaves them.
func (v *validation) checkVersions() {
	oldest := v.oldestVersion()
	if oldest == 0 {
		return
	}
	newer, skewed := firstView(v.answers, func(view View) bool {
		return view.ID != "" && release.Parse(view.Version).Line() > oldest.Line()
	})
	if !skewed {
		return
	}
	older, _ := firstView(v.answers, func(view View) bool {
		return release.Parse(view.Version) == oldest
	})
	v.add(diag.Finding{
		Code:     diag.ClusterVersionSkew,
		Severity: diag.Warning,
		Subject:  v.name,
		Summary: fmt.Sprintf("members run etcd %s and %s, and the cluster works as the older",
			older.Version, newer.Version),
		Evidence: []diag.Source{
			older.evidence("runs " + older.Version),
			newer.evidence("runs " + newer.Version),
		},
		Fix: "Finish the upgrade, one member at a time.",
	})
}
