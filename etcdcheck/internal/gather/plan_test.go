package gather

import (
	"crypto/tls"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/datadir"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/facts"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

func TestPeerHandshakesDoNotWaitForTheMemberList(t *testing.T) {
	const endpointURL, storedURL, listedURL = "https://192.0.2.1:2379", "https://192.0.2.2:2380", "https://192.0.2.3:2380"
	with := func(peerURL string) []membership.Member {
		return []membership.Member{
			{Name: "local", PeerURLs: []string{"https://192.0.2.1:2380"}},
			{Name: "other", PeerURLs: []string{peerURL}},
		}
	}
	running := &datadir.Contents{Running: true, Members: with(storedURL)}
	tests := []struct {
		name   string
		stored *datadir.Contents
		// listed is the endpoint's answer, or nil before it is asked.
		listed []membership.Member
		want   []string
	}{
		{name: "the data of a running member stand in", stored: running, want: []string{storedURL}},
		{name: "until the list is there", stored: running, listed: with(listedURL), want: []string{listedURL}},
		{name: "those of a stopped one may be stale", stored: &datadir.Contents{Members: with(storedURL)}},
		{name: "no data"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			p := &planner{}
			p.local = []*localMember{{
				Program:      configparse.NewEtcd("--name=local"),
				files:        facts.Member{Contents: tt.stored},
				peerIdentity: func() identity { return identity{&tls.Config{}} },
			}}
			endpoint := p.newQuestion("", facts.Endpoint, endpointURL, probe.Target{URL: endpointURL})
			pl := &plan{planner: p, answers: answers{}, planned: map[key]question{}}
			if tt.listed != nil {
				var a answer
				a.View.Members = tt.listed
				pl.answers[endpoint.key] = a
			}

			pl.addPeerHandshakes(endpoint)

			var got []string
			for _, q := range pl.questions {
				got = append(got, q.url)
			}
			assert.Equal(t, tt.want, got)
		})
	}
}
