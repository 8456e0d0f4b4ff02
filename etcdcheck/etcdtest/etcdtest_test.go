package etcdtest_test

import (
	"context"
	"fmt"
	"log"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/checktest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/etcdtest"
)

func Example() {
	// In a test: cluster := etcdtest.New(t, etcdtest.Options{Members: 3, TLS: true})
	cluster, err := etcdtest.Start(etcdtest.Options{Members: 3, TLS: true})
	if err != nil {
		log.Fatal(err)
	}
	defer cluster.Close()
	cluster.Members[1].Stop()
	cluster.Members[2].Stop()

	report, err := etcdcheck.Run(context.Background(), cluster.Config(), etcdcheck.Options{})
	if err == nil {
		fmt.Println(report.Verdict, report.Findings[0].Code)
	}
	// Output: unusable cluster-no-quorum
}

func TestAClusterComesBackFromAFullStop(t *testing.T) {
	t.Parallel()
	c := etcdtest.New(t, etcdtest.Options{Members: 3})
	for _, m := range c.Members {
		m.Stop()
	}
	for _, m := range c.Members {
		require.NoError(t, m.Start())
	}
	checktest.Usable(t, c.Members[0].Config(), etcdcheck.Options{Timeout: time.Minute})
}

func TestMisuseIsAnError(t *testing.T) {
	t.Parallel()
	c := etcdtest.New(t, etcdtest.Options{Members: 3})
	require.ErrorContains(t, c.Members[0].Start(), "already running")
	require.ErrorContains(t, c.BreakCert(etcdtest.Expired), "Options.TLS")
	require.NoError(t, c.Members[0].Wipe())
	require.ErrorContains(t, c.Members[0].Start(), "already been bootstrapped")

	require.NoError(t, c.Close())
	assert.NoDirExists(t, c.Members[1].DataDir)
	assert.ErrorContains(t, c.FillQuota(), "no member is running")
}
