package probe

import (
	"cmp"
	"context"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/etcdpreflight/etcdpreflight/internal/task"
)

const (
	// retryPause spaces requests that are refused during an election.
	retryPause = 50 * time.Millisecond
	// resendAfter is how long a request may go unanswered before a copy is sent.
	resendAfter = 500 * time.Millisecond
)

// throughElection repeats a request that changes nothing, for as long as an
// election may be what keeps it from being served.
//
// A request that went to a leader who has since died gets no answer for seconds.
// A slow server looks the same, so a copy is sent and the first is left running.
func throughElection[T any](ctx context.Context, failFast bool, request func(context.Context) (T, error)) (T, error) {
	type reply struct {
		value T
		err   error
	}
	var inFlight task.Group
	defer inFlight.Wait()
	ctx, cancel := context.WithCancel(clientv3.WithRequireLeader(ctx))
	defer cancel()

	replies := make(chan reply)
	send := func() {
		value, err := request(ctx)
		select {
		case replies <- reply{value, err}:
		case <-ctx.Done():
		}
	}

	var none T
	var refusal error
	next := time.NewTimer(0)
	defer next.Stop()
	for {
		select {
		case <-ctx.Done():
			return none, cmp.Or(refusal, ctx.Err())
		case <-next.C:
			inFlight.Go(send)
			next.Reset(resendAfter)
		case got := <-replies:
			switch {
			case got.err != nil && ranOutOfTime(ctx, got.err):
				return none, cmp.Or(refusal, got.err)
			case !isDuringElection(got.err), failFast && isNoLeader(got.err):
				return got.value, got.err
			}
			refusal = got.err
			next.Reset(retryPause)
		}
	}
}
