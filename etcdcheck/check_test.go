package etcdcheck_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/checktest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/etcdtest"
	"github.com/etcdpreflight/etcdpreflight/internal/certs"
)

func caWith60DaysLeft() []byte {
	ca, err := certs.Issue(certs.Pair{}, certs.Spec{Name: "ca", CA: true, NotAfter: time.Now().AddDate(0, 0, 60)})
	if err != nil {
		panic(err)
	}
	return ca.Cert
}

func TestACheckSeesASavedObservationWhole(t *testing.T) {
	t.Parallel()
	c := etcdtest.New(t, etcdtest.Options{Members: 3, TLS: true})
	s := &scenario{T: t, Cluster: c, cfg: c.Members[0].Config("--etcd-servers=" + c.Members[0].ClientURL)}
	s.metrics(slowMetrics)
	saved := saveAndOpen(t, gather(t, s.cfg, patient))

	certificates, skips := saved.Certificates()
	assert.Empty(t, skips)
	var seen []string
	for _, cert := range certificates {
		seen = append(seen, cert.Subject.CommonName+" at "+cert.Location)
	}
	assert.ElementsMatch(t, []string{
		"etcd-ca at " + c.CAFile,
		"kube-apiserver-etcd-client at " + c.CertFile,
		"etcd1 at " + c.Members[0].CertFile,
		"etcd1 at " + s.cfg.Etcd[0].Get("peer-cert-file").Value,
		"etcd2 at " + c.Members[1].ClientURL,
		"etcd3 at " + c.Members[2].ClientURL,
	}, seen)

	probes := saved.Probes()
	require.Len(t, probes, 3)
	endpoint := probes[0]
	require.NoError(t, endpoint.Err())
	assert.Equal(t, etcdcheck.RoleEndpoint, endpoint.Role)
	assert.Equal(t, etcdcheck.RoleMember, probes[1].Role)
	assert.True(t, endpoint.Handshake.Verified)
	assert.Equal(t, 512*time.Millisecond, endpoint.Metrics.Fsync)
	assert.Equal(t, c.Members[0].ID, saved.Clusters()[0].Local[0].Data.ID)
}

func TestACheckSeesWhatTheFirstReleaseSaved(t *testing.T) {
	t.Parallel()
	in, err := etcdcheck.ReadInput("", "testdata/observation-1.json")
	require.NoError(t, err)
	certificates, _ := in.Observations[0].Certificates()
	assert.NotEmpty(t, certificates)
	assert.NotEmpty(t, in.Observations[0].Probes())
	assert.Equal(t, "/journal.txt", in.Observations[0].Transcripts()[0].File)
}

func TestOwnFindingsAndSkips(t *testing.T) {
	t.Parallel()
	cluster := checktest.NewFakeCluster()
	cluster.Members[2].Stop()
	opts := cluster.Options()
	opts.Ignore = []diag.Code{"site-ignored"}
	opts.Checks = append(opts.Checks, func(*etcdcheck.Observation) ([]diag.Finding, []diag.Skip) {
		return []diag.Finding{
			{Code: "site-policy", Severity: diag.Error, Summary: "password=hunter2"},
			{Code: "site-ignored", Severity: diag.Error},
		}, []diag.Skip{{Check: "backups", Reason: "no schedule is known"}}
	})
	report := checktest.Finds(t, cluster.Config(), opts, "site-policy", diag.MemberUnreachable)

	assert.Equal(t, etcdcheck.Usable, report.Verdict)
	assert.Equal(t, "error site-policy: password=REDACTED", report.Findings[0].String())
	assert.Contains(t, report.Skipped, diag.Skip{Check: "backups", Reason: "no schedule is known"})
	assert.Contains(t, fmt.Sprint(report.Skipped), "site-ignored")
}

func TestCertificatesThatWereNotSeenAreSkips(t *testing.T) {
	t.Parallel()
	cfg := &configparse.Config{
		APIServer: configparse.NewAPIServer("--etcd-cafile=/absent", "--etcd-certfile=/empty", "--etcd-keyfile=/key"),
		Files:     map[string][]byte{"/empty": {}},
		Detached:  true,
	}
	certificates, skips := gather(t, cfg, offline).Certificates()
	assert.Empty(t, certificates)
	assert.Equal(t, []diag.Skip{
		{Check: "certificates in /absent", Reason: "the file is not at hand"},
		{Check: "certificates in /empty", Reason: "it is empty"},
	}, skips)
}
