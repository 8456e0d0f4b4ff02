package etcdcheck_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/checktest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/etcdtest"
)

func TestWaitReady(t *testing.T) {
	t.Parallel()
	t.Run("until the member starts", func(t *testing.T) {
		c := etcdtest.New(t, etcdtest.Options{TLS: true})
		c.Members[0].Stop()
		var seen []diag.Code
		report, err := etcdcheck.WaitReady(t.Context(), c.Members[0].Config(), patient, func(r *etcdcheck.Report) {
			if seen = append(seen, r.Findings[0].Code); len(seen) == 3 {
				require.NoError(t, c.Members[0].Start())
			}
		})
		require.NoError(t, err)
		assert.Equal(t, etcdcheck.Usable, report.Verdict)
		assert.Equal(t, []diag.Code{diag.EndpointRefused, diag.EndpointRefused, diag.EndpointRefused}, seen)
	})
	t.Run("not for what waiting cannot cure", func(t *testing.T) {
		c := etcdtest.New(t, etcdtest.Options{TLS: true})
		_, err := etcdcheck.WaitReady(t.Context(), c.Config("--etcd-keyfile="+c.Members[0].KeyFile), patient, nil)
		var failure *etcdcheck.Error
		require.ErrorAs(t, err, &failure)
		assert.Equal(t, diag.TLSKeyMismatch, failure.Findings[0].Code)
	})
	t.Run("with the last diagnosis when time runs out", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		cfg := apiServer("--etcd-servers=http://127.0.0.1:1")
		report, err := etcdcheck.WaitReady(ctx, cfg, patient, func(*etcdcheck.Report) { cancel() })
		require.ErrorIs(t, err, context.Canceled)
		require.ErrorAs(t, err, new(*etcdcheck.Error))
		assert.Equal(t, diag.EndpointRefused, report.Findings[0].Code)
	})
}

func TestWaitingGoesByTheCatalogue(t *testing.T) {
	t.Parallel()
	tests := []struct {
		name    string
		finding diag.Finding
		curable bool
	}{
		{"a member that may yet be added", diag.Finding{Code: diag.MemberNotAdded}, true},
		{"a caller's code, whatever it starts with", diag.Finding{Code: "tls-site-policy"}, true},
		{"an address that may yet be served", diag.Finding{Code: diag.EndpointNotServed}, true},
		{"an expired certificate", diag.Finding{Code: diag.TLSExpired}, false},
		{
			name:    "an address whose right value is known",
			finding: diag.Finding{Code: diag.EndpointNotServed, Edits: []diag.Edit{{File: "/f", Line: 1}}},
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			cluster := checktest.NewFakeCluster()
			opts := cluster.Options()
			runs := 0
			opts.Rules = append(opts.Rules, func(*etcdcheck.Observation) []diag.Finding {
				if runs++; runs > 3 {
					return nil
				}
				tt.finding.Severity = diag.Error
				return []diag.Finding{tt.finding}
			})
			_, err := etcdcheck.WaitReady(t.Context(), cluster.Config(), opts, nil)
			assert.Equal(t, tt.curable, err == nil, err)
		})
	}
}
