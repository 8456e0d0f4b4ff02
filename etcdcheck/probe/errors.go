package probe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/etcdpreflight/etcdpreflight/internal/alarm"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

// etcd's errors are known by their text, since their gRPC codes differ between
// releases. The texts are those of api/v3rpc/rpctypes/error.go.

func mentions(err error, texts ...string) bool {
	return err != nil && slices.ContainsFunc(texts, func(text string) bool {
		return strings.Contains(err.Error(), text)
	})
}

// isEtcdsAnswer reports whether a request succeeded, or was refused by etcd itself.
func isEtcdsAnswer(err error) bool { return err == nil || mentions(err, "etcdserver: ", "auth: ") }

func isNoLeader(err error) bool { return mentions(err, "no leader") }

func isDuringElection(err error) bool {
	return isNoLeader(err) || mentions(err, "leader changed", "request timed out", "not capable", "proposal dropped")
}

func isLearnersRefusal(err error) bool { return mentions(err, "not supported for learner") }

func isCorruption(err error) bool { return mentions(err, "corrupt cluster") }

func isOverQuota(err error) bool { return mentions(err, "space exceeded") }

func isTooLarge(err error) bool { return mentions(err, "request is too large") }

func hasTooManyOperations(err error) bool { return mentions(err, "too many operations") }

func isDenial(err error) bool {
	return mentions(err,
		"permission denied",
		"user name is empty",
		"user name not found",
		"user not found",
		"invalid auth token",
		"authentication failed",
	)
}

// ranOutOfTime allows for gRPC noticing a deadline a moment before the context does.
func ranOutOfTime(ctx context.Context, err error) bool {
	return ctx.Err() != nil || errors.Is(err, context.DeadlineExceeded) || status.Code(err) == codes.DeadlineExceeded
}

// failRequest records why the read or the write failed.
// Answered says that the server answered some request as etcd does.
func (r *Result) failRequest(ctx context.Context, err error, answered bool) {
	servedRead := r.View.Health == membership.Healthy
	timedOut := ranOutOfTime(ctx, err)
	switch {
	case isLearnersRefusal(err):
		r.fail(Learner, err)
		r.View.Learner = true
	case isCorruption(err):
		r.addAlarms(alarm.Corrupt)
	case isDenial(err) && servedRead:
		r.fail(WriteDenied, err)
	case isDenial(err):
		r.fail(ReadDenied, err)
	case answered && isNoLeader(err):
		r.fail(NoLeader, errors.New("has no leader"))
	case answered && timedOut && !servedRead:
		r.fail(ReadTimeout, errors.New("it answers, and served no read in time"))
	case timedOut && !answered:
		r.fail(Silent, errSilent)
	case answered:
		r.fail(Lost, err)
	case r.certificateRejected():
		r.fail(TLS, errors.New(r.Handshake.Error))
	case mentions(err, "EOF", "reset", "broken pipe", "closed"):
		r.fail(Closed, errors.New("it closes the connection without an answer"))
	default:
		r.fail(NotEtcd, fmt.Errorf("it does not speak etcd's gRPC: %w", err))
	}
}
