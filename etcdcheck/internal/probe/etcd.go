package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/etcdpreflight/etcdpreflight/internal/release"
	"github.com/etcdpreflight/etcdpreflight/internal/task"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

const (
	// retryPause spaces reads while an election may be going on.
	retryPause = 50 * time.Millisecond
	// Grace is how long a request may still succeed after the cluster has been found to lack quorum.
	Grace = 250 * time.Millisecond
	// sideWait is how much longer than the main questions the optional ones may take.
	sideWait = 500 * time.Millisecond
	// compactionKey lies outside the API server's prefix.
	compactionKey = "compact_rev_key"
)

// Questions says what to ask an etcd client port.
type Questions struct {
	// Key is read, as by the API server's health check.
	Key string
	// Write also proves the permission to write Key, without changing it.
	Write bool
	// SlowRead is the time above which a read is measured again.
	SlowRead time.Duration
	// FewLeaderChanges is the count up to which the member's uptime is of no interest.
	FewLeaderChanges int
	// MetricsAt replaces the client port as the source of metrics.
	MetricsAt *Target
	// Listed is given the member list, and reports whether quorum is out of the question.
	// It returns when ctx ends.
	Listed func(ctx context.Context, view membership.View) (hopeless bool)
}

// Session is a finished probe whose connection is still open.
type Session struct {
	Result
	// Revision is that of the linearizable read.
	Revision int64

	Questions
	conn        *grpc.ClientConn
	raw         net.Conn
	kv          clientv3.KV
	maintenance clientv3.Maintenance
	// answered is set once the server has replied as etcd.
	answered, leaderless atomic.Bool
}

// Etcd climbs DNS, TCP, TLS, gRPC, status, member list, a linearizable read and a write.
func Etcd(ctx context.Context, t Target, q Questions) *Session {
	s := &Session{Result: Result{URL: t.URL}, Questions: q}
	defer s.finish()
	conn, ok := t.open(ctx, &s.Result)
	if ok {
		s.raw = conn
		s.ask(ctx, t)
	}
	if s.Failure == Closed || s.Failure == NotEtcd || s.Failure == TLS && strings.Contains(s.Error, "ALPN") {
		t.identify(ctx, &s.Result)
	}
	return s
}

// Close ends the session.
func (s *Session) Close() {
	if s.conn != nil {
		closer(s.conn)()
	}
	if s.raw != nil {
		closer(s.raw)()
	}
}

// Recheck reads again, and marks the member as diverged if it is still behind a
// revision that another member served before this read began.
func (s *Session) Recheck(ctx context.Context, revision int64) {
	if response, err := s.kv.Get(ctx, s.Key, clientv3.WithCountOnly()); err == nil {
		s.View.Diverged = response.Header.GetRevision() < revision
	}
}

// secured tells gRPC that its connection is TLS already. etcd takes the user
// from the client certificate only if requests carry the https scheme.
type secured struct {
	credentials.TransportCredentials
}

func (secured) Info() credentials.ProtocolInfo {
	return credentials.ProtocolInfo{SecurityProtocol: "tls"}
}

func (c secured) Clone() credentials.TransportCredentials { return c }

// attach runs etcd's client over the one connection, with no retry and no redial.
func (s *Session) attach(t Target) error {
	creds, authority := insecure.NewCredentials(), t.Address.HostPort()
	if t.TLS != nil {
		creds = secured{creds}
	}
	if t.Address.Socket() {
		authority = "localhost"
	}
	var used atomic.Bool
	conn, err := grpc.NewClient("passthrough:///etcd", grpc.WithTransportCredentials(creds), grpc.WithAuthority(authority),
		grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) {
			if used.Swap(true) {
				return nil, errors.New("the connection was closed")
			}
			return s.raw, nil
		}),
		grpc.WithConnectParams(grpc.ConnectParams{MinConnectTimeout: 24 * time.Hour, Backoff: noRedial}),
		grpc.WithDisableRetry(), grpc.WithMaxHeaderListSize(maxHeaders),
		grpc.WithReadBufferSize(4096), grpc.WithWriteBufferSize(4096), grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxAnswer)))
	if err != nil {
		return err
	}
	s.conn, s.kv = conn, clientv3.NewKVFromKVClient(pb.NewKVClient(conn), nil)
	s.maintenance = clientv3.NewMaintenanceFromMaintenanceClient(pb.NewMaintenanceClient(conn), nil)
	return nil
}

func (s *Session) ask(ctx context.Context, t Target) {
	if err := s.attach(t); err != nil {
		s.fail(NotEtcd, err)
		return
	}
	var side, watch task.Group
	sideCtx, stopSide := context.WithCancel(ctx)
	defer stopSide()
	mainCtx, stopMain := context.WithCancel(ctx)
	defer stopMain()

	var status *clientv3.StatusResponse
	var list *clientv3.MemberListResponse
	var statusErr, listErr error
	statusDone := make(chan struct{})
	side.Go(func() {
		defer close(statusDone)
		status, statusErr = s.maintenance.Status(sideCtx, t.URL)
		s.note(statusErr)
	})
	side.Go(func() {
		cluster := clientv3.NewClusterFromClusterClient(pb.NewClusterClient(s.conn), nil)
		if list, listErr = cluster.MemberList(sideCtx, clientv3.WithSerializable()); s.note(listErr) && len(list.Members) <= maxMembers {
			watch.Go(func() { s.watchQuorum(mainCtx, stopMain, listView(list)) })
		}
	})
	metricsDone := make(chan struct{})
	side.Go(func() {
		defer close(metricsDone)
		s.Metrics, s.Clock = cmp.Or(s.MetricsAt, &t).metrics(sideCtx, s.FewLeaderChanges)
	})

	written := make(chan error, 1)
	earlyCtx, stopEarly := context.WithCancel(mainCtx)
	defer stopEarly()
	watch.Go(func() {
		<-statusDone
		if status == nil || release.Parse(status.Version).Before(3, 5, 0) {
			<-metricsDone
		}
		written <- s.write(earlyCtx, status)
	})

	header, err := s.read(mainCtx)
	limit := time.AfterFunc(sideWait+4*(s.Connect+s.Read), stopSide)
	defer limit.Stop()
	if err == nil {
		// A write that went to a leader who has since died is lost, so one that outlasts the read is sent again.
		overdue := time.AfterFunc(2*retryPause+2*s.Connect, stopEarly)
		if err = <-written; !overdue.Stop() && err != nil {
			err = s.write(mainCtx, status)
		}
	}
	if stopMain(); !s.answered.Load() {
		stopSide()
	}
	side.Wait()
	watch.Wait()
	s.noteHandshake(s.raw)
	s.record(header, status, statusErr, list, listErr)
	if err != nil {
		s.classify(ctx, err, header != nil)
	} else if status == nil || release.Parse(status.Version).Before(3, 4, 0) {
		s.alarmsElsewhere(ctx, t)
	}
}

// note records whether a reply was etcd's, and reports success.
func (s *Session) note(err error) bool {
	if err == nil || strings.Contains(err.Error(), "etcdserver: ") || strings.Contains(err.Error(), "auth: ") {
		s.answered.Store(true)
	}
	return err == nil
}

func (s *Session) watchQuorum(ctx context.Context, giveUp func(), view membership.View) {
	if s.Listed == nil || !s.Listed(ctx, view) {
		return
	}
	// The others may only be refusing this host, so a server with a leader gets time to prove it.
	if s.leaderless.Load() || Sleep(ctx, Grace+2*s.Connect) {
		giveUp()
	}
}

// Sleep waits, and reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-ctx.Done():
		return false
	case <-timer.C:
		return true
	}
}

// throughElection repeats a request for as long as its failure is one that an election causes.
func (s *Session) throughElection(ctx context.Context, request func(context.Context) error) error {
	var last error
	for {
		err := request(clientv3.WithRequireLeader(ctx))
		if s.note(err) {
			return nil
		}
		if ctx.Err() != nil {
			return cmp.Or(last, err)
		}
		if !mentions(err, "no leader", "leader changed", "request timed out", "not capable", "proposal dropped") {
			return err
		}
		s.leaderless.Store(true)
		if last = err; !Sleep(ctx, retryPause) {
			return err
		}
	}
}

func (s *Session) read(ctx context.Context) (header *pb.ResponseHeader, err error) {
	once := func(ctx context.Context) error {
		start := time.Now()
		response, err := s.kv.Get(ctx, s.Key, clientv3.WithCountOnly())
		if err == nil {
			took := time.Since(start)
			header, s.Read = cmp.Or(response.Header, &pb.ResponseHeader{}), min(cmp.Or(s.Read, took), took)
		}
		return err
	}
	if err := s.throughElection(ctx, once); err != nil {
		return nil, err
	}
	// One slow read may be an election or this machine's scheduler.
	for tries := 0; tries < 2 && s.Read > s.SlowRead && hasTime(ctx, 3*s.Read); tries++ {
		_ = once(ctx) // the first read stands if this one fails
	}
	return header, nil
}

func hasTime(ctx context.Context, need time.Duration) bool {
	deadline, ok := ctx.Deadline()
	return !ok || time.Until(deadline) > need
}

// write commits a transaction that cannot change anything: its condition is
// never true, and it holds deletes, as a put could raise NOSPACE.
func (s *Session) write(ctx context.Context, status *clientv3.StatusResponse) error {
	if !s.Write {
		return nil
	}
	if !s.mayWrite(status) {
		s.Unchecked = append(s.Unchecked, "write permission: before etcd 3.5, any transaction on a full database raises NOSPACE, and this one is not known to have room")
		return nil
	}
	commit := func(ops ...clientv3.Op) error {
		return s.throughElection(ctx, func(ctx context.Context) error {
			_, err := s.kv.Txn(ctx).If(clientv3.Compare(clientv3.Version(s.Key), "<", 0)).Then(ops...).Commit()
			return err
		})
	}
	// etcd checks the permission for each operation, even in a branch that is not taken.
	err := commit(clientv3.OpDelete(s.Key), clientv3.OpDelete(compactionKey))
	if err != nil && denied(err) {
		err = commit(clientv3.OpDelete(s.Key))
		s.CompactionDenied = err == nil
	}
	switch {
	case err == nil:
	case mentions(err, "corrupt cluster"):
		s.alarm("CORRUPT")
	case mentions(err, "space exceeded"):
		s.alarm("NOSPACE")
	default:
		return err
	}
	return nil
}

// mayWrite reads s.Metrics only where ask has waited for them.
func (s *Session) mayWrite(status *clientv3.StatusResponse) bool {
	if status != nil && !release.Parse(status.Version).Before(3, 5, 0) {
		return true
	}
	m := s.Metrics
	return m != nil && (release.Parse(m.version) >= release.New(3, 5, 0) || m.dbSize < m.quota*9/10)
}

func mentions(err error, texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(err.Error(), text) })
}

func denied(err error) bool {
	return mentions(err, "permission denied", "user name is empty", "user name not found", "user not found", "invalid auth token", "authentication failed")
}

// classify goes by text, since the codes differ between releases.
func (s *Session) classify(ctx context.Context, err error, wasRead bool) {
	gaveUp := ctx.Err() != nil || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
	switch {
	case mentions(err, "not supported for learner"):
		s.fail(Learner, err)
		s.View.Learner = true
	case mentions(err, "corrupt cluster"):
		s.alarm("CORRUPT")
	case denied(err) && wasRead:
		s.fail(WriteDenied, err)
	case denied(err):
		s.fail(ReadDenied, err)
	case s.answered.Load() && s.leaderless.Load() && (gaveUp || mentions(err, "etcdserver: ")):
		s.fail(NoLeader, errors.New("has no leader"))
	case gaveUp && wasRead:
		s.fail(Lost, errors.New("it served a read, and then no write in time"))
	case gaveUp && s.answered.Load():
		s.fail(NoLeader, errors.New("answers, but cannot serve a read that needs quorum"))
	case gaveUp:
		s.fail(Silent, errSilent)
	case s.answered.Load():
		s.fail(Lost, err)
	case s.rejected(ctx, s.raw):
	case mentions(err, "EOF", "reset", "broken pipe", "closed"):
		s.fail(Closed, errors.New("it closes the connection without an answer"))
	default:
		s.fail(NotEtcd, fmt.Errorf("it does not speak etcd's gRPC: %w", err))
	}
}
