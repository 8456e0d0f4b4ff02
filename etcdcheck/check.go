package etcdcheck

import (
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
)

// Check is a check of the caller's own. [Judge] calls it once for each
// observation, whether fresh or saved, and it must not change that. It returns
// what it found, and what it could not check.
//
// It may use codes of its own, and its findings do not change the verdict.
// [WaitReady] takes an error with such a code to be curable.
type Check func(*Observation) ([]diag.Finding, []diag.Skip)

// Rule is a [Check] that cannot report a skip. New code should use Check.
type Rule func(*Observation) []diag.Finding

func (o Options) runOwnChecks(observation *Observation, found *rank.Input) {
	add := func(findings []diag.Finding, skips []diag.Skip) {
		for _, f := range findings {
			found.Findings = append(found.Findings, rank.Finding{Finding: f})
		}
		for _, s := range skips {
			found.Skips = append(found.Skips, rank.Skip{Skip: s})
		}
	}
	for _, rule := range o.Rules {
		add(rule(observation), nil)
	}
	for _, check := range o.Checks {
		add(check(observation))
	}
}
