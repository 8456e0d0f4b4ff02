package transcript_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
)

func TestAGroupIsAsGraveAsItsGravestMessage(t *testing.T) {
	found := read(t, lines("raft: a1 lost leader b2 at term 3", "etcdserver: no leader")).Findings
	require.Len(t, found, 1)
	assert.Equal(t, diag.Error, found[0].Severity)
}

func TestMessagesAboutTwoLinksAreTwoFindings(t *testing.T) {
	found := read(t, lines(
		"rafthttp: x509: certificate is valid for a, not b",
		"grpc: x509: cannot validate certificate for 192.0.2.1 because it doesn't contain any IP SANs",
	)).Findings
	require.Len(t, found, 2)
	assert.Equal(t, diag.LinkPeer, found[0].Link)
	assert.Equal(t, diag.LinkAPIServer, found[1].Link)
}
