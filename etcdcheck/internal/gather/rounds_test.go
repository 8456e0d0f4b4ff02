package gather_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/facts"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

var client, peer = sitetest.ClientURL, sitetest.PeerURL

// results lists each probe as its role, the end of its URL, and where it stopped.
func results(node *facts.Node) []string {
	var lines []string
	for _, p := range node.Probes {
		line := fmt.Sprint(p.Role, " ", strings.TrimPrefix(p.URL, "https://192.0.2."), " ", p.Failure)
		if p.View.Diverged {
			line += "diverged"
		}
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines
}

func staysSilent(ctx context.Context, _ probe.Target, result *probe.Result) {
	<-ctx.Done()
	*result = sitetest.Failed(*result, probe.Silent)
}

// missesFirstRound answers only when it is asked again.
func missesFirstRound() func(context.Context, probe.Target, *probe.Result) {
	var asked atomic.Bool
	return func(ctx context.Context, target probe.Target, result *probe.Result) {
		if !asked.Swap(true) {
			staysSilent(ctx, target, result)
		}
	}
}

// isElecting has a leader only for a probe that waits for one.
func isElecting(_ context.Context, target probe.Target, result *probe.Result) {
	if target.FailFast {
		*result = sitetest.Failed(*result, probe.NoLeader)
	}
}

// A check that failed to stop early would wait for the site's timeout, and so for the test's.
func TestRounds(t *testing.T) {
	healthy := []string{"endpoint 1:2379", "member 2:2379", "member 3:2379"}
	tests := []struct {
		name   string
		change func(*sitetest.Site)
		want   []string
		// probes is how many were made, if that is more than the results show.
		probes int
	}{
		{
			name:   "a healthy cluster: each member once, and no peer port",
			change: func(*sitetest.Site) {},
			want:   healthy,
		},
		{
			name:   "a member that is an endpoint is not asked twice",
			change: func(s *sitetest.Site) { s.Dial(client(1), client(2), client(3)) },
			want:   []string{"endpoint 1:2379", "endpoint 2:2379", "endpoint 3:2379"},
		},
		{
			name:   "offline, nothing",
			change: func(s *sitetest.Site) { s.Offline = true },
		},
		{
			name:   "a member that does not answer has its peer port asked",
			change: func(s *sitetest.Site) { s.Stop(3) },
			want:   []string{"endpoint 1:2379", "member 2:2379", "member 3:2379 refused", "peer 3:2380 refused"},
		},
		{
			name:   "a local member that is down has its peers asked, and the members that they list",
			change: func(s *sitetest.Site) { s.Stop(1) },
			want: []string{
				"endpoint 1:2379 refused", "listener 1:2380 refused", "member 2:2379", "member 3:2379",
				"peer 1:2380 refused", "peer 2:2380", "peer 3:2380",
			},
		},
		{
			name: "a failure that is not seen twice does not count",
			change: func(s *sitetest.Site) {
				var asked atomic.Bool
				s.Answer(client(2), func(r *probe.Result) {
					if !asked.Swap(true) {
						*r = sitetest.Failed(*r, probe.Closed)
					}
				})
			},
			want: healthy,
		},
		{
			name: "but one that had no time to show again does",
			change: func(s *sitetest.Site) {
				var lost atomic.Bool
				s.Script(client(1), func(_ context.Context, target probe.Target, r *probe.Result) {
					r.Proven.LargeRequest = false
					if target.Write && !lost.Swap(true) {
						*r = sitetest.Failed(*r, probe.LargeRequestLost)
					}
				})
			},
			want: []string{"endpoint 1:2379 large-request-lost", "member 2:2379", "member 3:2379"},
		},
		{
			name:   "a serving member's peer certificate is shown to the others",
			change: func(s *sitetest.Site) { s.Fail(peer(2), probe.TLS) },
			want:   append(healthy[:3:3], "peer 2:2380 tls"),
		},
		{
			name:   "but their peer ports are not waited for",
			change: func(s *sitetest.Site) { s.Script(peer(2), staysSilent) },
			want:   healthy,
		},
		{
			name: "a load balancer is dialled again, and each member behind it is kept once",
			change: func(s *sitetest.Site) {
				const balancer = "https://192.0.2.9:2379"
				var turn atomic.Int64
				s.Dial(balancer)
				s.Answer(balancer, func(r *probe.Result) { *r = sitetest.Healthy(client(1 + int(turn.Add(1)%2))) })
			},
			want: []string{"endpoint 9:2379", "endpoint 9:2379", "local 1:2379", "member 2:2379", "member 3:2379"},
		},
		{
			name: "a local member that turns the API server away is asked with another certificate",
			change: func(s *sitetest.Site) {
				s.Script(client(1), func(_ context.Context, target probe.Target, result *probe.Result) {
					if pair, _ := target.TLS.GetClientCertificate(nil); pair.Leaf.Subject.CommonName == "client" {
						*result = sitetest.Failed(*result, probe.TLS)
					}
				})
			},
			want: []string{"endpoint 1:2379 tls", "local 1:2379", "member 2:2379", "member 3:2379", "peer 1:2380"},
		},
		{
			name: "a slow member gets more time, and its closed peer port is then of no interest",
			change: func(s *sitetest.Site) {
				s.Script(client(2), missesFirstRound())
				s.Script(peer(2), staysSilent)
			},
			want:   healthy,
			probes: 6,
		},
		{
			name:   "an empty result is no answer",
			change: func(s *sitetest.Site) { s.Answer(client(2), func(r *probe.Result) { *r = probe.Result{} }) },
			want:   []string{"endpoint 1:2379", "member 2:2379 lost", "member 3:2379", "peer 2:2380"},
		},
		{
			name:   "an election is waited for",
			change: func(s *sitetest.Site) { s.Script(client(2), isElecting) },
			want:   healthy,
			probes: 4,
		},
		{
			name: "but not when most voters refuse connections",
			change: func(s *sitetest.Site) {
				s.Script(client(1), isElecting)
				s.Stop(2, 3)
			},
			want: []string{
				"endpoint 1:2379 no-leader", "listener 1:2380",
				"member 2:2379 refused", "member 3:2379 refused",
				"peer 2:2380 refused", "peer 3:2380 refused",
			},
		},
		{
			name: "nor is a member that started without them",
			change: func(s *sitetest.Site) {
				s.Script(client(1), staysSilent)
				s.Stop(2, 3)
			},
			want: []string{
				"endpoint 1:2379 silent", "listener 1:2380",
				"member 2:2379 refused", "member 3:2379 refused",
				"peer 1:2380", "peer 2:2380 refused", "peer 3:2380 refused",
			},
		},
		{
			name: "nor one whose peer certificate no peer accepts",
			change: func(s *sitetest.Site) {
				s.Script(client(1), staysSilent)
				for n := 1; n <= 3; n++ {
					s.Fail(peer(n), probe.TLS)
				}
			},
			want: []string{"endpoint 1:2379 silent", "listener 1:2380 tls", "peer 2:2380 tls", "peer 3:2380 tls"},
		},
		{
			name: "peer ports that are closed only to this host do not cut an election short",
			change: func(s *sitetest.Site) {
				for n := 1; n <= 3; n++ {
					s.Script(client(n), isElecting)
					s.Fail(peer(n), probe.Refused)
				}
			},
			want:   healthy,
			probes: 9,
		},
		{
			name: "a member that stays behind has diverged",
			change: func(s *sitetest.Site) {
				s.Answer(client(1), func(r *probe.Result) { r.Revision = 9 })
				s.Answer(client(2), func(r *probe.Result) { r.Revision = 5 })
			},
			want:   []string{"endpoint 1:2379", "member 2:2379 diverged", "member 3:2379"},
			probes: 4,
		},
		{
			name: "one that was merely asked earlier has not",
			change: func(s *sitetest.Site) {
				var revision atomic.Int64
				for n := 1; n <= 2; n++ {
					s.Answer(client(n), func(r *probe.Result) { r.Revision = revision.Add(1) })
				}
			},
			want:   healthy,
			probes: 4,
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			site := sitetest.New(1)
			site.Timeout = time.Hour
			tt.change(site)
			assert.Equal(t, tt.want, results(site.Gather()))
			// A busy machine can make any probe miss its round, which costs one more.
			assert.GreaterOrEqual(t, len(site.Asked()), max(tt.probes, len(tt.want)), site.Asked())
		})
	}
}

func TestASilentEndpointDoesNotKeepTheMembersFromBeingAsked(t *testing.T) {
	t.Parallel()
	site := sitetest.New(1)
	site.Timeout = 2 * time.Second
	site.Dial(client(1), "https://192.0.2.9:2379")
	site.Script("https://192.0.2.9:2379", staysSilent)
	site.Script(client(1), missesFirstRound())
	want := []string{"endpoint 1:2379", "endpoint 9:2379 silent", "member 2:2379", "member 3:2379"}
	assert.Equal(t, want, results(site.Gather()))
}

func TestProbesPastTheLimitAreSkipped(t *testing.T) {
	t.Parallel()
	site := sitetest.New(1)
	site.Answer(client(1), func(r *probe.Result) {
		for port := range 2000 {
			url := fmt.Sprint("https://192.0.2.9:", port+1)
			r.View.Members = append(r.View.Members, membership.Member{ID: "b", ClientURLs: []string{url}})
		}
	})
	node := site.Gather()
	assert.Len(t, node.Probes, 1024)
	assert.Contains(t, fmt.Sprint(node.Skipped), "at most 1024 probes")
}
