package rules

import (
	"slices"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
)

// Output takes what a rule finds.
type Output struct {
	findings []rank.Finding
	skips    []rank.Skip
}

// Add reports a finding. Make it with standalone, ofMember, ofEndpoint or symptomAt.
func (o *Output) Add(f rank.Finding) { o.findings = append(o.findings, f) }

// Skip records a check that could not run, and why.
func (o *Output) Skip(check, reason string) { o.SkipAt(nil, check, reason) }

// SkipAt is Skip for a check of one endpoint.
func (o *Output) SkipAt(e *model.Endpoint, check, reason string) {
	o.skips = append(o.skips, rank.Skip{Skip: diag.Skip{Check: check, Reason: reason}, Endpoint: e})
}

func (o *Output) addSkips(skips []diag.Skip) {
	for _, s := range skips {
		o.Skip(s.Check, s.Reason)
	}
}

// standalone is a finding that explains no other, and has no bearing on the verdict.
func standalone(f diag.Finding) rank.Finding { return rank.Finding{Finding: f} }

// ofMember is a fault of a local member, and fills in the cluster. An error keeps
// the member from serving, and so explains why it does not answer.
func ofMember(m *model.Member, f diag.Finding) rank.Finding {
	f.Cluster = m.Cluster.Name
	found := standalone(f)
	// That this check cannot read a file says nothing about etcd.
	if f.Severity == diag.Error && f.Code != diag.ConfigUnreadable {
		found.Explains = []rank.Topic{rank.Member(m)}
		found.Stops = []rank.Topic{rank.Member(m)}
	}
	return found
}

// ofEndpoint is a fault at one endpoint. It fills in the subject and the cluster, and adds
// the endpoint's line and its probe's error to the evidence. An error explains why the address fails.
func ofEndpoint(e *model.Endpoint, f diag.Finding) rank.Finding {
	f.Subject = e.URL
	f.Evidence = slices.Concat([]diag.Source{e.Source()}, f.Evidence)
	if e.Probe != nil && e.Probe.Error != "" {
		f.Evidence = append(f.Evidence, diag.Source{Text: e.URL + ": " + e.Probe.Error})
	}
	if !e.Cluster.IsMain() {
		f.Summary = "for " + e.Cluster.Name + ", " + f.Summary
	}
	return tiedTo(e, f)
}

// tiedTo is ofEndpoint for a finding that has its subject and evidence already.
func tiedTo(e *model.Endpoint, f diag.Finding) rank.Finding {
	f.Cluster = e.Cluster.Name
	found := rank.Finding{Finding: f, Endpoint: e}
	if f.Severity == diag.Error {
		found.Explains = []rank.Topic{rank.Address(e.URL)}
	}
	return found
}

// wrongAddress is ofEndpoint for an endpoint that does not lead to the intended server.
func wrongAddress(e *model.Endpoint, f diag.Finding) rank.Finding {
	found := ofEndpoint(e, f)
	found.WrongAddress = true
	return found
}

// symptomAt is ofEndpoint for what was seen, such as a refused connection, when
// another rule may know why: a fault of that address, its member or its cluster.
func symptomAt(e *model.Endpoint, f diag.Finding) rank.Finding {
	found := ofEndpoint(e, f)
	found.Explains = nil
	found.SymptomOf = []rank.Topic{rank.Address(e.URL), rank.Cluster(e.Cluster)}
	if e.Local != nil {
		found.SymptomOf = append(found.SymptomOf, rank.Member(e.Local))
	}
	return found
}

// onNode marks evidence as being from one of several nodes.
func onNode(node *model.Node, at diag.Source) diag.Source {
	at.Node = node.Name
	return at
}
