package probe

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestThroughElection(t *testing.T) {
	noLeader := errors.New("etcdserver: no leader")
	leaderChanged := errors.New("etcdserver: leader changed")
	denied := errors.New("etcdserver: permission denied")
	// These two stand for a request that gets no answer, and one during which time runs out.
	lost, timeIsUp := errors.New("lost"), errors.New("time is up")

	tests := []struct {
		name     string
		failFast bool
		replies  []error
		want     error
	}{
		{name: "served", replies: []error{nil}},
		{name: "refused for another reason", replies: []error{denied}, want: denied},
		{name: "an election that ends", replies: []error{noLeader, leaderChanged, nil}},
		{name: "one that does not", replies: []error{noLeader, timeIsUp}, want: noLeader},
		{name: "a request that died with the leader", replies: []error{lost, nil}},
		{name: "silence", replies: []error{timeIsUp}, want: context.Canceled},
		{name: "failing fast", failFast: true, replies: []error{noLeader}, want: noLeader},
		{name: "a new leader is no reason to", failFast: true, replies: []error{leaderChanged, nil}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			var sent atomic.Int64
			_, err := throughElection(ctx, tt.failFast, func(ctx context.Context) (struct{}, error) {
				reply := tt.replies[min(int(sent.Add(1)), len(tt.replies))-1]
				if errors.Is(reply, timeIsUp) {
					cancel()
				}
				if errors.Is(reply, timeIsUp) || errors.Is(reply, lost) {
					<-ctx.Done()
					reply = ctx.Err()
				}
				return struct{}{}, reply
			})
			assert.Equal(t, tt.want, err)
			assert.GreaterOrEqual(t, int(sent.Load()), len(tt.replies))
		})
	}
}
