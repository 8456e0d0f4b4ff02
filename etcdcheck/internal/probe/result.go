// Package probe asks one address what it is, one layer at a time, and records
// where it stopped. It never retries a definite failure.
package probe

import (
	"context"
	"errors"
	"net"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/etcdpreflight/etcdpreflight/internal/redact"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
	"github.com/etcdpreflight/etcdpreflight/membership"
	"github.com/etcdpreflight/etcdpreflight/tlsutil"
)

// Failure is where and how a probe stopped. These values are stored in observations.
type Failure string

// The failures, from the lowest layer up.
const (
	DNS         Failure = "dns"
	Refused     Failure = "refused"
	Unreachable Failure = "unreachable"
	NoConnect   Failure = "connect-timeout"
	Proxy       Failure = "proxy"
	// Silent accepted the connection and then said nothing.
	Silent Failure = "silent"
	// Closed hung up, whatever was said to it.
	Closed Failure = "closed"
	// WantsTLS and WantsPlain answer only in the other scheme.
	WantsTLS   Failure = "wants-tls"
	WantsPlain Failure = "wants-plain"
	TLS        Failure = "tls"
	NotEtcd    Failure = "not-etcd"
	// HTTPOnly is etcd, on a port without gRPC.
	HTTPOnly Failure = "http-only"
	V2       Failure = "v2"
	Learner  Failure = "learner"
	// NoLeader answered, and could not serve a request that needs quorum.
	NoLeader    Failure = "no-leader"
	ReadDenied  Failure = "read-denied"
	WriteDenied Failure = "write-denied"
	// Lost broke off in the middle of the check.
	Lost Failure = "lost"
)

// Unconnected reports whether no connection came about.
func (f Failure) Unconnected() bool {
	return f == DNS || f == Refused || f == Unreachable || f == NoConnect
}

// Result is all that one probe saw.
type Result struct {
	URL     string  `json:"url"`
	Failure Failure `json:"failure,omitempty"`
	Error   string  `json:"error,omitempty"`
	// Addrs are the IPs that were tried, and From is this end's.
	Addrs     []string           `json:"addrs,omitempty"`
	From      string             `json:"from,omitempty"`
	Handshake *tlsutil.Handshake `json:"handshake,omitempty"`
	View      membership.View    `json:"view"`
	// Connect covers TCP and TLS. Read is the fastest linearizable read.
	Connect time.Duration `json:"connect_ns,omitempty"`
	Read    time.Duration `json:"read_ns,omitempty"`
	// CompactionDenied says that auth keeps the user from the API server's compaction key.
	CompactionDenied bool `json:"compaction_denied,omitempty"`
	// Unchecked lists what was not learnt, and why.
	Unchecked []string `json:"unchecked,omitempty"`
	Metrics   *Metrics `json:"metrics,omitempty"`
	Clock     *Clock   `json:"clock,omitempty"`
}

func (r *Result) fail(failure Failure, err error) {
	r.Failure, r.Error = failure, clean(err.Error(), 300)
}

// finish tells package membership what the failure means for the member.
func (r *Result) finish() {
	r.View.URL, r.View.Error = r.URL, r.Error
	switch r.Failure {
	case DNS, Refused, Unreachable, NoConnect, Proxy, Silent, Closed, NotEtcd, Lost:
		r.View.Health = membership.Down
	case NoLeader:
		r.View.Health = membership.Stalled
	default:
	}
}

// clean bounds and disarms text that a server sent.
func clean(text string, limit int) string {
	return words.Clip(redact.Line(words.Clip(text, 4*limit)), limit)
}

func dialFailure(ctx context.Context, err error) Failure {
	var dnsErr *net.DNSError
	switch {
	case errors.As(err, &dnsErr):
		return DNS
	// Windows and SSH tunnels have errors of their own, with the same word in them.
	case errors.Is(err, syscall.ECONNREFUSED), errors.Is(err, os.ErrNotExist), strings.Contains(strings.ToLower(err.Error()), "refused"):
		return Refused
	case ctx.Err() != nil, os.IsTimeout(err):
		return NoConnect
	}
	return Unreachable
}
