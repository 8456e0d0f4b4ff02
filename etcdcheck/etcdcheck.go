// Package etcdcheck tells whether kube-apiserver can use its etcd and, if not,
// the root cause, the file and line that hold it, and the fix.
//
// [Gather] does all the I/O and returns an [Observation], which can be saved as
// JSON and holds no secret. [Judge] turns one or several into a [Report], and
// touches no clock, file or socket. [Run] does both, and [WaitReady] repeats them.
//
// A [Check] adds a check of your own. [ClientConfig] gives the API server's own
// client, and package probe asks a single endpoint.
package etcdcheck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/facts"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/gather"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rules"
	"github.com/etcdpreflight/etcdpreflight/internal/redact"
)

// ErrNothingToCheck means that the input describes neither etcd nor an API server.
var ErrNothingToCheck = errors.New("nothing to check")

// Run gathers and judges. Its error means that the check could not run; what
// the check found is in [Report.Err].
func Run(ctx context.Context, cfg *configparse.Config, opts Options) (*Report, error) {
	observation, err := Gather(ctx, cfg, opts)
	if err != nil {
		return nil, err
	}
	return Judge(opts, observation), nil
}

// Gather reads the files that cfg points to and, unless opts.Offline, probes all
// endpoints and members under one deadline. It changes nothing.
//
// A refused connection or an unreadable file is a fact, not an error. The error
// is [ErrNothingToCheck], or the context's if that was cancelled, or its
// deadline left too little time for a silence to prove anything.
func Gather(ctx context.Context, cfg *configparse.Config, opts Options) (*Observation, error) {
	if cfg == nil {
		cfg = &configparse.Config{}
	}
	if slices.Contains(cfg.Etcd, nil) || slices.Contains(cfg.Cloud, nil) || slices.Contains(opts.Transcripts, nil) {
		return nil, errors.New("the config or the options hold a nil entry")
	}
	if err := nothingToCheck(cfg, opts); err != nil {
		return nil, err
	}
	if !opts.Offline && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	node := gather.Node(ctx, cfg, opts.forGathering())
	cutShort := slices.ContainsFunc(node.Probes, func(p facts.Probe) bool {
		return p.TimedOut && p.Inconclusive != "" && p.Role == facts.Endpoint
	})
	if errors.Is(ctx.Err(), context.Canceled) || ctx.Err() != nil && cutShort {
		return nil, ctx.Err()
	}
	return newObservation(node), nil
}

func nothingToCheck(cfg *configparse.Config, opts Options) error {
	hasProgram := cfg.APIServer != nil || len(cfg.Etcd) > 0 || len(cfg.Cloud) > 0
	if hasProgram || len(opts.Transcripts) > 0 || slices.ContainsFunc(cfg.Findings, isError) {
		return nil
	}
	var reasons []string
	for _, f := range cfg.Findings {
		reasons = append(reasons, f.Summary)
	}
	for _, s := range cfg.Skipped {
		reasons = append(reasons, s.Check+": "+s.Reason)
	}
	why := cmp.Or(strings.Join(reasons, "; "), "the config has no API server and no etcd")
	return fmt.Errorf("%w: %s", ErrNothingToCheck, redact.Line(why))
}

// Judge turns observations into a report. Given those of a whole control plane,
// it also finds what no single node shows. It is pure: the same input gives the same report.
func Judge(opts Options, observations ...*Observation) *Report {
	var usable []*Observation
	var gathered []*facts.Node
	for _, o := range observations {
		if o != nil && o.Config != nil {
			usable = append(usable, o)
			gathered = append(gathered, o.node())
		}
	}
	if len(usable) == 0 {
		return newReport(nil, nothingToJudge())
	}

	nodes := model.Build(opts.forJudging(), gathered...)
	found := make([]rank.Input, len(nodes))
	for i, node := range nodes {
		found[i] = rules.Run(node)
		opts.runOwnChecks(usable[i], &found[i])
	}
	return newReport(nodes, rank.Diagnose(found, opts.Ignore))
}

// nothingToJudge is an error, so that an empty list of observations never passes a gate.
func nothingToJudge() rank.Diagnosis {
	return rank.Diagnosis{
		Verdict: rank.Unknown,
		Findings: []diag.Finding{{
			Code:     diag.ConfigUnreadable,
			Severity: diag.Error,
			Subject:  "observations",
			Summary:  "there is no observation to judge",
			Evidence: []diag.Source{{Text: "none was given"}},
			Fix:      "Gather one on each node first.",
		}},
	}
}

func isError(f diag.Finding) bool { return f.Severity == diag.Error }
