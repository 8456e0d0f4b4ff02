package sitetest

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

// ClientURL returns that of member n, whose ID is a1, a2 or a3 in cluster c1.
func ClientURL(n int) string { return fmt.Sprintf("https://192.0.2.%d:2379", n) }

// PeerURL returns that of member n.
func PeerURL(n int) string { return fmt.Sprintf("https://192.0.2.%d:2380", n) }

// Answer changes what a URL answers. The result starts as that of a healthy
// member or, for a URL that is no member's, as a refused connection.
func (s *Site) Answer(url string, change func(*probe.Result)) {
	s.Script(url, func(_ context.Context, _ probe.Target, result *probe.Result) { change(result) })
}

// Script is Answer for an answer that depends on the question, or takes time.
func (s *Site) Script(url string, change func(context.Context, probe.Target, *probe.Result)) {
	if s.script.changes == nil {
		s.script.changes = map[string]func(context.Context, probe.Target, *probe.Result){}
	}
	s.script.changes[url] = change
}

// Fail makes the probe of a URL stop with a failure.
func (s *Site) Fail(url string, failure probe.Failure) {
	s.Answer(url, func(result *probe.Result) { *result = Failed(*result, failure) })
}

// Stop makes both ports of these members refuse connections. The others still serve, unless they are made to fail.
func (s *Site) Stop(members ...int) {
	for _, n := range members {
		s.Fail(ClientURL(n), probe.Refused)
		s.Fail(PeerURL(n), probe.Refused)
	}
}

// Asked returns the URL of each probe that was made, sorted.
func (s *Site) Asked() []string { return slices.Sorted(slices.Values(s.script.asked)) }

// Failed returns what is left of a healthy result when the probe stops with a failure.
func Failed(healthy probe.Result, failure probe.Failure) probe.Result {
	result := probe.Result{URL: healthy.URL, Failure: failure, Error: string(failure)}
	switch failure {
	case probe.NoLeader:
		result.View = healthy.View
		result.View.Health = membership.Stalled
	case probe.ReadDenied, probe.Learner, probe.ReadTimeout:
		result.View = healthy.View
		result.View.Health = ""
	case probe.WriteDenied, probe.WriteTooLarge, probe.WatchRefused, probe.LargeRequestLost:
		result.View = healthy.View
	case probe.TLS, probe.WantsTLS, probe.WantsPlain, probe.HTTPOnly, probe.V2:
		// Something answered, and no more is known.
	default:
		result.View.Health = membership.Down
	}
	result.View.Error = result.Error
	return result
}

// script is the prober.
type script struct {
	changes map[string]func(context.Context, probe.Target, *probe.Result)
	mu      sync.Mutex
	asked   []string
}

func (s *script) Endpoint(ctx context.Context, target probe.Target) probe.Result {
	return s.answer(ctx, target)
}

func (s *script) Peer(ctx context.Context, target probe.Target) probe.Result {
	return s.answer(ctx, target)
}

func (s *script) Handshake(ctx context.Context, target probe.Target) probe.Result {
	return s.answer(ctx, target)
}

func (s *script) answer(ctx context.Context, target probe.Target) probe.Result {
	s.mu.Lock()
	s.asked = append(s.asked, target.URL)
	s.mu.Unlock()

	result := Healthy(target.URL)
	if change := s.changes[target.URL]; change != nil {
		change(ctx, target, &result)
	}
	return result
}

// Healthy returns what a URL answers while nothing is wrong.
func Healthy(url string) probe.Result {
	result := probe.Result{URL: url, View: membership.View{ClusterID: "c1"}}
	isPeerPort := false
	for n := 1; n <= 3; n++ {
		member := membership.Member{
			ID:         membership.ID(fmt.Sprint("a", n)),
			Name:       fmt.Sprint("m", n),
			PeerURLs:   []string{PeerURL(n)},
			ClientURLs: []string{ClientURL(n)},
		}
		result.View.Members = append(result.View.Members, member)
		isPeerPort = isPeerPort || url == PeerURL(n)
		if url == ClientURL(n) {
			result.View.ID = member.ID
			result.View.Health = membership.Healthy
			result.View.Version = "3.6.4"
			result.Read = time.Millisecond
			result.Proven = &probe.Proofs{Write: true, Watch: true, LargeRequest: true}
		}
	}
	if result.View.ID == "" && !isPeerPort {
		return Failed(result, probe.Refused)
	}
	return result
}
