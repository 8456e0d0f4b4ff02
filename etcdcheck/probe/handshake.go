package probe

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"time"

	"github.com/etcdpreflight/etcdpreflight/internal/redact"
	"github.com/etcdpreflight/etcdpreflight/tlsutil"
)

const http1 = "http/1.1"

var errSilent = errors.New("it accepts the connection, and then says nothing")

func shakeHands(ctx context.Context, r route, result *Result) {
	if conn, ok := r.open(ctx, result, http1); ok {
		discard(conn)
	}
}

// open dials and, for TLS, shakes hands. With no protocols, it offers what gRPC does.
// If it fails, the result says why.
func (r route) open(ctx context.Context, result *Result, protocols ...string) (net.Conn, bool) {
	start := time.Now()
	conn, ok := r.dial(ctx, result)
	if ok && r.tls != nil {
		conn, ok = r.secure(ctx, conn, result, protocols)
	}
	if ok {
		result.Connect = time.Since(start)
	}
	return conn, ok
}

func (r route) secure(ctx context.Context, conn net.Conn, result *Result, protocols []string) (net.Conn, bool) {
	config := r.tls.Clone()
	if r.now != nil {
		config.Time = r.now
	}
	if len(protocols) > 0 {
		config.NextProtos = protocols
	}
	secured, err := tlsutil.Connect(ctx, conn, config, cmp.Or(config.ServerName, r.address.ServerName()))
	result.recordHandshake(secured)
	switch {
	case err == nil:
		return secured, true
	case ctx.Err() != nil:
		result.fail(Silent, errSilent)
	default:
		result.fail(handshakeFailure(result.Handshake, err), err)
	}
	return nil, false
}

func handshakeFailure(seen *tlsutil.Handshake, err error) Failure {
	var notTLS tls.RecordHeaderError
	if errors.As(err, &notTLS) {
		// A plaintext gRPC server starts with a SETTINGS frame: three bytes of length, then the type.
		const settingsFrame = 4
		if notTLS.RecordHeader[0] == 0 && notTLS.RecordHeader[3] == settingsFrame {
			return WantsPlain
		}
		return NotEtcd
	}
	if len(seen.Chain) == 0 && isHangUp(err) {
		return Closed
	}
	return TLS
}

// isHangUp tells a connection that broke from one that a TLS alert ended.
func isHangUp(err error) bool {
	var networkErr *net.OpError
	if errors.As(err, &networkErr) {
		return networkErr.Op != "remote error"
	}
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

func (r *Result) recordHandshake(conn net.Conn) {
	if secured, isTLS := conn.(*tlsutil.Conn); isTLS {
		seen := secured.Handshake()
		seen.Error = redact.Outside(seen.Error, maxErrorLength)
		r.Handshake = &seen
	}
}

// certificateRejected reports whether the server ended the connection on seeing
// the client's certificate. Under TLS 1.3, that shows only after the handshake.
func (r *Result) certificateRejected() bool {
	seen := r.Handshake
	return seen != nil && seen.CertRequested && !seen.Accepted && seen.Error != ""
}
