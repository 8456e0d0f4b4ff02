package probe

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/etcdpreflight/etcdpreflight/membership"
)

const (
	maxAnswer  = 1 << 20
	maxMetrics = 8 << 20
	maxHeaders = 64 << 10
	maxMembers = 256
	maxURLs    = 8
	// identifyTimeout bounds the questions that only refine a failure.
	identifyTimeout = 500 * time.Millisecond
)

var errSilent = errors.New("it accepts the connection, and then says nothing")

// get sends one HTTP/1.1 request on a connection of its own, and hands the answer to read.
func (t Target) get(ctx context.Context, r *Result, path string, limit int64, read func(*http.Response) error) bool {
	conn, ok := t.open(ctx, r, "http/1.1")
	if !ok {
		return false
	}
	defer closer(conn)()
	host := t.Address.HostPort()
	if t.Address.Socket() {
		host = "localhost"
	}
	request := &http.Request{Method: http.MethodGet, URL: &url.URL{Scheme: "http", Host: host, Path: path}, Close: true}
	bounded := &io.LimitedReader{R: conn, N: maxHeaders}
	var response *http.Response
	err := request.Write(conn)
	if err == nil {
		response, err = http.ReadResponse(bufio.NewReaderSize(bounded, 32<<10), request) //nolint:bodyclose // closing would drain it; the connection is closed instead
	}
	if err == nil {
		bounded.N = limit
		err = read(response)
	}
	switch {
	case r.rejected(ctx, conn):
	case err == nil:
		return true
	case ctx.Err() != nil:
		r.fail(Silent, errSilent)
	case bounded.N == maxHeaders:
		r.fail(Closed, err)
	default:
		r.fail(NotEtcd, errors.New("its answer is not etcd's"))
	}
	return false
}

// text returns the start of a page, and whether there was an HTTP answer at all.
func (t Target) text(ctx context.Context, path string) (body string, answered bool) {
	t.Dialled = nil
	answered = t.get(ctx, &Result{}, path, maxHeaders, func(response *http.Response) error {
		data, _ := io.ReadAll(response.Body) // a page that is cut short still tells what it is
		body = string(data)
		return nil
	})
	return body, answered
}

// Peer asks a peer port for its member list, as a joining etcd does.
func Peer(ctx context.Context, t Target) Result {
	r := Result{URL: t.URL}
	t.get(ctx, &r, "/members", maxAnswer, func(response *http.Response) error {
		var listed []struct {
			ID                   uint64
			Name                 string
			PeerURLs, ClientURLs []string
			IsLearner            bool
		}
		cluster := response.Header.Get("X-Etcd-Cluster-ID")
		if err := json.NewDecoder(response.Body).Decode(&listed); err != nil || cluster == "" || len(listed) > maxMembers {
			return errors.Join(err, errors.New("no member list"))
		}
		r.View.ClusterID = membership.ID(clean(cluster, 16))
		for _, m := range listed {
			r.View.Members = append(r.View.Members, member(m.ID, m.Name, m.PeerURLs, m.ClientURLs, m.IsLearner))
		}
		return nil
	})
	if r.Failure == Closed || r.Failure == NotEtcd {
		t.otherScheme(ctx, &r)
	}
	r.finish()
	return r
}

// Handshake only verifies the server, and sends it nothing.
func Handshake(ctx context.Context, t Target) Result {
	r := Result{URL: t.URL}
	if conn, ok := t.open(ctx, &r, "http/1.1"); ok {
		closer(conn)()
	}
	r.finish()
	return r
}

func member(id uint64, name string, peerURLs, clientURLs []string, learner bool) membership.Member {
	cleanAll := func(urls []string) (out []string) {
		for _, u := range urls[:min(len(urls), maxURLs)] {
			out = append(out, clean(u, 300))
		}
		return out
	}
	return membership.Member{ID: membership.FormatID(id), Name: clean(name, 255), PeerURLs: cleanAll(peerURLs), ClientURLs: cleanAll(clientURLs), Learner: learner}
}

// identify finds out what it is that accepted a connection and did not serve gRPC.
func (t Target) identify(ctx context.Context, r *Result) {
	if t.TLS != nil && !r.Handshake.Verified && r.Failure == TLS {
		return
	}
	if t.otherScheme(ctx, r) || t.TLS != nil && !r.Handshake.Verified {
		return
	}
	t.whatServesHTTP(ctx, r)
}

// otherScheme reports whether the server speaks TLS where plaintext was tried, or the reverse.
func (t Target) otherScheme(ctx context.Context, r *Result) bool {
	ctx, cancel := context.WithTimeout(ctx, identifyTimeout)
	defer cancel()
	t.Dialled = nil
	if t.TLS == nil {
		// With no roots, the handshake stops at the server's certificate.
		t.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
		if Handshake(ctx, t).Failure != TLS {
			return false
		}
		r.fail(WantsTLS, errors.New("it speaks TLS"))
		return true
	}
	if len(r.Handshake.Chain) > 0 {
		return false
	}
	t.TLS = nil
	plain := Result{}
	t.whatServesHTTP(ctx, &plain)
	switch {
	case plain.Failure == HTTPOnly && plain.View.Version != "":
		r.fail(WantsPlain, errors.New("it speaks plaintext"))
	case plain.Failure != "":
		r.Failure, r.Error, r.View.Version = plain.Failure, plain.Error, plain.View.Version
	}
	return plain.Failure != ""
}

func (t Target) whatServesHTTP(ctx context.Context, r *Result) {
	ctx, cancel := context.WithTimeout(ctx, identifyTimeout)
	defer cancel()
	body, answered := t.text(ctx, "/version")
	if !answered {
		return
	}
	var version struct{ Etcdserver string }
	if json.Unmarshal([]byte(body), &version) != nil && strings.HasPrefix(body, "etcd 2.") {
		version.Etcdserver = strings.TrimSpace(body[len("etcd "):]) // 2.0 answers in plain text
	}
	r.View.Version = clean(version.Etcdserver, 32)
	if strings.HasPrefix(r.View.Version, "2.") {
		r.fail(V2, fmt.Errorf("it is etcd %s, which has only the v2 API", r.View.Version))
	} else if r.View.Version != "" {
		r.fail(HTTPOnly, errors.New("it serves etcd's HTTP pages, and no gRPC"))
	} else if health, _ := t.text(ctx, "/health"); strings.HasPrefix(health, `{"health":`) {
		r.fail(HTTPOnly, errors.New("it serves etcd's metrics and health pages, and no gRPC"))
	} else if r.Failure != TLS {
		r.fail(NotEtcd, errors.New("it is an HTTP server, and not etcd"))
	}
}
