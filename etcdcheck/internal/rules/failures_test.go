package rules

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/rank"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sitetest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
)

func TestUnusableAlwaysComesWithAnError(t *testing.T) {
	failures := []probe.Failure{
		probe.DNS, probe.Refused, probe.Unreachable, probe.ConnectTimeout, probe.Silent, probe.Closed,
		probe.WantsPlain, probe.TLS, probe.NotEtcd, probe.HTTPOnly, probe.V2, probe.Learner, probe.NoLeader,
		probe.ReadDenied, probe.WriteDenied, probe.Lost, probe.ReadTimeout, probe.WriteTooLarge,
		probe.WatchRefused, probe.LargeRequestLost,
	}
	places := map[string]string{"local": sitetest.ClientURL(1), "remote": sitetest.ClientURL(2)}
	for _, failure := range failures {
		for place, url := range places {
			t.Run(string(failure)+" "+place, func(t *testing.T) {
				site := sitetest.New(1)
				site.Dial(url)
				site.Fail(url, failure)
				node := model.Build(testOptions, site.Gather())[0]
				diagnosis := rank.Diagnose([]rank.Input{Run(node)}, nil)

				isError := func(f diag.Finding) bool { return f.Severity == diag.Error }
				assert.NotEqual(t, rank.Usable, diagnosis.Verdict)
				assert.NotEmpty(t, diagnosis.Findings)
				hasError := slices.ContainsFunc(diagnosis.Findings, isError)
				assert.Equal(t, diagnosis.Verdict == rank.Unusable, hasError, diagnosis.Findings)
			})
		}
	}
}
