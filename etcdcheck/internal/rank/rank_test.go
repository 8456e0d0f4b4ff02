package rank_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
)

var client = sitetest.ClientURL

// nodeWith returns a node whose API server dials members 1 and 2.
func nodeWith(change func(*sitetest.Site)) *model.Node {
	site := sitetest.New(1)
	site.Dial(client(1), client(2))
	if change != nil {
		change(site)
	}
	return model.Build(model.Options{}, site.Gather())[0]
}

// finding has its code as its subject, its summary and its one line of evidence.
func finding(severity diag.Severity, code diag.Code) diag.Finding {
	text := string(code)
	evidence := []diag.Source{{Text: text}}
	return diag.Finding{Code: code, Severity: severity, Subject: text, Summary: text, Evidence: evidence}
}

func fault(code diag.Code) diag.Finding   { return finding(diag.Error, code) }
func warning(code diag.Code) diag.Finding { return finding(diag.Warning, code) }

func topics(all ...rank.Topic) []rank.Topic { return all }

// outline gives each finding as its severity, and the codes of all that it stands for.
func outline(findings []diag.Finding) []string {
	var lines []string
	for _, f := range findings {
		words := []string{string(f.Severity)}
		for _, at := range f.Evidence {
			words = append(words, at.Text)
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return lines
}

func ExampleDiagnose() {
	node := nodeWith(func(s *sitetest.Site) { s.Stop(1, 2) })
	member := topics(rank.Member(node.Members[0]))
	diagnosis := rank.Diagnose([]rank.Input{{Node: node, Findings: []rank.Finding{
		{Finding: fault(diag.EndpointRefused), SymptomOf: member},
		{Finding: fault(diag.ConfigInvalid), Explains: member},
	}}}, nil)
	fmt.Println(diagnosis.Verdict, outline(diagnosis.Findings))
	// Output: unusable [error config-invalid endpoint-refused]
}

func TestDiagnose(t *testing.T) {
	node := nodeWith(func(s *sitetest.Site) { s.Stop(2) })
	working, dead := node.Endpoints[0], node.Endpoints[1]
	member, cluster := topics(rank.Member(node.Members[0])), topics(rank.Cluster(node.Main()))
	inMain := func(f diag.Finding) diag.Finding {
		f.Cluster = "main"
		return f
	}
	onLink := func(f diag.Finding, link diag.Link) diag.Finding {
		f.Link = link
		f.Subject, f.Summary, f.Evidence[0].Text = string(link), string(link), string(link)
		return f
	}
	tests := []struct {
		name   string
		found  []rank.Finding
		ignore []diag.Code
		want   []string
	}{
		{
			name: "errors come first, and causes before symptoms",
			found: []rank.Finding{
				{Finding: warning(diag.ConfigSyntax)},
				{Finding: fault(diag.EndpointRefused)},
				{Finding: fault(diag.TLSExpired)},
			},
			want: []string{"error tls-expired", "error endpoint-refused", "warning config-syntax"},
		},
		{
			name: "a caller's code and a late finding come after the other faults",
			found: []rank.Finding{
				{Finding: fault("site-policy")},
				{Finding: fault(diag.EndpointTimeout)},
				{Finding: fault(diag.ClusterVersionUnsupported), Order: rank.AmongWarnings},
				{Finding: warning(diag.TLSExpiring)},
			},
			want: []string{
				"error endpoint-timeout", "error site-policy",
				"warning tls-expiring", "error cluster-version-unsupported",
			},
		},
		{
			name: "a cause takes its symptoms' symptoms, and their severity",
			found: []rank.Finding{
				{Finding: warning(diag.TLSKeyUsage), Explains: member},
				{Finding: fault(diag.ClusterNoQuorum), SymptomOf: member, Explains: cluster},
				{Finding: fault(diag.EndpointTimeout), SymptomOf: cluster},
			},
			want: []string{"error tls-key-usage cluster-no-quorum endpoint-timeout"},
		},
		{
			name: "a symptom is never explained by a shallower finding",
			found: []rank.Finding{
				{Finding: fault(diag.ClusterNoQuorum), SymptomOf: member},
				{Finding: fault(diag.EndpointRefused), Explains: member},
			},
			want: []string{"error cluster-no-quorum", "error endpoint-refused"},
		},
		{
			name: "a wrong address hides what ranks later at that endpoint alone",
			found: []rank.Finding{
				{Finding: warning(diag.EndpointProxied), Endpoint: dead},
				{Finding: warning(diag.EndpointWrongPort), Endpoint: dead, WrongAddress: true},
				{Finding: warning(diag.EndpointNotServed), Endpoint: dead, WrongAddress: true},
				{Finding: warning(diag.TLSExpired), Endpoint: dead},
				{Finding: warning(diag.EndpointSlow), Endpoint: working},
			},
			want: []string{"warning endpoint-proxied", "warning endpoint-wrong-port", "warning endpoint-slow"},
		},
		{
			name: "the API server goes round a dead endpoint, and not round a member's next start",
			found: []rank.Finding{
				{Finding: fault(diag.TLSExpired), Endpoint: dead},
				{Finding: fault(diag.TLSNameMismatch), Endpoint: working},
			},
			want: []string{"error tls-name-mismatch", "warning tls-expired"},
		},
		{
			name: "a harmless finding becomes the cause once its effect is seen",
			found: []rank.Finding{
				{Finding: inMain(warning(diag.ConfigIgnored)), MayCause: []diag.Code{diag.EndpointRefused}},
				{Finding: inMain(fault(diag.EndpointRefused))},
			},
			want: []string{"error config-ignored", "error endpoint-refused"},
		},
		{
			name: "but not by a log",
			found: []rank.Finding{
				{Finding: warning(diag.ConfigIgnored), MayCause: []diag.Code{diag.EndpointRefused}},
				{Finding: fault(diag.EndpointRefused), FromLog: true},
			},
			want: []string{"error endpoint-refused", "warning config-ignored"},
		},
		{
			name: "a last resort gives way to any word on its topic",
			found: []rank.Finding{
				{Finding: fault(diag.MemberUnreachable), LastResortFor: member[0]},
				{Finding: warning(diag.EndpointTimeout), SymptomOf: member},
			},
			want: []string{"warning endpoint-timeout"},
		},
		{
			name: "a log adds evidence, and no severity",
			found: []rank.Finding{
				{Finding: fault(diag.MemberCountMismatch), FromLog: true},
				{Finding: warning(diag.MemberNotAdded)},
			},
			want: []string{"warning member-not-added member-count-mismatch"},
		},
		{
			name: "a log about the cloud is no evidence about etcd",
			found: []rank.Finding{
				{Finding: onLink(fault(diag.TLSServerUntrusted), diag.LinkCloud), FromLog: true},
				{Finding: onLink(fault(diag.TLSServerUntrusted), diag.LinkPeer)},
			},
			want: []string{"error peer", "error cloud"},
		},
		{
			name: "an ignored cause leaves its symptom",
			found: []rank.Finding{
				{Finding: fault(diag.ConfigInvalid), Explains: member},
				{Finding: fault(diag.EndpointRefused), SymptomOf: member},
			},
			ignore: []diag.Code{diag.ConfigInvalid},
			want:   []string{"error endpoint-refused"},
		},
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			// The order in which the rules ran changes nothing.
			for range 10 {
				found := slices.Clone(tt.found)
				random.Shuffle(len(found), func(i, j int) { found[i], found[j] = found[j], found[i] })
				diagnosis := rank.Diagnose([]rank.Input{{Node: node, Findings: found}}, tt.ignore)
				assert.Equal(t, tt.want, outline(diagnosis.Findings))
				assert.Len(t, diagnosis.Skips, len(tt.ignore))
			}
		})
	}
}

func TestNodesShareAFindingUnlessEachHasAnEdit(t *testing.T) {
	nodes := model.Build(model.Options{}, sitetest.New(1).Gather(), sitetest.New(2).Gather())
	edited := fault(diag.ConfigInvalid)
	edited.Edits = []diag.Edit{{File: "/f", Line: 1}}
	found := []rank.Finding{{Finding: edited}, {Finding: fault(diag.ClusterNoSpace)}}
	diagnosis := rank.Diagnose([]rank.Input{{Node: nodes[0], Findings: found}, {Node: nodes[1], Findings: found}}, nil)

	var got []string
	for _, f := range diagnosis.Findings {
		got = append(got, string(f.Code)+" on "+f.Node)
	}
	want := []string{"config-invalid on node1", "config-invalid on node2", "cluster-nospace on node1,node2"}
	assert.Equal(t, want, got)
}

func TestMembersWithTheSameFaultKeepTheirOwnEdits(t *testing.T) {
	in := rank.Input{Node: nodeWith(func(*sitetest.Site) {})}
	for _, file := range []string{"/etc/etcd.env", "/etc/etcd-events.env", "/etc/etcd.env"} {
		f := fault(diag.ConfigInvalid)
		f.Edits = []diag.Edit{{File: file, Line: 1}}
		in.Findings = append(in.Findings, rank.Finding{Finding: f})
	}
	var edited []string
	for _, f := range rank.Diagnose([]rank.Input{in}, nil).Findings {
		edited = append(edited, f.Edits[0].File)
	}
	assert.Equal(t, []string{"/etc/etcd.env", "/etc/etcd-events.env"}, edited)
}
