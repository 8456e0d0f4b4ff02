// Package probe asks etcd what it is, one layer at a time, and says where it
// stopped: DNS, TCP, TLS, gRPC, a linearizable read or a write.
//
// [Endpoint] asks one address, and [Cluster] all members of a cluster. Unlike
// etcd's client, a probe does not redial, so a refused connection or a bad
// certificate is known at once. It changes no key, member, lease or alarm.
package probe

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/url"
	"time"

	"github.com/etcdpreflight/etcdpreflight/internal/redact"
)

const (
	defaultTimeout  = 5 * time.Second
	defaultKey      = "/registry/health"
	defaultSlowRead = 250 * time.Millisecond
)

// Target is an address, how to reach it, and what to ask. Only URL is needed.
type Target struct {
	// URL is an endpoint as etcd's client takes it, such as https://10.0.0.1:2379.
	URL string
	// TLS is as from tlsutil.ClientConfig. As in etcd's client, an http URL
	// ignores it, and an https URL without it trusts the system's roots. Its
	// ServerName, if set, is verified in the place of the URL's host.
	TLS *tls.Config
	// Proxy is an HTTP proxy to tunnel through. The environment is not consulted.
	Proxy *url.URL
	// Dial replaces the network. It gets names unresolved, and must honour its context.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// Now replaces the clock by which certificates and the server's clock are judged.
	Now func() time.Time

	// The rest applies to a client port only.

	// Key is the key to read. The default is the API server's own /registry/health.
	Key string
	// SlowRead is the time above which a read is measured again. The default is 250 ms.
	SlowRead time.Duration
	// FailFast reports a member that has no leader at once. By default, the
	// probe waits for an election until its context ends.
	FailFast bool
	// Write also proves the rest of what the API server needs, and still changes
	// nothing: see [Proofs]. A full database shows in View.Alarms. It implies Metrics.
	Write bool
	// Resources are the directories beside Key, such as "events", that Write proves the
	// permission for. The default is a spread of those that every Kubernetes cluster has.
	Resources []string
	// Metrics also reads the member's metrics and clock, on a second connection.
	Metrics bool
	// MetricsURL is one of the member's listen-metrics-urls, to use in the place of URL.
	MetricsURL string
}

// Prober asks addresses. [Network] is the real one, and package checktest has a
// fake. Its methods are called concurrently, and must return when ctx ends.
//
// A client port that served needs View.Health set to membership.Healthy, and should
// have View.ID, View.ClusterID and View.Members. If Target.Write is set, it is usable
// only with Result.Proven. For one that did not serve, Failure and Error are enough.
type Prober interface {
	// Endpoint asks a client port.
	Endpoint(ctx context.Context, target Target) Result
	// Peer asks a peer port for its member list, as a joining member does.
	Peer(ctx context.Context, target Target) Result
	// Handshake verifies any TLS server, and sends it nothing.
	Handshake(ctx context.Context, target Target) Result
}

// Network is the [Prober] that opens real connections.
// A context without a deadline is given one of 5 s.
type Network struct{}

// Endpoint asks one client port for its status, its member list and a
// linearizable read. [Result.Err] says whether it served the read.
// A context without a deadline is given one of 5 s.
func Endpoint(ctx context.Context, target Target) Result {
	return Network{}.Endpoint(ctx, target)
}

// Endpoint implements [Prober].
func (Network) Endpoint(ctx context.Context, target Target) Result {
	return run(ctx, target, func(ctx context.Context, r route, result *Result) {
		r.withClient(ctx, result, func(c *client) { askEndpoint(ctx, c, target, result) })
	})
}

// Peer implements [Prober].
func (Network) Peer(ctx context.Context, target Target) Result {
	return run(ctx, target, askPeer)
}

// Handshake implements [Prober].
func (Network) Handshake(ctx context.Context, target Target) Result {
	return run(ctx, target, shakeHands)
}

// run does what all probes share, before and after their own questions.
func run(ctx context.Context, target Target, ask func(context.Context, route, *Result)) Result {
	ctx, cancel := withDefaultTimeout(ctx)
	defer cancel()

	result := Result{URL: redact.Line(target.URL)}
	if r, err := newRoute(target); err != nil {
		result.fail(InvalidURL, err)
	} else {
		ask(ctx, r, &result)
	}

	result.View.URL = result.URL
	result.View.Error = result.Error
	result.View.Health = cmp.Or(result.Failure.Health(), result.View.Health)
	result.TimedOut = result.Failure != "" && (ctx.Err() != nil || timeLeft(ctx) <= 0)
	return result
}

func withDefaultTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	if _, hasDeadline := ctx.Deadline(); hasDeadline {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, defaultTimeout)
}
