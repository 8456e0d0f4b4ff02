package probe

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/internal/redact"
)

// Limits on what a server may send.
const (
	maxAnswerSize    = 1 << 20
	maxMetricsSize   = 8 << 20
	maxHeaderSize    = 64 << 10
	maxPageSize      = 64 << 10
	maxMembers       = 256
	maxURLsPerMember = 64
)

// get sends one HTTP/1.1 request on a connection of its own, and hands the
// answer, of at most limit bytes, to read. If it fails, the result says why.
func (r route) get(ctx context.Context, result *Result, path string, limit int64, read func(*http.Response) error) {
	conn, ok := r.open(ctx, result, http1)
	if !ok {
		return
	}
	defer discard(conn)

	request := &http.Request{
		Method: http.MethodGet,
		URL:    &url.URL{Scheme: "http", Host: r.host(), Path: path},
		Close:  true,
	}
	answer := &io.LimitedReader{R: conn, N: maxHeaderSize}
	var response *http.Response
	err := request.Write(conn)
	if err == nil {
		// Closing the body would drain it, so the connection is closed instead.
		response, err = http.ReadResponse(bufio.NewReader(answer), request) //nolint:bodyclose // see above
	}
	saidNothing := answer.N == maxHeaderSize
	if err == nil {
		answer.N = limit
		err = read(response)
	}

	result.recordHandshake(conn)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		result.fail(Silent, errSilent)
	case result.certificateRejected():
		result.fail(TLS, errors.New(result.Handshake.Error))
	case saidNothing:
		result.fail(Closed, err)
	default:
		result.fail(NotEtcd, errors.New("its answer is not etcd's"))
	}
}

// page returns the start of a page, and whether there was an HTTP answer at all.
func (r route) page(ctx context.Context, path string) (body string, answered bool) {
	r.get(ctx, &Result{}, path, maxPageSize, func(response *http.Response) error {
		data, _ := io.ReadAll(response.Body) // a page that is cut short still tells what it is
		body, answered = string(data), true
		return nil
	})
	return body, answered
}

// version returns etcd's version from its /version page, or nothing for another HTTP server.
func (r route) version(ctx context.Context) (version string, answered bool) {
	body, answered := r.page(ctx, "/version")
	var page struct{ Etcdserver string }
	if json.Unmarshal([]byte(body), &page) == nil {
		version = page.Etcdserver
	} else if strings.HasPrefix(body, "etcd 2.") {
		// etcd 2.0 answers in plain text.
		version = strings.TrimSpace(strings.TrimPrefix(body, "etcd "))
	}
	return redact.Outside(version, maxVersionLength), answered
}
