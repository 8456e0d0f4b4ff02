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
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/etcdpreflight/etcdpreflight/internal/address"
)

// route is the way to one address.
type route struct {
	address address.Address
	// tls is nil for plaintext.
	tls    *tls.Config
	proxy  *url.URL
	dialer func(ctx context.Context, network, address string) (net.Conn, error)
	now    func() time.Time
}

func newRoute(target Target) (route, error) {
	parsed, err := address.Parse(target.URL)
	if err != nil {
		return route{}, err
	}
	r := route{address: parsed, tls: target.TLS, proxy: target.Proxy, dialer: target.Dial, now: target.Now}
	switch {
	case parsed.Scheme == "http":
		r.tls = nil
	case parsed.Secure() && r.tls == nil:
		r.tls = &tls.Config{}
	}
	if parsed.Socket() {
		r.proxy = nil
	}
	return r, nil
}

// host is what a request's Host header holds.
func (r route) host() string {
	if r.address.Socket() {
		return "localhost"
	}
	return r.address.HostPort()
}

// dial opens a connection that closes when ctx ends. If it fails, the result says why.
func (r route) dial(ctx context.Context, result *Result) (net.Conn, bool) {
	if r.proxy != nil {
		conn, err := r.tunnel(ctx)
		if err != nil {
			result.fail(Proxy, err)
		}
		return conn, err == nil
	}

	network := "tcp"
	if r.address.Socket() {
		network = "unix"
	}
	conn, tried, err := r.connect(ctx, network, r.address.HostPort())
	result.Addrs = tried
	if err != nil {
		result.fail(dialFailure(ctx, err), err)
		return nil, false
	}
	// The near end of a caller's tunnel is not the address that the server sees.
	if local, isTCP := conn.LocalAddr().(*net.TCPAddr); isTCP && r.dialer == nil {
		result.From = local.IP.String()
	}
	return conn, true
}

// connect also returns the IP addresses that it tried, which tell what a name resolves to.
func (r route) connect(ctx context.Context, network, to string) (conn net.Conn, tried []string, err error) {
	var attempts attemptLog
	dial := r.dialer
	if dial == nil {
		dial = (&net.Dialer{Control: attempts.record}).DialContext
	}
	raw, err := dial(ctx, network, to)
	if err != nil {
		return nil, attempts.list(), err
	}
	stop := context.AfterFunc(ctx, func() { discard(raw) })
	return &boundConn{Conn: raw, unbind: stop}, attempts.list(), nil
}

// attemptLog has a lock because a dialer tries IPv4 and IPv6 side by side.
type attemptLog struct {
	mu  sync.Mutex
	ips []string
}

func (l *attemptLog) record(_, target string, _ syscall.RawConn) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if ip, _, err := net.SplitHostPort(target); err == nil {
		l.ips = append(l.ips, address.Canonical(ip))
	}
	return nil
}

func (l *attemptLog) list() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.ips)
}

// boundConn is a connection that closes with its context.
type boundConn struct {
	net.Conn
	unbind func() bool
}

func (c *boundConn) Close() error {
	c.unbind()
	return c.Conn.Close()
}

// discard drops Close's error, as a probe writes nothing that could be lost.
func discard(c io.Closer) { _ = c.Close() }

func dialFailure(ctx context.Context, err error) Failure {
	// Windows and SSH tunnels have errors of their own, with the same word in them.
	refused := errors.Is(err, syscall.ECONNREFUSED) || strings.Contains(strings.ToLower(err.Error()), "refused")
	noSuchSocket := errors.Is(err, os.ErrNotExist)
	switch {
	case errors.As(err, new(*net.DNSError)):
		return DNS
	case refused, noSuchSocket:
		return Refused
	case ctx.Err() != nil, os.IsTimeout(err):
		return ConnectTimeout
	}
	return Unreachable
}

// tunnel asks an HTTP proxy for a connection, as gRPC does.
func (r route) tunnel(ctx context.Context) (net.Conn, error) {
	conn, _, err := r.connect(ctx, "tcp", net.JoinHostPort(r.proxy.Hostname(), cmp.Or(r.proxy.Port(), "80")))
	if err != nil {
		return nil, err
	}
	if err := r.requestTunnel(conn); err != nil {
		discard(conn)
		return nil, err
	}
	return conn, nil
}

func (r route) requestTunnel(conn net.Conn) error {
	request := &http.Request{
		Method: http.MethodConnect,
		URL:    &url.URL{Host: r.host()},
		Host:   r.host(),
		Header: http.Header{},
	}
	if user := r.proxy.User; user != nil {
		password, _ := user.Password()
		credentials := base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password))
		request.Header.Set("Proxy-Authorization", "Basic "+credentials)
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	// The client speaks first in the tunnel, so the buffer can hold nothing but this answer.
	answer := bufio.NewReader(io.LimitReader(conn, maxHeaderSize))
	response, err := http.ReadResponse(answer, request) //nolint:bodyclose // the body is the tunnel
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the proxy answered %s", response.Status)
	}
	return nil
}
