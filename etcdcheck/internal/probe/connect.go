package probe

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/tlsutil"
)

// Target is an address, and how to reach it.
type Target struct {
	// URL names the target in the result. Address is what is dialled.
	URL     string
	Address address.Address
	// TLS is nil for plaintext. ServerName defaults to the address's host.
	TLS        *tls.Config
	ServerName string
	Proxy      *url.URL
	// Dial replaces the network, name resolution included.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	Now  func() time.Time
	// Dialled, if set, is told how the connection attempt ended.
	Dialled func(Failure)
	// Opened, if set, is called once the handshake is through.
	Opened func()
}

// dial opens a connection that closes when ctx ends.
func (t Target) dial(ctx context.Context, r *Result) (net.Conn, bool) {
	network, to := "tcp", t.Address.HostPort()
	if t.Address.Socket() {
		network = "unix"
	} else if t.Proxy != nil {
		to = net.JoinHostPort(t.Proxy.Hostname(), cmp.Or(t.Proxy.Port(), "80"))
	}
	var mu sync.Mutex
	var tried []string
	dial := t.Dial
	if dial == nil {
		dial = (&net.Dialer{Control: func(_, target string, _ syscall.RawConn) error {
			if ip, _, err := net.SplitHostPort(target); err == nil && t.Proxy == nil {
				mu.Lock()
				defer mu.Unlock()
				tried = append(tried, address.Canonical(ip))
			}
			return nil
		}}).DialContext
	}
	conn, err := dial(ctx, network, to)
	mu.Lock()
	r.Addrs = slices.Clone(tried)
	mu.Unlock()
	if err != nil {
		r.fail(dialFailure(ctx, err), err)
	} else {
		conn = &guardedConn{Conn: conn, stop: context.AfterFunc(ctx, closer(conn))}
		if local, ok := conn.LocalAddr().(*net.TCPAddr); ok && t.Dial == nil {
			r.From = local.IP.String()
		}
		if t.Proxy != nil {
			if err = t.tunnel(conn); err != nil {
				closer(conn)()
			}
		}
	}
	if err != nil && t.Proxy != nil {
		r.fail(Proxy, err)
	}
	if t.Dialled != nil {
		t.Dialled(r.Failure)
	}
	return conn, err == nil
}

// closer drops Close's error: nothing was written that could be lost.
func closer(c io.Closer) func() { return func() { _ = c.Close() } }

type guardedConn struct {
	net.Conn
	stop func() bool
}

func (c *guardedConn) Close() error {
	c.stop()
	return c.Conn.Close()
}

// tunnel asks an HTTP proxy for a connection, as gRPC does.
func (t Target) tunnel(conn net.Conn) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Host: t.Address.HostPort()}, Host: t.Address.HostPort(), Header: http.Header{}}
	if user := t.Proxy.User; user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	// The client speaks first in the tunnel, so the buffer can hold nothing but this answer.
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, 64<<10)), request) //nolint:bodyclose // the body is the tunnel
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("the proxy answered %s", response.Status)
	}
	return err
}

// open dials and, for TLS, shakes hands. With no protocols, it offers what gRPC does.
func (t Target) open(ctx context.Context, r *Result, protocols ...string) (net.Conn, bool) {
	start := time.Now()
	conn, ok := t.dial(ctx, r)
	if ok && t.TLS != nil {
		config := t.TLS.Clone()
		config.Time = t.Now
		if len(protocols) > 0 {
			config.NextProtos = protocols
		}
		secured, err := tlsutil.Connect(ctx, conn, config, cmp.Or(t.ServerName, t.Address.ServerName()))
		conn, ok = secured, err == nil
		if r.noteHandshake(secured); err != nil {
			if r.fail(handshakeFailure(ctx, r.Handshake, err), err); r.Failure == Silent {
				r.fail(Silent, errSilent)
			}
		}
	}
	if ok {
		if r.Connect = time.Since(start); t.Opened != nil {
			t.Opened()
		}
	}
	return conn, ok
}

func (r *Result) noteHandshake(conn net.Conn) {
	if secured, ok := conn.(*tlsutil.Conn); ok {
		seen := secured.Handshake()
		r.Handshake = &seen
		r.Handshake.Error = clean(r.Handshake.Error, 300)
	}
}

func handshakeFailure(ctx context.Context, h *tlsutil.Handshake, err error) Failure {
	var header tls.RecordHeaderError
	var network *net.OpError
	switch {
	case ctx.Err() != nil:
		return Silent
	case errors.As(err, &header) && header.RecordHeader[3] == 4 && header.RecordHeader[0] == 0:
		return WantsPlain // an HTTP/2 SETTINGS frame
	case errors.As(err, &header):
		return NotEtcd
	case len(h.Chain) == 0 && (errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.As(err, &network) && network.Op != "remote error"):
		return Closed
	}
	return TLS
}

// rejected turns a connection that ended before any data into a TLS failure.
func (r *Result) rejected(ctx context.Context, conn net.Conn) bool {
	r.noteHandshake(conn)
	if h := r.Handshake; h == nil || h.Accepted || h.Error == "" || !h.CertRequested || ctx.Err() != nil {
		return false
	}
	r.Failure, r.Error = TLS, r.Handshake.Error
	return true
}
