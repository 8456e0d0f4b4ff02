package probe

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
)

// client is etcd's client over one connection, with no retry and no redial.
type client struct {
	route       route
	conn        net.Conn
	greeting    *greetingConn
	channel     *grpc.ClientConn
	kv          clientv3.KV
	cluster     clientv3.Cluster
	maintenance clientv3.Maintenance
}

// withClient opens the client port and calls ask. If no etcd answers there, it finds out what does.
func (r route) withClient(ctx context.Context, result *Result, ask func(*client)) {
	conn, opened := r.open(ctx, result)
	if opened {
		r.overGRPC(conn, result, ask)
	}
	if result.Failure == Closed || result.Failure == NotEtcd {
		r.identify(ctx, result)
	}
}

func (r route) overGRPC(conn net.Conn, result *Result, ask func(*client)) {
	defer discard(conn)
	greeting := &greetingConn{Conn: conn}
	channel, err := r.channel(greeting)
	if err != nil {
		result.fail(NotEtcd, err)
		return
	}
	defer discard(channel)
	ask(&client{
		route:       r,
		conn:        conn,
		greeting:    greeting,
		channel:     channel,
		kv:          clientv3.NewKVFromKVClient(pb.NewKVClient(channel), nil),
		cluster:     clientv3.NewClusterFromClusterClient(pb.NewClusterClient(channel), nil),
		maintenance: clientv3.NewMaintenanceFromMaintenanceClient(pb.NewMaintenanceClient(channel), nil),
	})
}

func (r route) channel(conn net.Conn) (*grpc.ClientConn, error) {
	transport := insecure.NewCredentials()
	if r.tls != nil {
		transport = alreadyTLS{transport}
	}
	var used atomic.Bool
	dialOnce := func(context.Context, string) (net.Conn, error) {
		if used.Swap(true) {
			return nil, errors.New("the connection was closed")
		}
		return conn, nil
	}
	// Only the probe's context ends a wait, and gRPC never tries again.
	const never = 24 * time.Hour
	return grpc.NewClient("passthrough:///etcd",
		grpc.WithTransportCredentials(transport),
		grpc.WithAuthority(r.host()),
		grpc.WithContextDialer(dialOnce),
		grpc.WithConnectParams(grpc.ConnectParams{
			MinConnectTimeout: never,
			Backoff:           backoff.Config{BaseDelay: never, MaxDelay: never, Multiplier: 1},
		}),
		grpc.WithDisableRetry(),
		grpc.WithMaxHeaderListSize(maxHeaderSize),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxAnswerSize)),
	)
}

// alreadyTLS tells gRPC that its connection is secure. etcd takes the user
// from the client certificate only if requests carry the https scheme.
type alreadyTLS struct {
	credentials.TransportCredentials
}

func (alreadyTLS) Info() credentials.ProtocolInfo {
	return credentials.ProtocolInfo{SecurityProtocol: "tls"}
}

func (c alreadyTLS) Clone() credentials.TransportCredentials { return c }

// awaitGreeting waits for the server's first HTTP/2 frame, or for the connection
// to fail. A request that was timed from before that would count two round trips.
func (c *client) awaitGreeting(ctx context.Context) {
	c.channel.Connect()
	for state := c.channel.GetState(); state == connectivity.Idle || state == connectivity.Connecting; {
		if !c.channel.WaitForStateChange(ctx, state) {
			return
		}
		// A channel that falls back to idle has lost its connection, and stays so until the next request.
		if state = c.channel.GetState(); state == connectivity.Idle {
			return
		}
	}
}

// memberList is serializable, so that it works without quorum.
func (c *client) memberList(ctx context.Context) (*clientv3.MemberListResponse, error) {
	return c.cluster.MemberList(ctx, clientv3.WithSerializable())
}
