package probe

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/alarm"
	"github.com/etcdpreflight/etcdpreflight/internal/redact"
	"github.com/etcdpreflight/etcdpreflight/membership"
	"github.com/etcdpreflight/etcdpreflight/tlsutil"
)

// How much is kept of text that a server sent.
const (
	maxErrorLength   = 300
	maxURLLength     = 300
	maxNameLength    = 255
	maxVersionLength = 32
	maxIDLength      = 16
)

// Failure is where and how a probe stopped. The values are stable, and more may
// be added. A Failure is also an error, so errors.Is finds it in [Result.Err].
type Failure string

// The failures, from the lowest layer up.
const (
	// InvalidURL cannot be dialled at all.
	InvalidURL Failure = "invalid-url"
	// DNS has a name that does not resolve.
	DNS Failure = "dns"
	// Refused has nothing listening.
	Refused Failure = "refused"
	// Unreachable has no route.
	Unreachable Failure = "unreachable"
	// ConnectTimeout neither accepted nor refused the connection.
	ConnectTimeout Failure = "connect-timeout"
	// Proxy got no tunnel from the proxy.
	Proxy Failure = "proxy"
	// Silent accepted the connection, and then said nothing.
	Silent Failure = "silent"
	// Closed hung up, whatever was said to it.
	Closed Failure = "closed"
	// WantsTLS was dialled in plaintext, and speaks TLS.
	WantsTLS Failure = "wants-tls"
	// WantsPlain was dialled with TLS, and speaks plaintext.
	WantsPlain Failure = "wants-plain"
	// TLS failed the handshake. tlsutil.Link explains [Result.Handshake].
	TLS Failure = "tls"
	// NotEtcd is some other server.
	NotEtcd Failure = "not-etcd"
	// HTTPOnly is etcd, on a port without gRPC.
	HTTPOnly Failure = "http-only"
	// V2 is etcd 2, which has no gRPC.
	V2 Failure = "v2"
	// Learner is a learner, which refuses linearizable reads.
	Learner Failure = "learner"
	// NoLeader answered, and could not serve a request that needs quorum.
	NoLeader Failure = "no-leader"
	// ReadDenied was refused the read by etcd's auth.
	ReadDenied Failure = "read-denied"
	// WriteDenied was served the read, and refused the write by etcd's auth.
	WriteDenied Failure = "write-denied"
	// Lost answered as etcd, and then broke off.
	Lost Failure = "lost"
	// ReadTimeout answered, and in the time given neither served the read nor said that it has no leader.
	ReadTimeout Failure = "read-timeout"
	// WriteTooLarge refused a write of the size that the API server needs in order to start.
	WriteTooLarge Failure = "write-too-large"
	// WatchRefused serves reads, and no watch.
	WatchRefused Failure = "watch-refused"
	// LargeRequestLost answers small requests promptly, and a large one not at all.
	LargeRequestLost Failure = "large-request-lost"
)

// Error returns the failure's value.
func (f Failure) Error() string { return string(f) }

// Unconnected reports whether the address was dialled, and no connection came about.
func (f Failure) Unconnected() bool {
	return f == DNS || f == Refused || f == Unreachable || f == ConnectTimeout
}

// Health returns what the failure shows of the member at the address, or nothing.
// A failed handshake shows nothing, since the fault may be the client's.
func (f Failure) Health() membership.Health {
	switch {
	case f.Unconnected(), slices.Contains([]Failure{InvalidURL, Proxy, Silent, Closed, NotEtcd, Lost}, f):
		return membership.Down
	case f == NoLeader:
		return membership.Stalled
	}
	return ""
}

// Result is all that one probe saw. It holds no secret, and its JSON form only ever gains fields.
type Result struct {
	URL string `json:"url"`
	// Failure is empty if the probe got through. Error is the reason in words.
	Failure Failure `json:"failure,omitempty"`
	Error   string  `json:"error,omitempty"`
	// TimedOut says that the context ended first, so that more time might have changed the result.
	TimedOut bool `json:"timed_out,omitempty"`
	// Addrs are the IP addresses that were tried, and From is this end's.
	Addrs []string `json:"addrs,omitempty"`
	From  string   `json:"from,omitempty"`
	// Handshake is nil in plaintext, and when no connection came about.
	Handshake *tlsutil.Handshake `json:"handshake,omitempty"`
	// View is who answered and whom it lists, for package membership.
	View membership.View `json:"view"`
	// Connect is the time for TCP and TLS, and Read that of the fastest linearizable read.
	Connect time.Duration `json:"connect_ns,omitempty"`
	Read    time.Duration `json:"read_ns,omitempty"`
	// Revision is that of the store when it served the read.
	Revision int64 `json:"revision,omitempty"`
	// Proven is nil unless Target.Write asked for these proofs, and the read was served.
	Proven *Proofs `json:"proven,omitempty"`
	// MaxStreams is how many requests and watches the server allows at once on a connection, if it says.
	MaxStreams uint32 `json:"max_streams,omitempty"`
	// CompactionDenied says that etcd's auth keeps the user from the API server's compaction key.
	CompactionDenied bool `json:"compaction_denied,omitempty"`
	// Unchecked lists what the server did not reveal.
	Unchecked []Skip `json:"unchecked,omitempty"`
	// Metrics and Clock are nil unless they were asked for, and served.
	Metrics *Metrics `json:"metrics,omitempty"`
	Clock   *Clock   `json:"clock,omitempty"`
}

// Proofs says which of the API server's needs an endpoint was seen to meet.
// For one that it was not, the result has a failure, an alarm or an entry in Unchecked.
type Proofs struct {
	// Write is a raft commit, with the permission to read and write each resource.
	Write bool `json:"write,omitempty"`
	Watch bool `json:"watch,omitempty"`
	// LargeRequest is a read-only request of 64 KiB.
	LargeRequest bool `json:"large_request,omitempty"`
}

// Err returns nil if the probe got through, which for a client port means that
// it served a linearizable read. Otherwise it says where the probe stopped, and
// wraps the [Failure]. A member with the NOSPACE alarm still serves reads: see
// View.Alarms.
func (r Result) Err() error {
	refusedAsCorrupt := slices.Contains(r.View.Alarms, alarm.Corrupt) && r.View.Health != membership.Healthy
	switch {
	case r.Failure != "":
		return fmt.Errorf("%s: %w: %s", r.URL, r.Failure, r.Error)
	case refusedAsCorrupt:
		return fmt.Errorf("%s: it refuses reads, because the CORRUPT alarm is raised", r.URL)
	}
	return nil
}

func (r *Result) fail(failure Failure, err error) {
	r.Failure = failure
	r.Error = redact.Outside(err.Error(), maxErrorLength)
}

func (r *Result) skip(check, reason string) {
	r.Unchecked = append(r.Unchecked, Skip{Check: check, Reason: redact.Outside(reason, maxErrorLength)})
}

func (r *Result) addAlarms(names ...string) {
	for _, name := range names {
		if !slices.Contains(r.View.Alarms, name) {
			r.View.Alarms = append(r.View.Alarms, name)
		}
	}
}

// Skip is something that a probe could not learn, and why. It is stored as "check: reason".
type Skip diag.Skip

// MarshalText implements encoding.TextMarshaler.
func (s Skip) MarshalText() ([]byte, error) { return []byte(s.Check + ": " + s.Reason), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Skip) UnmarshalText(text []byte) error {
	s.Check, s.Reason, _ = strings.Cut(string(text), ": ")
	return nil
}
