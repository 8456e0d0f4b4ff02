package etcdcheck_test

import (
	"context"
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/checktest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/etcdtest"
)

func TestWholeControlPlane(t *testing.T) {
	t.Parallel()
	ca := checktest.NewCA(t, "ca")
	third := installed(t, ca, "3")
	tests := []struct {
		name    string
		third   files
		clock   time.Duration
		want    diag.Code
		mention string
		at      string
	}{
		{
			name:  "all agree",
			third: third,
		},
		{
			name: "initial-cluster in another order",
			third: third.replace(t, envFile,
				"m1=https://192.0.2.1:2380,m2=https://192.0.2.2:2380",
				"m2=https://192.0.2.2:2380,m1=https://192.0.2.1:2380"),
		},
		{
			name:    "another initial-cluster",
			third:   third.replace(t, envFile, "m2=https://192.0.2.2:2380", "m2=https://192.0.2.7:2380"),
			want:    diag.ConfigConflict,
			mention: "initial-cluster",
			at:      envFile + ":8",
		},
		{
			name:    "another token",
			third:   third.replace(t, envFile, "hunter2", "hunter3"),
			want:    diag.ConfigConflict,
			mention: "token",
			at:      envFile + ":9",
		},
		{
			name:    "one name twice",
			third:   third.replace(t, envFile, "m1=", "m0=").replace(t, envFile, "m3", "m1"),
			want:    diag.ConfigConflict,
			mention: `both call their member "m1"`,
			at:      envFile + ":2",
		},
		{
			name:    "another CA",
			third:   installed(t, checktest.NewCA(t, "ca"), "3"),
			want:    diag.TLSServerUntrusted,
			mention: "same name",
			at:      envFile + ":15",
		},
		{
			name:    "a clock an hour ahead",
			third:   third,
			clock:   time.Hour,
			want:    diag.ClusterClockSkew,
			mention: "node3",
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			var observations []*etcdcheck.Observation
			for n, node := range []files{installed(t, ca, "1"), installed(t, ca, "2"), tt.third} {
				opts := etcdcheck.Options{Offline: true, Node: fmt.Sprint("node", n+1)}
				if n == 2 {
					opts.Now = func() time.Time { return time.Now().Add(tt.clock) }
				}
				observation := saveAndOpen(t, gather(t, discover(t, node.tree(t)), opts))
				require.Empty(t, etcdcheck.Judge(offline, observation).Findings, "no single node shows it")
				observations = append(observations, observation)
			}
			withinAMinute := etcdcheck.Thresholds{GatherSpread: time.Minute}
			report := etcdcheck.Judge(etcdcheck.Options{Thresholds: withinAMinute}, observations...)
			assert.Len(t, report.Nodes, 3)
			if tt.want == "" {
				assert.Empty(t, report.Findings, report)
				return
			}
			require.NotEmpty(t, report.Findings)
			for _, f := range report.Findings {
				assert.Equal(t, tt.want, f.Code, report)
			}
			assert.Contains(t, report.Findings[0].Summary, tt.mention)
			assert.Equal(t, tt.at, firstLine(report.Findings[0]).String(), report)
			assert.NotContains(t, report.String(), "hunter")
		})
	}
}

func TestOneWayReachability(t *testing.T) {
	t.Parallel()
	c := etcdtest.New(t, etcdtest.Options{Members: 3})
	var observations []*etcdcheck.Observation
	for i, m := range c.Members {
		opts := patient
		opts.Node, opts.Dial = m.Name, func(ctx context.Context, network, address string) (net.Conn, error) {
			if i == 0 && (address == hostPort(c.Members[2].ClientURL) || address == hostPort(c.Members[2].PeerURL)) {
				address = "127.0.0.1:1"
			}
			return (&net.Dialer{}).DialContext(ctx, network, address)
		}
		observations = append(observations, saveAndOpen(t, gather(t, m.Config(), opts)))
	}
	report := etcdcheck.Judge(patient, observations...)
	require.NotEmpty(t, report.Findings)
	for _, f := range report.Findings {
		assert.True(t, f.Code == diag.MemberUnreachable || f.Severity == diag.Info, report)
	}
	assert.Equal(t, "etcd1", report.Findings[0].Node)
	assert.Contains(t, report.Findings[0].Summary, "one way only")
}
