// Package checktest has assertions and throwaway certificates for the tests of
// an installer. A failed assertion prints the whole diagnosis. The package
// links no etcd server; for a real cluster, see package etcdtest.
package checktest

import (
	"bytes"
	"crypto/x509"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/certs"
)

// Rendered returns the config of a node that has only these files, given as
// path and content. Certificates and keys among them are checked too, and those
// left out are skipped. The assertions judge such a config offline.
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
	unread := slices.ContainsFunc(report.Findings, func(f diag.Finding) bool { return f.Code == diag.ConfigUnreadable })
	if report.Err() != nil || unread || report.Verdict == etcdcheck.Unusable || report.Verdict == etcdcheck.Unknown && !cannotTell {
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
	opts.Offline = opts.Offline || cfg != nil && cfg.Detached
	report, err := etcdcheck.Run(tb.Context(), cfg, *opts)
	if err != nil {
		tb.Fatalf("the check could not run: %v", err)
	}
	return report
}

// Pair is a certificate and its key, in PEM.
type Pair struct{ Cert, Key []byte }

// Spec describes a certificate. The zero value is good for a year, as server and as client.
type Spec struct {
	// Name is the common name.
	Name string
	// Hosts are the SANs: IP addresses and DNS names.
	Hosts []string
	// Usage replaces serverAuth and clientAuth.
	Usage []x509.ExtKeyUsage
	// NotBefore defaults to ten years before NotAfter.
	NotBefore, NotAfter time.Time
	// CA makes a certificate that can issue others.
	CA bool
}

// NewCA returns a self-signed CA.
func NewCA(tb testing.TB, name string) Pair {
	tb.Helper()
	return Pair{}.Issue(tb, Spec{Name: name, CA: true})
}

// Issue returns a certificate that ca signs. The zero Pair issues a self-signed one.
func (ca Pair) Issue(tb testing.TB, spec Spec) Pair {
	tb.Helper()
	pair, err := certs.Issue(certs.Pair(ca), certs.Spec(spec))
	if err != nil {
		tb.Fatalf("issue the certificate %q: %v", spec.Name, err)
	}
	return Pair(pair)
}
