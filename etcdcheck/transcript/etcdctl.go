package transcript

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

const (
	idPattern = `[0-9a-fA-F*xX.]{3,18}`
	maxURLs   = 8
)

var (
	wholeID      = regexp.MustCompile(`^` + idPattern + `$`)
	v2Member     = regexp.MustCompile(`^(` + idPattern + `)(?:\[unstarted\])?:\s+(?:name=(.*?)\s+)?peerURLs=(\S*)(?:\s+clientURLs=(\S*))?`)
	v2Health     = regexp.MustCompile(`^member (` + idPattern + `) is (healthy|unhealthy|unreachable): (?:got \w+ result from (\S+)|\[([^\] ]*))?`)
	v3Health     = regexp.MustCompile(`^(\S+:\d+) is (healthy|unhealthy): (.*)`)
	failedStatus = regexp.MustCompile(`^Failed to get the status of endpoint (\S+) \((.*)\)`)
	version      = regexp.MustCompile(`^\d+\.\d+\.\d+`)
)

// etcdctl reads one line of text output, and reports whether it was one.
func (r *reader) etcdctl(line string) bool {
	if match := v2Member.FindStringSubmatch(line); match != nil {
		r.member(membership.Member{ID: toID(match[1]), Name: clean(match[2]), PeerURLs: urls(match[3]), ClientURLs: urls(match[4])})
		return true
	}
	if match := v2Health.FindStringSubmatch(line); match != nil {
		view := membership.View{URL: clean(match[3] + match[4]), ID: toID(match[1]), Error: "is " + match[2]}
		view.Health = map[string]membership.Health{"healthy": membership.Healthy, "unhealthy": membership.Stalled, "unreachable": membership.Down}[match[2]]
		r.view(view)
		return true
	}
	if match := v3Health.FindStringSubmatch(line); match != nil {
		r.health(match[1], match[2] == "healthy", match[3])
		return true
	}
	if match := failedStatus.FindStringSubmatch(line); match != nil {
		r.health(match[1], false, match[2])
		return true
	}
	return r.row(line)
}

// row reads the simple and table forms, which have the same fields.
func (r *reader) row(line string) bool {
	var fields []string
	if line = strings.ReplaceAll(line, "│", "|"); strings.HasPrefix(line, "|") {
		fields = strings.Split(strings.TrimSuffix(line[1:], "|"), "|")
	} else {
		fields = strings.Split(line+" ", ", ")
	}
	for i := range fields {
		fields[i] = strings.TrimSpace(fields[i])
	}
	isEndpoint := address.Of(fields[0]).Port != ""
	switch {
	case len(fields) >= 5 && wholeID.MatchString(fields[0]) && (fields[1] == "started" || fields[1] == "unstarted"):
		r.member(membership.Member{ID: toID(fields[0]), Name: clean(fields[2]), PeerURLs: urls(fields[3]), ClientURLs: urls(fields[4]), Learner: len(fields) > 5 && fields[5] == "true"})
	case len(fields) >= 7 && isEndpoint && wholeID.MatchString(fields[1]) && version.MatchString(fields[2]):
		r.statusRow(fields)
	case len(fields) >= 3 && isEndpoint && (fields[1] == "true" || fields[1] == "false"):
		r.health(fields[0], fields[1] == "true", strings.Join(fields[3:], " "))
	default:
		return false
	}
	return true
}

// statusRow finds its way by "is leader", the first boolean, which every version has.
func (r *reader) statusRow(fields []string) {
	leader := slices.IndexFunc(fields, func(field string) bool { return field == "true" || field == "false" })
	if leader < 4 || leader+2 >= len(fields) {
		return
	}
	size := func(field string) int64 {
		n, _ := humanize.ParseBytes(field) // an unreadable size stays unknown
		return int64(min(n, 1<<50))
	}
	view := membership.View{URL: clean(fields[0]), ID: toID(fields[1]), Version: clean(fields[2]), DBSize: size(fields[3])}
	if leader == 8 {
		view.DBSize, view.Quota = size(fields[4]), size(fields[7])
	}
	rest := fields[leader+1:]
	if rest[0] == "true" || rest[0] == "false" {
		view.Learner, rest = rest[0] == "true", rest[1:]
	}
	if len(rest) > 1 {
		view.RaftIndex, _ = strconv.ParseUint(rest[1], 10, 64)
	}
	r.status(view, fields[leader] == "true", strings.Join(rest, " "))
}

func (r *reader) status(view membership.View, leads bool, errors string) {
	view.Alarms = alarms(errors)
	if strings.Contains(errors, "no leader") {
		view.Health, view.Error = membership.Stalled, "has no leader"
	}
	if slices.ContainsFunc(r.Views, func(v membership.View) bool { return v.URL == view.URL && v.Version != "" }) {
		r.endStatus() // the command was run again
		r.Views = slices.DeleteFunc(r.Views, func(v membership.View) bool { return v.Version != "" })
	}
	if view.Source = r.source(); leads && view.ClusterID == "" && len(r.leaders) < maxViews && !slices.ContainsFunc(r.leaders, func(v membership.View) bool { return v.ID == view.ID }) {
		r.leaders = append(r.leaders, view)
	}
	r.view(view)
}

// endStatus reports several leaders, the only sign of a split in output without cluster IDs.
func (r *reader) endStatus() {
	leaders := r.leaders
	if r.leaders = nil; len(leaders) < 2 || len(r.Findings) > 0 {
		return
	}
	f := diag.Finding{
		Code: diag.ClusterSplit, Severity: diag.Error, Subject: "main",
		Summary: fmt.Sprintf("%d endpoints each call themselves the leader, so they are separate clusters", len(leaders)),
		Fix:     "Back up each cluster and choose the one to keep. Move the others' data dirs aside, which drops their data, and add those nodes one at a time.",
	}
	for _, view := range leaders {
		view.Source.Text = fmt.Sprintf("%s is member %s, and leads", view.URL, view.ID)
		f.Evidence = append(f.Evidence, view.Source)
	}
	r.Findings = append(r.Findings, f)
}

func (r *reader) health(url string, healthy bool, detail string) {
	view := membership.View{URL: clean(url), Health: membership.Healthy, Alarms: alarms(detail)}
	switch {
	case healthy || len(view.Alarms) > 0:
	case strings.Contains(detail, "learner"):
		view.Health, view.Learner = "", true
	case strings.Contains(detail, "etcdserver: "):
		view.Health, view.Error = membership.Stalled, clean(detail)
	default:
		view.Health, view.Error = membership.Down, clean(detail)
	}
	r.view(view)
}

// view joins what several commands say of one URL.
func (r *reader) view(view membership.View) {
	r.endList()
	view.Source = r.source()
	i := slices.IndexFunc(r.Views, func(v membership.View) bool { return v.URL == view.URL && view.URL != "" })
	if i < 0 {
		if len(r.Views) < maxViews {
			r.Views = append(r.Views, view)
		}
		return
	}
	status, health := view, r.Views[i]
	if view.Version == "" {
		status, health = health, view
	}
	if status.Version == "" {
		r.Views[i] = view
		return
	}
	// A server that gives its status is not down; it is the proposal that failed.
	if health.Health == membership.Down {
		health.Health = membership.Stalled
	}
	status.Health, status.Error = cmp.Or(health.Health, status.Health), cmp.Or(health.Error, status.Error)
	r.Views[i] = status
}

func (r *reader) member(m membership.Member) {
	if slices.ContainsFunc(r.list, func(other membership.Member) bool {
		return other.ID == m.ID && slices.Equal(other.PeerURLs, m.PeerURLs)
	}) {
		r.endList()
	}
	if m.Source = r.source(); len(r.list) < maxViews {
		r.list = append(r.list, m)
	}
}

func (r *reader) endList() { r.endListOf("") }

// endListOf closes a member list. It replaces an earlier one of the same cluster.
func (r *reader) endListOf(cluster membership.ID) {
	list := r.list
	if r.list = nil; len(list) == 0 {
		return
	}
	r.Views = slices.DeleteFunc(r.Views, func(v membership.View) bool {
		return slices.ContainsFunc(v.Members, func(m membership.Member) bool {
			return slices.ContainsFunc(list, func(other membership.Member) bool { return other.ID == m.ID })
		})
	})
	if len(r.Views) < maxViews {
		r.Views = append(r.Views, membership.View{ClusterID: cluster, Members: list, Source: list[0].Source})
	}
}

func toID(text string) membership.ID { return membership.ID(strings.ToLower(text)) }

func urls(list string) []string {
	items := strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
	var out []string
	for _, item := range items[:min(len(items), maxURLs)] {
		out = append(out, clean(item))
	}
	return out
}

func alarms(text string) []string {
	var found []string
	for _, alarm := range []string{"CORRUPT", "NOSPACE"} {
		if strings.Contains(text, alarm) {
			found = append(found, alarm)
		}
	}
	return found
}
