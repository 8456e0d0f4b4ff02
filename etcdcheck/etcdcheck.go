// Package etcdcheck tells whether kube-apiserver can use its etcd and, if not,
// the root cause, the file and line that hold it, and the fix.
//
// [Gather] does all the I/O and returns an [Observation], which can be saved as
// JSON and holds no secret. [Judge] turns one or several into a [Report], and
// touches no clock, file or socket. [Run] does both, and [WaitReady] repeats them.
package etcdcheck

import (
	"cmp"
	"context"
	"errors"
	"net"
	"time"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/transcript"
)

// ErrNothingToCheck means that the input describes neither etcd nor an API server.
var ErrNothingToCheck = errors.New("nothing to check")

// Options tune a check. The zero value is a live check with a 5 s deadline.
type Options struct {
	// Offline opens no socket, resolves no name and lists no interface.
	Offline bool
	// Timeout is the one deadline for all probes.
	Timeout time.Duration
	// Dial replaces the network, as with an SSH tunnel. It gets names
	// unresolved, and must honour its context. Checks of this machine's own
	// addresses are then skipped.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// Now replaces the clock by which certificates are judged.
	Now func() time.Time
	// Node names the host in a report that covers several. The default is the host name.
	Node string
	// Transcripts are logs and pasted output to take into account.
	Transcripts []*transcript.Transcript

	// The rest is read by Judge.

	// LoadBalancers are endpoints, as HOST:PORT or URL, that forward to etcd.
	LoadBalancers []string
	// EtcdVersion and KubernetesVersion, such as "3.5.21" and "1.33", outrank
	// what image tags, servers and logs say.
	EtcdVersion, KubernetesVersion string
	// Ignore drops findings with these codes, and lists them under Skipped.
	Ignore []diag.Code
	// Rules are the caller's own checks.
	Rules      []Rule
	Thresholds Thresholds
}

// Rule is a check of the caller's own. It may use codes of its own, and its
// findings do not change the verdict. [WaitReady] takes its errors to be curable.
type Rule func(*Observation) []diag.Finding

// Thresholds say when a measurement draws a warning. Zero means the default.
type Thresholds struct {
	// Read is for a linearizable read (250 ms), and Connect for TCP and TLS (1 s).
	Read, Connect time.Duration
	// Fsync (500 ms), Commit (250 ms) and PeerRoundTrip (150 ms) are for the
	// 99th percentile in etcd's metrics.
	Fsync, Commit, PeerRoundTrip time.Duration
	// LeaderChangesPerHour (12) is averaged over a member's uptime.
	LeaderChangesPerHour int
	// ClockSkew (1 s) is exceeded only by more than the measurement's own margin.
	ClockSkew time.Duration
	// Expiring (30 days) is how long before its end a certificate draws a warning.
	Expiring time.Duration
	// GatherSpread is the caller's promise that observations judged together
	// were gathered within this time of each other. It lets their clocks be
	// compared offline. By default, they are not.
	GatherSpread time.Duration
}

func (o Options) withDefaults() Options {
	if o.Timeout <= 0 {
		o.Timeout = 5 * time.Second
	}
	if o.Now == nil {
		o.Now = time.Now
	}
	t := &o.Thresholds
	t.Read, t.Connect = cmp.Or(t.Read, 250*time.Millisecond), cmp.Or(t.Connect, time.Second)
	t.Fsync, t.Commit = cmp.Or(t.Fsync, 500*time.Millisecond), cmp.Or(t.Commit, 250*time.Millisecond)
	t.PeerRoundTrip, t.LeaderChangesPerHour = cmp.Or(t.PeerRoundTrip, 150*time.Millisecond), cmp.Or(t.LeaderChangesPerHour, 12)
	t.ClockSkew = cmp.Or(t.ClockSkew, time.Second)
	return o
}

// Run gathers and judges. Its error means that the check could not run; what
// the check found is in [Report.Err].
func Run(ctx context.Context, cfg *configparse.Config, opts Options) (*Report, error) {
	observation, err := Gather(ctx, cfg, opts)
	if err != nil {
		return nil, err
	}
	return Judge(opts, observation), nil
}
