package facts_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/facts"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/transcript"
)

func ExampleNode_Upgrade() {
	log := &transcript.Transcript{Findings: []diag.Finding{{Summary: "peer to peer: a certificate has expired"}}}
	node := facts.Node{Config: &configparse.Config{}}
	node.Transcripts = append(node.Transcripts, log)
	node.Upgrade()
	fmt.Println(log.Findings[0].Link)
	// Output: peer
}

func TestUpgradeNamesIgnoredFlags(t *testing.T) {
	tests := []struct {
		name   string
		quoted []string
		stored []string
		want   []string
	}{
		{name: "a variable", quoted: []string{"ETCD_LISTEN_CLIENT_URL"}, want: []string{"listen-client-url"}},
		{name: "an exported one", quoted: []string{"export ETCD_NAME"}, want: []string{"name"}},
		{name: "a key", quoted: []string{"cert-file:"}, want: []string{"cert-file"}},
		{name: "beside a config file", quoted: []string{"--name", "--config-file=/c"}, want: []string{"name"}},
		{name: "both sides of a difference", quoted: []string{"--name=a", "ETCD_NAME=b"}, want: []string{"name"}},
		{name: "stored flags stay", quoted: []string{"ETCD_NAM"}, stored: []string{"name"}, want: []string{"name"}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			f := diag.Finding{Code: diag.ConfigIgnored, Flags: tt.stored}
			for _, text := range tt.quoted {
				f.Evidence = append(f.Evidence, diag.Source{Text: text})
			}
			member := &configparse.Program{Findings: []diag.Finding{f}}
			node := facts.Node{Config: &configparse.Config{Etcd: []*configparse.Program{member}}}
			node.Upgrade()
			assert.Equal(t, tt.want, member.Findings[0].Flags)
		})
	}
}
