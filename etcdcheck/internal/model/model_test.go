package model_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/facts"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
)

var client = sitetest.ClientURL

func build(change func(*sitetest.Site)) *model.Node {
	site := sitetest.New(1)
	change(site)
	limits := model.Thresholds{Read: time.Second, Connect: time.Second}
	return model.Build(model.Options{Thresholds: limits}, site.Gather())[0]
}

func ExampleBuild() {
	first := sitetest.New(1)
	first.Dial(client(1), client(2))
	nodes := model.Build(model.Options{}, first.Gather(), sitetest.New(2).Gather())

	endpoints := nodes[0].Endpoints
	fmt.Println(endpoints[0].Local.MemberName(), "is local, and runs", endpoints[0].Local.Version)
	fmt.Println(endpoints[1].Remote.MemberName(), "is on", endpoints[1].Remote.Node.Name)
	// Output:
	// m1 is local, and runs 3.6.4
	// m2 is on node2
}

func TestNodesGetNamesOfTheirOwn(t *testing.T) {
	var names []string
	first, second := sitetest.New(1).Gather(), sitetest.New(2).Gather()
	for _, node := range model.Build(model.Options{}, first, second, first) {
		names = append(names, node.Name)
	}
	assert.Equal(t, []string{"node1#1", "node2", "node1#3"}, names)
}

func TestOutcome(t *testing.T) {
	fails := func(failure probe.Failure) func(*sitetest.Site) {
		return func(s *sitetest.Site) { s.Fail(client(1), failure) }
	}
	readTakes := func(d time.Duration) func(*sitetest.Site) {
		return func(s *sitetest.Site) { s.Answer(client(1), func(r *probe.Result) { r.Read = d }) }
	}
	hurried := func(stopped ...int) func(*sitetest.Site) {
		return func(s *sitetest.Site) {
			s.Fail(client(1), probe.NoLeader)
			s.Stop(stopped...)
			s.Edit = func(n *facts.Node) { n.Waited = time.Second }
		}
	}
	tests := []struct {
		name   string
		change func(*sitetest.Site)
		want   model.Outcome
	}{
		{"not dialled", func(s *sitetest.Site) { s.Offline = true }, model.Unknown},
		{"slow", readTakes(1500 * time.Millisecond), model.Works},
		{"slower than the readiness check", readTakes(3 * time.Second), model.FailsRequests},
		{"refused", fails(probe.Refused), model.NoConnection},
		{"a failed handshake", fails(probe.TLS), model.NoConnection},
		{"denied", fails(probe.WriteDenied), model.FailsRequests},
		{"no leader for a minute", fails(probe.NoLeader), model.FailsRequests},
		{"no leader for a second", hurried(3), model.Unknown},
		{"no leader for a second, and too few voters", hurried(2, 3), model.FailsRequests},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			assert.Equal(t, tt.want, build(tt.change).Endpoints[0].Outcome())
		})
	}
}

func TestVersionInUse(t *testing.T) {
	const log = "etcdmain: etcd Version: 3.4.2"
	tests := []struct {
		name   string
		change func(*sitetest.Site)
		want   string
	}{
		{
			name:   "the live server outranks a log",
			change: func(s *sitetest.Site) { s.Log = log },
			want:   "3.6.4",
		},
		{
			name:   "the image tag outranks the live server",
			change: func(s *sitetest.Site) { s.Edit = func(n *facts.Node) { n.Config.Etcd[0].Version = "3.5.9" } },
			want:   "3.5.9",
		},
		{
			name:   "a log",
			change: func(s *sitetest.Site) { s.Log, s.Offline = log, true },
			want:   "3.4.2",
		},
		{
			name: "the other members",
			change: func(s *sitetest.Site) {
				s.Dial(client(2))
				s.Stop(1)
			},
			want: "3.6.4",
		},
		{
			name:   "nothing",
			change: func(s *sitetest.Site) { s.Offline = true },
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			assert.Equal(t, tt.want, build(tt.change).Members[0].Version)
		})
	}
}

func TestUnserved(t *testing.T) {
	const stranger = "https://192.0.2.9:2379"
	tests := []struct {
		name string
		// The last of dials is the endpoint in question.
		dials             []string
		from, to          string
		certain, intended bool
	}{
		{
			name:     "another port on the member's host",
			dials:    []string{"https://192.0.2.1:4001"},
			certain:  true,
			intended: true,
		},
		{
			name:     "the only endpoint",
			dials:    []string{stranger},
			certain:  true,
			intended: true,
		},
		{
			name:    "one of several",
			dials:   []string{client(1), stranger},
			certain: true,
		},
		{
			name:  "a host in initial-cluster",
			dials: []string{client(2)},
		},
		{
			name:  "a name that was not resolved",
			dials: []string{"https://etcd.test:2379"},
		},
		{
			name:  "a wildcard listener",
			dials: []string{stranger},
			from:  "LISTEN_CLIENT_URLS=https://192.0.2.1",
			to:    "LISTEN_CLIENT_URLS=https://0.0.0.0",
		},
		{
			name:  "peers on a network of their own",
			dials: []string{stranger},
			from:  "192.0.2.1:2380",
			to:    "198.51.100.1:2380",
		},
		{
			name:    "a port that is wrong throughout",
			dials:   []string{"https://192.0.2.1:4001", "https://192.0.2.2:4001"},
			certain: true,
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			node := build(func(s *sitetest.Site) {
				s.Offline = true
				s.Dial(tt.dials...)
				s.Replace(sitetest.EnvFile, tt.from, tt.to)
			})
			certain, intended := node.Endpoints[len(tt.dials)-1].Unserved()
			assert.Equal(t, tt.certain, certain)
			assert.Equal(t, tt.intended, intended != nil)
		})
	}
}

func TestPastedListsAreSortedByPort(t *testing.T) {
	node := build(func(s *sitetest.Site) {
		s.Offline = true
		s.Log = `$ etcdctl member list
a11, started, m1, https://192.0.2.1:2380, https://192.0.2.1:2379, false
$ etcdctl member list
b11, started, events1, https://192.0.2.1:2382, https://192.0.2.1:2383, false
`
	})
	firstListed := map[string]string{}
	for _, c := range node.Clusters {
		firstListed[c.Name] = c.Listed[0].Name
	}
	assert.Equal(t, map[string]string{"main": "m1", "port 2382/2383": "events1"}, firstListed)
}
