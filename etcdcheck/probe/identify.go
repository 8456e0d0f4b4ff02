package probe

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"
	"time"
)

// identifyTimeout bounds the questions that only refine a failure.
const identifyTimeout = 500 * time.Millisecond

// identify finds out what it is that accepted a connection and did not serve gRPC.
func (r route) identify(ctx context.Context, result *Result) {
	if r.tryOtherScheme(ctx, result) {
		return
	}
	// A server that is not verified is sent no request.
	if r.tls == nil || result.Handshake.Verified {
		r.tryHTTP(ctx, result)
	}
}

// tryOtherScheme reports whether the server speaks TLS where plaintext was
// tried, or the reverse. If so, it corrects the result.
func (r route) tryOtherScheme(ctx context.Context, result *Result) bool {
	ctx, cancel := context.WithTimeout(ctx, identifyTimeout)
	defer cancel()
	switch {
	case r.tls == nil:
		return r.tryTLS(ctx, result)
	case len(result.Handshake.Chain) == 0:
		return r.tryPlaintext(ctx, result)
	}
	return false
}

func (r route) tryTLS(ctx context.Context, result *Result) bool {
	// With no roots, the handshake stops at the server's certificate.
	r.tls = &tls.Config{RootCAs: x509.NewCertPool()}
	var trial Result
	shakeHands(ctx, r, &trial)
	if trial.Failure != TLS {
		return false
	}
	result.fail(WantsTLS, errors.New("it speaks TLS"))
	return true
}

func (r route) tryPlaintext(ctx context.Context, result *Result) bool {
	r.tls = nil
	var trial Result
	r.tryHTTP(ctx, &trial)
	switch {
	case trial.Failure == "":
		return false
	case trial.Failure == HTTPOnly && trial.View.Version != "":
		// gRPC was not tried in plaintext, and a port with a version page may well serve it.
		result.fail(WantsPlain, errors.New("it speaks plaintext"))
	default:
		result.Failure = trial.Failure
		result.Error = trial.Error
		result.View.Version = trial.View.Version
	}
	return true
}

// tryHTTP tells etcd's HTTP pages from another server's. Without an answer, it leaves the result alone.
func (r route) tryHTTP(ctx context.Context, result *Result) {
	ctx, cancel := context.WithTimeout(ctx, identifyTimeout)
	defer cancel()
	version, answered := r.version(ctx)
	if !answered {
		return
	}
	result.View.Version = version
	switch {
	case strings.HasPrefix(version, "2."):
		result.fail(V2, fmt.Errorf("it is etcd %s, which has only the v2 API", version))
	case version != "":
		result.fail(HTTPOnly, errors.New("it serves etcd's HTTP pages, and no gRPC"))
	case r.servesHealthPage(ctx):
		result.fail(HTTPOnly, errors.New("it serves etcd's metrics and health pages, and no gRPC"))
	case result.Failure != TLS:
		result.fail(NotEtcd, errors.New("it is an HTTP server, and not etcd"))
	}
}

// servesHealthPage recognises a metrics port, which has no version page.
func (r route) servesHealthPage(ctx context.Context) bool {
	health, _ := r.page(ctx, "/health")
	return strings.HasPrefix(health, `{"health":`)
}
