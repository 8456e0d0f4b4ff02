// Package checktest has assertions, throwaway certificates and a fake cluster for
// the tests of an installer. A failed assertion prints the whole diagnosis. The
// package links no etcd server; for a real cluster, see package etcdtest.
package checktest

import (
	"bytes"
	"maps"
	"slices"
	"testing"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
)

// Rendered returns the config of a node that has only these files, given as
// path and content. Certificates and keys among them are checked too, and those
// left out are skipped. The assertions judge such a config offline, unless
// the options have a Prober.
func Rendered(files map[string]string) *configparse.Config {
	var configs []configparse.File
	certificates := map[string][]byte{}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if data := []byte(files[path]); isPEM(data) {
			certificates[path] = data
		} else {
			configs = append(configs, configparse.File{Path: path, Data: append([]byte{}, data...)})
		}
	}
	cfg := configparse.Parse("", configs...)
	maps.Copy(certificates, cfg.Files)
	cfg.Files = certificates
	return cfg
}

func isPEM(data []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(data), []byte("-----BEGIN ")) }

// Usable fails the test unless no finding is an error and the verdict is
// usable. Offline, or with no API server, an unknown verdict passes too.
// A file that is empty or in no known format fails it.
func Usable(tb testing.TB, cfg *configparse.Config, opts etcdcheck.Options) *etcdcheck.Report {
	tb.Helper()
	report := run(tb, cfg, &opts)
	cannotTell := opts.Offline || cfg.APIServer == nil
	verdictPasses := report.Verdict == etcdcheck.Usable || report.Verdict == etcdcheck.Unknown && cannotTell
	unread := slices.ContainsFunc(report.Findings, func(f diag.Finding) bool { return f.Code == diag.ConfigUnreadable })
	if report.Err() != nil || unread || !verdictPasses {
		tb.Errorf("want a usable configuration, got:\n%s", report)
	}
	return report
}

// Finds fails the test unless the errors and warnings have exactly these codes,
// in any order and however often. An info counts only if its code is listed.
func Finds(tb testing.TB, cfg *configparse.Config, opts etcdcheck.Options, codes ...diag.Code) *etcdcheck.Report {
	tb.Helper()
	report := run(tb, cfg, &opts)
	var got []diag.Code
	for _, f := range report.Findings {
		if f.Severity != diag.Info || slices.Contains(codes, f.Code) {
			got = append(got, f.Code)
		}
	}
	set := func(codes []diag.Code) []diag.Code { return slices.Compact(slices.Sorted(slices.Values(codes))) }
	if !slices.Equal(set(got), set(codes)) {
		tb.Errorf("want the findings %v, got %v:\n%s", set(codes), set(got), report)
	}
	return report
}

func run(tb testing.TB, cfg *configparse.Config, opts *etcdcheck.Options) *etcdcheck.Report {
	tb.Helper()
	// The addresses in rendered templates are data, and are never really dialled.
	if cfg != nil && cfg.Detached && opts.Prober == nil {
		opts.Offline = true
	}
	report, err := etcdcheck.Run(tb.Context(), cfg, *opts)
	if err != nil {
		tb.Fatalf("the check could not run: %v", err)
	}
	return report
}
