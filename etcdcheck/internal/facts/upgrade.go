package facts

import (
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
)

// storedLinks are how a summary began when findings had no Link. They are part
// of the stored format, and stay as they are if the wording of summaries changes.
var storedLinks = map[string]diag.Link{
	"API server to etcd: ":                   diag.LinkAPIServer,
	"peer to peer: ":                         diag.LinkPeer,
	"node to the cloud's identity service: ": diag.LinkCloud,
}

// Upgrade fills in the typed fields that the first release did not store with its findings.
func (n *Node) Upgrade() {
	fillFlags(n.Config.Findings)
	for _, member := range n.Config.Etcd {
		fillFlags(member.Findings)
	}
	for _, t := range n.Transcripts {
		fillLinks(t.Findings)
	}
}

func fillLinks(findings []diag.Finding) {
	for i, f := range findings {
		for start, link := range storedLinks {
			if f.Link == "" && strings.HasPrefix(f.Summary, start) {
				findings[i].Link = link
			}
		}
	}
}

// fillFlags takes the ignored settings from the lines that the evidence quotes.
func fillFlags(findings []diag.Finding) {
	for i, f := range findings {
		if f.Code != diag.ConfigIgnored || len(f.Flags) > 0 {
			continue
		}
		for _, at := range f.Evidence {
			// --config-file is quoted as the reason why the others are ignored.
			flag := flagIn(at.Text)
			if flag != "" && flag != "config-file" && !slices.Contains(findings[i].Flags, flag) {
				findings[i].Flags = append(findings[i].Flags, flag)
			}
		}
	}
}

// flagIn returns data-dir for "--data-dir=/d", "export ETCD_DATA_DIR" and "data-dir: /d".
func flagIn(quoted string) string {
	name := strings.TrimLeft(strings.TrimPrefix(quoted, "export "), "-")
	if end := strings.IndexAny(name, "=: "); end >= 0 {
		name = name[:end]
	}
	return strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(name, "ETCD_"), "_", "-"))
}
