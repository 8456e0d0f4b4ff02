package membership

import (
	"fmt"
	"slices"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/alarm"
)

// nearQuota is the share of its quota at which a database draws a warning.
const nearQuota = 0.9

// checkCorruption reports the CORRUPT alarm, and diverged data that have raised none yet.
func (v *validation) checkCorruption() {
	view, corrupt := firstView(v.answers, func(view View) bool {
		return view.Diverged || slices.Contains(view.Alarms, alarm.Corrupt)
	})
	if !corrupt {
		return
	}
	summary := "the CORRUPT alarm is raised, so etcd refuses writes"
	seen := "reports the alarm CORRUPT"
	if view.Diverged {
		summary = fmt.Sprintf("the data of member %s differ from the others'", view.ID)
		seen = "serves an older revision than another member already has"
	}
	v.add(diag.Finding{
		Code:     diag.ClusterCorrupt,
		Severity: diag.Error,
		Subject:  v.name,
		Summary:  summary,
		Evidence: []diag.Source{view.evidence(seen)},
		Fix:      v.advise().mendCorruption(),
	})
}

// checkSpace reports the NOSPACE alarm or, without it, a database that is about to raise it.
func (v *validation) checkSpace() {
	if view, found := firstView(v.answers, hasNoSpaceAlarm); found {
		v.add(v.noSpace(view))
		return
	}
	if view, found := firstView(v.answers, isNearQuota); found {
		v.add(v.littleSpace(view))
	}
}

func hasNoSpaceAlarm(view View) bool { return slices.Contains(view.Alarms, alarm.NoSpace) }

func isNearQuota(view View) bool {
	return view.Quota > 0 && float64(view.DBSize) >= nearQuota*float64(view.Quota)
}

func (v *validation) noSpace(view View) diag.Finding {
	return diag.Finding{
		Code:     diag.ClusterNoSpace,
		Severity: diag.Error,
		Subject:  v.name,
		Summary: "the NOSPACE alarm is raised: etcd refuses every write, " +
			"though the API server's health check passes",
		Evidence: []diag.Source{view.evidence("reports the alarm NOSPACE, and " + spaceUsed(view))},
		Fix:      v.advise().reclaimSpace(true),
	}
}

func (v *validation) littleSpace(view View) diag.Finding {
	severity := diag.Warning
	outlook := "at the quota, etcd refuses every write"
	if view.DBSize >= view.Quota {
		severity = diag.Error
		outlook = "the next write raises the NOSPACE alarm"
	}
	percent := view.DBSize * 100 / view.Quota
	return diag.Finding{
		Code:     diag.ClusterNoSpace,
		Severity: severity,
		Subject:  v.name,
		Summary:  fmt.Sprintf("the database is at %d%% of its quota; %s", percent, outlook),
		Evidence: []diag.Source{view.evidence(spaceUsed(view))},
		Fix:      v.advise().reclaimSpace(false),
	}
}

func spaceUsed(view View) string {
	if view.Quota == 0 {
		return "holds " + mebibytes(view.DBSize)
	}
	return "holds " + mebibytes(view.DBSize) + ", of a quota of " + mebibytes(view.Quota)
}

func mebibytes(bytes int64) string { return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20)) }
