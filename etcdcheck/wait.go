package etcdcheck

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/probe"
)

const (
	firstPause   = 100 * time.Millisecond
	longestPause = time.Second
)

// WaitReady runs the check again and again until etcd is usable and nothing is
// an error; on a node without an API server, until the local members serve. It
// calls progress, which may be nil, with each report that is not yet the last.
//
// It gives up early on what waiting cannot cure, such as a wrong key, and
// otherwise when ctx ends. It then returns the last diagnosis, with an error
// that wraps its [*Error] and, if time ran out, the context's.
func WaitReady(ctx context.Context, cfg *configparse.Config, opts Options, progress func(*Report)) (*Report, error) {
	if opts.Offline {
		return nil, errors.New("cannot wait for etcd offline")
	}
	var last *Report
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		report, err := Run(ctx, cfg, opts)
		switch {
		case err != nil && ctx.Err() == nil:
			return nil, err
		case err == nil && ready(report):
			return report, nil
		case ctx.Err() != nil:
			// A run that was cut short would blame the deadline, so the one before it counts.
			if last == nil {
				last = report
			}
			return last, timedOut(ctx, last)
		// A member that is just starting or stopping can look broken once.
		case last != nil && incurable(last) && incurable(report):
			return report, report.Err()
		}
		if last = report; progress != nil {
			progress(report)
		}
		if !probe.Sleep(ctx, pause) {
			return last, timedOut(ctx, last)
		}
	}
}

func timedOut(ctx context.Context, last *Report) error {
	if last == nil || last.Err() == nil {
		return fmt.Errorf("etcd is not ready: %w", ctx.Err())
	}
	return fmt.Errorf("%w (gave up waiting: %w)", last.Err(), ctx.Err())
}

func ready(r *Report) bool {
	if r.Err() != nil {
		return false
	}
	hasAPIServer := r.Config.APIServer["etcd-servers"].Value != ""
	return r.Verdict == Usable || !hasAPIServer && len(r.Endpoints) > 0 && !slices.ContainsFunc(r.Endpoints, func(e Endpoint) bool { return e.State != "ok" })
}

func incurable(r *Report) bool {
	return slices.ContainsFunc(r.Findings, func(f diag.Finding) bool {
		switch f.Code {
		case diag.ConfigPortInUse, diag.ConfigAddressNotLocal, diag.TLSNotYetValid, diag.MemberNotAdded:
			return false // a stopping process, a floating address, the clock or the installer may yet mend these
		case diag.EndpointNotServed:
			return f.Severity == diag.Error && len(f.Edits) > 0
		case diag.EndpointInvalid, diag.EndpointWrongPort, diag.EndpointSchemeMismatch, diag.ClusterSplit, diag.ClusterCorrupt, diag.ClusterNoSpace,
			diag.ClusterAuthDenied, diag.ClusterVersionUnsupported, diag.MemberStaleData, diag.MemberRemoved, diag.MemberDataLost, diag.MemberDataUnwritable,
			diag.MemberIDMismatch:
			return f.Severity == diag.Error
		default:
			return f.Severity == diag.Error && (strings.HasPrefix(string(f.Code), "config-") || strings.HasPrefix(string(f.Code), "tls-"))
		}
	})
}
