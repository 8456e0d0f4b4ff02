package etcdcheck

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/probe"
	"github.com/etcdpreflight/etcdpreflight/internal/release"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

// oldestEtcd is kubeadm's MinExternalEtcdVersion, from each Kubernetes release on, newest first.
var oldestEtcd = []struct{ kubernetes, etcd release.Version }{
	{release.New(1, 34, 3), release.New(3, 5, 24)},
	{release.New(1, 33, 0), release.New(3, 5, 11)},
	{release.New(1, 30, 0), release.New(3, 4, 13)},
	{release.New(1, 13, 0), release.New(3, 2, 18)},
}

// versions compares each cluster's oldest etcd with what the Kubernetes version needs.
func (j *judge) versions() {
	stated := j.opts.KubernetesVersion
	if j.api != nil {
		stated = j.api.Version
	}
	kubernetes, label := release.Parse(stated), "Kubernetes "+stated
	if kubernetes == 0 {
		kubernetes, label = oldestEtcd[0].kubernetes, "the newest Kubernetes (assumed, as its version is unknown)"
	}
	row := slices.IndexFunc(oldestEtcd, func(r struct{ kubernetes, etcd release.Version }) bool { return kubernetes >= r.kubernetes })
	for _, c := range j.clusters {
		version, evidence := j.oldestIn(c)
		if row < 0 || version == 0 || version >= oldestEtcd[row].etcd || version == version.Line() && version == oldestEtcd[row].etcd.Line() {
			continue
		}
		f := diag.Finding{
			Code: diag.ClusterVersionUnsupported, Severity: diag.Warning, Subject: c.Name, Cluster: c.Name, Evidence: []diag.Source{evidence},
			Summary: fmt.Sprintf("etcd %s is older than %s, the oldest that kubeadm accepts for %s", version, oldestEtcd[row].etcd, label),
			Fix:     "Save a snapshot, then upgrade etcd one minor version and one member at a time.",
		}
		if version.Before(3, 0, 0) {
			f.Summary = fmt.Sprintf("etcd %s is a v2-only server, which %s cannot use", version, label)
		}
		if j.api != nil && j.api.Generated && !j.api.Pending && stated != "" {
			f.Severity = diag.Error // kubeadm init stops on it
		}
		j.add(f).late = true
	}
}

func (j *judge) oldestIn(c *cluster) (oldest release.Version, evidence diag.Source) {
	consider := func(text string, at diag.Source, who string) {
		if v := release.Parse(text); v != 0 && (oldest == 0 || v < oldest) {
			at.Text = who + " runs etcd " + text
			oldest, evidence = v, at
		}
	}
	for _, view := range c.seen.Views {
		if view.ID != "" || !view.Endpoint {
			consider(view.Version, view.Source, view.URL)
		}
	}
	for _, i := range c.members {
		if m := j.members[i]; oldest == 0 && (m.client == nil || m.client.Failure != probe.V2) {
			consider(m.Version, m.Source, "the local member")
		}
	}
	return oldest, evidence
}

// slowness judges each member's own metrics and its clock.
func (j *judge) slowness() {
	t := j.opts.Thresholds
	var seen []membership.ID
	for _, p := range j.probes(func(p *probed) bool { return p.View.ID != "" && (p.Metrics != nil || p.Clock != nil) }) {
		if slices.Contains(seen, p.View.ID) {
			continue
		}
		seen = append(seen, p.View.ID)
		if c := p.Clock; c != nil && c.Offset.Abs()-c.Margin > t.ClockSkew {
			j.add(clockSkew(p.URL, "this node", c.Offset)).Cluster = p.Cluster
		}
		if p.Metrics == nil {
			continue
		}
		var slow []string
		for _, m := range []struct {
			what        string
			took, limit time.Duration
		}{{"WAL fsyncs", p.Metrics.Fsync, t.Fsync}, {"backend commits", p.Metrics.Commit, t.Commit}, {"round trips to a peer", p.Metrics.PeerRoundTrip, t.PeerRoundTrip}} {
			if m.took >= m.limit {
				slow = append(slow, fmt.Sprintf("over 1%% of its %s take more than %s", m.what, m.took))
			}
		}
		// A young member is held to the allowance of a whole hour.
		if changes := p.Metrics.LeaderChanges; p.Metrics.Uptime > 0 && float64(changes) > float64(t.LeaderChangesPerHour)*max(1, p.Metrics.Uptime.Hours()) {
			slow = append(slow, fmt.Sprintf("it has seen %d leader changes in %s", changes, p.Metrics.Uptime.Round(time.Minute)))
		}
		if len(slow) > 0 {
			j.add(diag.Finding{
				Code: diag.ClusterSlow, Severity: diag.Warning, Subject: p.URL, Cluster: p.Cluster,
				Summary:  fmt.Sprintf("member %s is slow: %s", p.View.ID, words.List(slow)),
				Evidence: []diag.Source{{Text: "the metrics of " + p.URL + ", since the member started"}},
				Fix:      "Give etcd a fast disk and CPU time of its own, and keep its members close to each other.",
			})
		}
	}
}

func clockSkew(subject, reference string, offset time.Duration) diag.Finding {
	direction := "ahead of"
	if offset < 0 {
		direction = "behind"
	}
	text := fmt.Sprintf("the clock of %s is about %s %s that of %s", subject, offset.Abs().Round(time.Second), direction, reference)
	return diag.Finding{
		Code: diag.ClusterClockSkew, Severity: diag.Warning, Subject: subject, Summary: text, Evidence: []diag.Source{{Text: text}},
		Fix: "Synchronise the clocks with NTP: certificates and leases go by them.",
	}
}

// logs adds what known log messages say. What is seen live outranks them.
func (j *judge) logs() {
	established := slices.Clone(j.notes)
	for _, t := range j.facts.Transcripts {
		if len(t.Findings)+len(t.Views) == 0 {
			j.skip(t.File, "it holds no known message of a fault")
		}
		for _, f := range t.Findings {
			isCloud := strings.HasPrefix(f.Summary, words.LinkCloud)
			if i := slices.IndexFunc(established, func(n *note) bool {
				return sameCause(n.Code, f.Code) && isCloud == strings.HasPrefix(n.Summary, words.LinkCloud)
			}); i >= 0 {
				established[i].absorb(&note{Finding: diag.Finding{Evidence: f.Evidence}})
				continue
			}
			switch {
			case j.seenLive(isCloud):
				f.Severity, f.Summary = diag.Info, "in an earlier log, and not seen now: "+f.Summary
			case isCloud:
				j.cloudFromLog(&f)
			}
			n := j.add(f)
			if slices.Contains(logSymptoms, f.Code) {
				// Any cause in the files or the log accounts for the API server's waiting.
				n.about = []topic{"log"}
				for _, endpoint := range j.clusters[0].Endpoints {
					n.about = append(n.about, urlTopic(endpoint))
				}
			} else if f.Severity == diag.Error && !isCloud {
				n.explains = []topic{"log", topic(f.Code)}
			}
		}
	}
}

var logSymptoms = []diag.Code{diag.EndpointRefused, diag.EndpointTimeout, diag.EndpointUnreachable, diag.MemberUnreachable, diag.ClusterNoQuorum}

// sameCause knows that etcd words three ways of failing to join alike.
func sameCause(a, b diag.Code) bool {
	joining := []diag.Code{diag.MemberNotAdded, diag.MemberCountMismatch, diag.MemberPeerURLMismatch}
	return a == b || slices.Contains(joining, a) && slices.Contains(joining, b)
}

// seenLive reports whether a live probe has looked at what a log speaks of.
func (j *judge) seenLive(cloud bool) bool {
	if cloud {
		return len(j.probes(func(p *probed) bool { return p.Role == roleCloud && p.Failure == "" })) > 0
	}
	localDown := slices.ContainsFunc(j.members, func(m *member) bool { return m.client != nil && !m.standby && m.client.View.ID == "" })
	return !localDown && len(j.probes(func(p *probed) bool { return p.View.Health == membership.Healthy })) > 0
}

func (j *judge) cloudFromLog(f *diag.Finding) {
	for _, p := range j.Config.Cloud {
		at := p.Get("ca-file").At("")
		at.Text = cmp.Or(at.Text, "ca-file is not set")
		f.Evidence = append(slices.Clip(f.Evidence), p.Get("auth-url").At(""), at)
		f.Fix = strings.Replace(f.Fix, "the cloud config", p.Source.File, 1)
	}
	if f.Code == diag.TLSServerUntrusted {
		j.noteUnpinnedJoin(f)
	}
}
