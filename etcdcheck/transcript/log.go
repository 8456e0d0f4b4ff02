package transcript

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/redact"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

const maxSettings = 200

// hit is how often, and where, a known message was logged.
type hit struct {
	count       int
	first, last int
	firstText   string
	lastText    []byte
}

var (
	loggedVariable = regexp.MustCompile(`environment variable (ETCD_\w+)=(.*)|"variable-name":"(ETCD_\w+)","variable-value":"([^"]*)"`)
	loggedVersion  = regexp.MustCompile(`(?:etcd Version: |"etcd-version":"|starting server\.\.\. \[version: )(\d+\.\d+\.\d+)`)
	loggedField    = regexp.MustCompile(`"(name|data-dir|listen-(?:client|peer)-urls|advertise-client-urls|initial-advertise-peer-urls|initial-cluster(?:-state)?)":(\[[^\]]*(?:\][^\]]*"[^\]]*)??\]|"[^"]*")[,}]`)
	loggedRestart  = regexp.MustCompile(`restarting member \S+ in cluster (` + idPattern + `)|"msg":"restarting local member","cluster-id":"(\w+)"`)
	loggedCluster  = regexp.MustCompile(`\{ClusterID:(` + idPattern + `) `)
	loggedMember   = regexp.MustCompile(`\{ID:(` + idPattern + `) RaftAttributes:\{PeerURLs:\[(.*?)\](?: IsLearner:(\w+))?\} Attributes:\{Name:(\S*) ClientURLs:\[(.*?)\]\}`)
)

// statements are lines that tell something without being a fault.
var statements = []struct {
	needle string
	read   func(r *reader, line string)
}{
	{"recognized and used environment variable", (*reader).variable},
	{"etcd Version: ", (*reader).started},
	{"starting server... [version", (*reader).started},
	{"starting an etcd server", (*reader).started},
	{"restarting member ", (*reader).restart},
	{"restarting local member", (*reader).restart},
	{"ready to serve client requests", func(r *reader, _ string) { r.cured(untilReady | untilLeader) }},
	{" became active", func(r *reader, _ string) { r.cured(untilPeerActive) }},
	{"Serving securely on", func(r *reader, _ string) { r.cured(untilAPIServes) }},
	{"elected leader ", func(r *reader, _ string) { r.cured(untilLeader) }},
}

// logged takes a line that is a known message or statement.
func (r *reader) logged(line []byte) bool {
	found := findNeedles(make([]string, 0, 4), line)
	if len(found) == 0 {
		return false
	}
	for _, s := range statements {
		if slices.Contains(found, s.needle) {
			s.read(r, unescape(string(line)))
			return true
		}
	}
	m := findMessage(line, found)
	// etcdctl's own failures are views, not log messages.
	if m == nil || !isPlainLog(line) && ((&reader{}).etcdctl(strings.TrimSpace(string(line))) || jsonKey.Match(line)) {
		return false
	}
	h := r.hits[m]
	if h == nil {
		h = &hit{first: r.line, firstText: string(line)}
		r.hits[m] = h
	}
	h.count, h.last, h.lastText = h.count+1, r.line, append(h.lastText[:0], line...)
	return true
}

// unescape undoes the JSON that a container runtime or klog wraps a message in.
func unescape(line string) string {
	return strings.NewReplacer(`\\\"`, `"`, `\"`, `"`, `\u0026`, "&").Replace(line)
}

func (r *reader) program() *configparse.Program {
	if r.Etcd == nil {
		r.Etcd = configparse.NewEtcd()
		r.Etcd.Source, r.Etcd.Partial = r.source(), true
	}
	return r.Etcd
}

func (r *reader) set(flag, value string) {
	settings := r.program().Settings
	if _, known := settings[flag]; value == "" || redact.SecretName(flag) || len(flag) > 64 || !known && len(settings) >= maxSettings {
		return
	}
	settings[flag] = configparse.Setting{Value: redact.Line(value), Source: r.source(), Origin: configparse.OriginEnv}
}

func (r *reader) variable(line string) {
	if match := loggedVariable.FindStringSubmatch(line); match != nil {
		name := strings.TrimPrefix(match[1]+match[3], "ETCD_")
		r.set(strings.ToLower(strings.ReplaceAll(name, "_", "-")), strings.TrimSpace(match[2]+match[4]))
	}
}

func (r *reader) started(line string) {
	if match := loggedVersion.FindStringSubmatch(line); match != nil {
		r.program().Version = match[1]
	}
	for _, match := range loggedField.FindAllStringSubmatch(line, 16) {
		value := match[2]
		if strings.HasPrefix(value, "[") {
			value = value[1 : len(value)-1]
		}
		r.set(match[1], strings.ReplaceAll(value, `"`, ""))
	}
}

func (r *reader) restart(line string) {
	if match := loggedRestart.FindStringSubmatch(line); match != nil {
		r.restarted = match[1] + match[2]
	}
}

// cured forgets the faults that a later line shows to be over.
func (r *reader) cured(by lifetime) {
	maps.DeleteFunc(r.hits, func(m *message, _ *hit) bool { return m.lasts&by != 0 })
}

// members reads the list that etcd prints when it cannot join.
func (r *reader) members(line string, at int) (labels []string) {
	cluster := loggedCluster.FindStringSubmatch(line)
	if cluster == nil {
		return nil
	}
	r.line = at
	for _, m := range loggedMember.FindAllStringSubmatch(line, maxViews) {
		r.member(membership.Member{ID: toID(m[1]), PeerURLs: urls(m[2]), Learner: m[3] == "true", Name: clean(m[4]), ClientURLs: urls(m[5])})
		labels = append(labels, clean(m[1]+" at "+m[2]))
	}
	r.endListOf(toID(cluster[1]))
	return labels
}

func (r *reader) logFindings() {
	for _, m := range slices.SortedFunc(maps.Keys(r.hits), func(a, b *message) int { return r.hits[a].first - r.hits[b].first }) {
		// Beside etcdctl's output, a client's complaints about connections are etcdctl's own.
		if strings.HasPrefix(string(m.code), "endpoint-") && slices.ContainsFunc(r.Views, func(v membership.View) bool { return v.URL != "" }) {
			continue
		}
		h := r.hits[m]
		text := unescape(string(h.lastText))
		evidence := []diag.Source{{File: r.File, Line: h.first, Text: excerpt(unescape(h.firstText), m.needle)}}
		if h.count > 1 {
			evidence = append(evidence, diag.Source{File: r.File, Line: h.last, Text: fmt.Sprintf("(%d times in all) %s", h.count, excerpt(text, m.needle))})
		}
		f := diag.Finding{Code: m.code, Severity: cmp.Or(m.severity, diag.Error), Subject: r.File, Summary: m.summary, Fix: m.fix, Evidence: evidence}
		if link := linkOf(text); strings.HasPrefix(string(m.code), "tls-") {
			f.Summary = link + ": " + f.Summary
		}
		// etcd logs every client that it turns away, and does not say whether it was the API server.
		if rejected.MatchString(text) && !peerContext.MatchString(text) {
			f.Severity = diag.Warning
		}
		if m.detail != nil {
			if match := m.detail.FindStringSubmatch(text); match != nil {
				f.Summary += " (" + clean(match[len(match)-1]) + ")"
			}
		}
		if listed := r.members(text, h.last); listed != nil {
			f.Summary += "; the cluster lists " + words.List(listed)
		}
		if m.code == diag.MemberStaleData {
			r.mismatch(&f, text+" "+unescape(h.firstText))
		}
		if i := slices.IndexFunc(r.Findings, func(other diag.Finding) bool { return other.Code == f.Code && other.Fix == f.Fix }); i >= 0 {
			r.Findings[i].Evidence = append(r.Findings[i].Evidence, f.Evidence...)
		} else {
			r.Findings = append(r.Findings, f)
		}
	}
}

var clusterIDs = []struct {
	pattern       *regexp.Regexp
	local, remote int
}{
	{regexp.MustCompile(`(?:remote|peer)\[[^\]]*\]=(` + idPattern + `), local=(` + idPattern + `)`), 2, 1},
	{regexp.MustCompile(`\(got (` + idPattern + `) want (` + idPattern + `)\)`), 2, 1},
	{regexp.MustCompile(`"local-member-cluster-id":"([^"]+)".*"remote-peer-cluster-id":"([^"]+)"`), 1, 2},
	{regexp.MustCompile(`"remote-peer-cluster-id":"([^"]+)".*"local-member-cluster-id":"([^"]+)"`), 2, 1},
}

// mismatch names the two clusters. Both sides log the message, so the log alone cannot always tell which is stale.
func (r *reader) mismatch(f *diag.Finding, text string) {
	for _, ids := range clusterIDs {
		if match := ids.pattern.FindStringSubmatch(text); match != nil {
			local, remote := clean(match[ids.local]), clean(match[ids.remote])
			f.Summary = fmt.Sprintf("this member is in cluster %s and its peer in cluster %s: one of them has the data dir of another cluster, or was started with another initial-cluster or token", local, remote)
			if r.restarted == local {
				f.Summary = fmt.Sprintf("this member restarted from a data dir of cluster %s, but its peer is in cluster %s", local, remote)
			}
			return
		}
	}
}

// excerpt keeps the part of a long line that holds the message.
func excerpt(line, needle string) string {
	line = redact.Secrets(line)
	if at := strings.Index(line, needle); at > 200 {
		line = "..." + strings.ToValidUTF8(line[at-200:], "")
	}
	return clean(line)
}

func linkOf(line string) string {
	switch {
	case cloudContext.MatchString(line):
		return words.LinkCloud
	case peerContext.MatchString(line):
		return words.LinkPeer
	}
	return words.LinkAPIServer
}
