package rank_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
)

func TestVerdict(t *testing.T) {
	offline := func(s *sitetest.Site) { s.Offline = true }
	stopsAPIServer := func(*model.Node) []rank.Finding {
		return []rank.Finding{{Finding: fault(diag.TLSKeyMismatch), Stops: topics(rank.APIServer())}}
	}
	stopsMember := func(n *model.Node) []rank.Finding {
		return []rank.Finding{{Finding: fault(diag.ConfigInvalid), Stops: topics(rank.Member(n.Members[0]))}}
	}
	tests := []struct {
		name   string
		change func(*sitetest.Site)
		found  func(*model.Node) []rank.Finding
		ignore []diag.Code
		want   rank.Verdict
	}{
		{
			name: "all endpoints serve",
			want: rank.Usable,
		},
		{
			name:   "one of two gives no connection",
			change: func(s *sitetest.Site) { s.Stop(2) },
			want:   rank.Usable,
		},
		{
			name:   "one of two fails its share of the requests",
			change: func(s *sitetest.Site) { s.Fail(client(2), probe.ReadDenied) },
			want:   rank.Unknown,
		},
		{
			name:   "none serves",
			change: func(s *sitetest.Site) { s.Stop(1, 2) },
			want:   rank.Unusable,
		},
		{
			name: "an override's cluster is down",
			change: func(s *sitetest.Site) {
				s.Replace(sitetest.APIUnit, "--etcd-cafile",
					"--etcd-servers-overrides=/events#https://a:1 --etcd-cafile")
			},
			want: rank.Unusable,
		},
		{
			name: "an alarm",
			change: func(s *sitetest.Site) {
				s.Answer(client(2), func(r *probe.Result) { r.View.Alarms = []string{"NOSPACE"} })
			},
			want: rank.Unusable,
		},
		{
			name:   "no API server",
			change: func(s *sitetest.Site) { delete(s.Files, sitetest.APIUnit) },
			want:   rank.Unknown,
		},
		{
			name:  "the API server does not start",
			found: stopsAPIServer,
			want:  rank.Unusable,
		},
		{
			name:   "even if the caller ignores that",
			found:  stopsAPIServer,
			ignore: []diag.Code{diag.TLSKeyMismatch},
			want:   rank.Unusable,
		},
		{
			name: "what was read may not be what runs",
			found: func(*model.Node) []rank.Finding {
				return []rank.Finding{{Finding: fault(diag.ConfigConflict), ObscuresAPIServer: true}}
			},
			want: rank.Unknown,
		},
		{
			name:  "live, a member that serves outranks its next start",
			found: stopsMember,
			want:  rank.Usable,
		},
		{
			name:   "offline, one endpoint may still serve",
			change: offline,
			found:  stopsMember,
			want:   rank.Unknown,
		},
		{
			name:   "offline, each endpoint has a fault",
			change: offline,
			found: func(n *model.Node) []rank.Finding {
				return append(stopsMember(n),
					rank.Finding{Finding: fault(diag.EndpointNotServed), Endpoint: n.Endpoints[1]})
			},
			want: rank.Unusable,
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			in := rank.Input{Node: nodeWith(tt.change)}
			if tt.found != nil {
				in.Findings = tt.found(in.Node)
			}
			assert.Equal(t, tt.want, rank.Diagnose([]rank.Input{in}, tt.ignore).Verdict)
		})
	}
}

func TestAHostWithEtcdAloneDoesNotCountForTheControlPlane(t *testing.T) {
	etcdAlone := sitetest.New(2)
	delete(etcdAlone.Files, sitetest.APIUnit)
	nodes := model.Build(model.Options{}, sitetest.New(1).Gather(), etcdAlone.Gather())
	diagnosis := rank.Diagnose([]rank.Input{{Node: nodes[0]}, {Node: nodes[1]}}, nil)
	assert.Equal(t, rank.Usable, diagnosis.Verdict)
	assert.Equal(t, []rank.Verdict{rank.Usable, rank.Unknown}, diagnosis.Verdicts)
}
