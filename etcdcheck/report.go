package etcdcheck

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/redact"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

const reportSchema = 1

// Verdict speaks of kube-apiserver alone.
type Verdict string

// The verdicts.
const (
	// Usable means that it would become ready and store an object.
	Usable Verdict = "usable"
	// Unusable means that it would not.
	Unusable Verdict = "unusable"
	// Unknown means that the evidence cannot tell, as offline with nothing blocking.
	Unknown Verdict = "unknown"
)

// Report is the result of a check. Its JSON form only ever gains fields.
type Report struct {
	Schema int `json:"schema"`
	// Verdict is, for several nodes, the worst among those with an API server.
	Verdict Verdict `json:"verdict"`
	// Findings come root cause first.
	Findings  []diag.Finding `json:"findings"`
	Skipped   []diag.Skip    `json:"skipped"`
	Endpoints []Endpoint     `json:"endpoints"`
	// Config is that of the first node.
	Config Settings `json:"config"`
	// Nodes has each node's own verdict, when there are several.
	Nodes map[string]Verdict `json:"nodes,omitempty"`
}

// Settings are the effective settings, under upstream's flag names.
type Settings struct {
	APIServer map[string]configparse.Setting   `json:"apiserver"`
	Etcd      []map[string]configparse.Setting `json:"etcd"`
}

// Endpoint is one row of the report's table.
type Endpoint struct {
	Node    string `json:"node,omitempty"`
	Cluster string `json:"cluster"`
	URL     string `json:"url"`
	// State is "ok", "not dialled", or a word for where the probe stopped.
	State   string        `json:"state"`
	Member  membership.ID `json:"member,omitempty"`
	Version string        `json:"version,omitempty"`
	// Read is how long a linearizable read took.
	Read time.Duration `json:"read_ns,omitempty"`
}

// Error is what [Report.Err] returns; reach it with errors.As.
type Error struct {
	// Findings are those of severity error, root cause first.
	Findings []diag.Finding
}

// Error gives the root cause, its place and its fix.
func (e *Error) Error() string {
	if len(e.Findings) == 0 {
		return "no error findings"
	}
	f := e.Findings[0]
	var places []string
	for _, at := range f.Evidence {
		if at.File != "" && !slices.Contains(places, at.String()) {
			places = append(places, at.String())
		}
	}
	text := fmt.Sprintf("%s: %s", f.Code, f.Summary)
	if len(places) > 0 {
		text += " (" + strings.Join(places, ", ") + ")"
	}
	if more := len(e.Findings) - 1; more > 0 {
		text += fmt.Sprintf(", and %d more", more)
	}
	return text + ". Fix: " + f.Fix
}

// Err returns an [*Error] if any finding is an error, and nil otherwise.
func (r *Report) Err() error {
	found := slices.DeleteFunc(slices.Clone(r.Findings), func(f diag.Finding) bool { return f.Severity != diag.Error })
	if len(found) == 0 {
		return nil
	}
	return &Error{Findings: found}
}

// WriteJSON writes the report as indented JSON.
func (r *Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}

func assemble(judges []*judge, opts Options) *Report {
	r := &Report{Schema: reportSchema, Endpoints: []Endpoint{}, Config: Settings{APIServer: map[string]configparse.Setting{}, Etcd: []map[string]configparse.Setting{}}}
	var notes []*note
	var verdicts []Verdict
	for _, j := range judges {
		for _, rule := range opts.Rules {
			for _, f := range rule(j.Observation) {
				j.add(f)
			}
		}
		j.notes = fold(j.notes)
		if len(judges) > 1 {
			j.label(r)
		}
		for _, n := range j.notes {
			// Nodes that see one and the same fault share a finding, unless each has a file to edit.
			if i := slices.IndexFunc(notes, func(k *note) bool { return k.Code == n.Code && k.Summary == n.Summary && len(n.Edits) == 0 }); i >= 0 {
				notes[i].absorb(n)
				notes[i].Node += "," + n.Node
			} else {
				notes = append(notes, n)
			}
		}
		if j.api != nil {
			verdicts = append(verdicts, j.verdict())
		}
		r.Skipped = append(r.Skipped, j.skipped...)
		for _, s := range j.statuses {
			s.Node, s.Cluster, s.URL, s.State = redact.Line(s.Node), redact.Line(s.Cluster), redact.Line(s.URL), redact.Line(s.State)
			s.Member, s.Version = membership.ID(redact.Line(string(s.Member))), redact.Line(s.Version)
			r.Endpoints = append(r.Endpoints, s)
		}
	}
	if len(judges) == 0 {
		notes = []*note{{Finding: diag.Finding{
			Code: diag.ConfigUnreadable, Severity: diag.Error, Subject: "observations", Summary: "there is no observation to judge",
			Evidence: []diag.Source{{Text: "none was given"}}, Fix: "Gather one on each node first.",
		}}}
	}
	slices.SortStableFunc(notes, byImportance)
	for _, n := range notes {
		r.Findings = append(r.Findings, n.Finding)
	}
	r.Verdict = worst(verdicts)
	r.Findings, r.Skipped = append([]diag.Finding{}, cleanFindings(r.Findings)...), append([]diag.Skip{}, cleanSkips(r.Skipped)...)
	if len(judges) > 0 {
		if api := judges[0].api; api != nil {
			r.Config.APIServer = effective(api, "etcd-prefix")
		}
		for _, m := range judges[0].members {
			r.Config.Etcd = append(r.Config.Etcd, effective(m.Program, "name", "data-dir", "listen-client-urls", "advertise-client-urls",
				"listen-peer-urls", "initial-advertise-peer-urls", "initial-cluster", "initial-cluster-state"))
		}
	}
	return r
}

// label puts the node's name on all that it reports.
func (j *judge) label(r *Report) {
	if r.Nodes == nil {
		r.Nodes = map[string]Verdict{}
	}
	r.Nodes[redact.Line(j.name)] = j.verdict()
	for _, n := range j.notes {
		n.Node = j.name
		for i, at := range n.Evidence {
			if at.Node == "" && at.File != "" {
				n.Evidence[i].Node = j.name
			}
		}
	}
	for i := range j.statuses {
		j.statuses[i].Node = j.name
	}
}

// effective adds the defaults that matter to what is set.
func effective(p *configparse.Program, defaulted ...string) map[string]configparse.Setting {
	settings := map[string]configparse.Setting{}
	maps.Copy(settings, cleanProgram(p).Settings)
	for _, flag := range defaulted {
		if _, set := settings[flag]; !set && p.Get(flag).Known() {
			settings[flag] = configparse.Setting{Value: redact.Line(p.Get(flag).Value), Origin: configparse.OriginDefault}
		}
	}
	return settings
}
