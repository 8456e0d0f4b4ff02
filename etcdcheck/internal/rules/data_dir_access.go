package rules

import (
	"fmt"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
)

var dataDirAccess = Rule{
	Name:     "data-dir-access",
	Doc:      "etcd's user can write the data dir, and this check can read it.",
	Upstream: "etcd server/etcdserver/bootstrap.go, bootstrap, exits on a data dir that it cannot write",
	Check:    checkDataDirAccess,
}

func checkDataDirAccess(node *model.Node, out *Output) {
	for _, m := range node.Members {
		if m.Standby {
			continue
		}
		dir := m.Get("data-dir")
		if m.DataError != "" {
			out.Add(standalone(diag.Finding{
				Code:     diag.ConfigUnreadable,
				Severity: diag.Error,
				Subject:  dir.Value,
				Summary:  fmt.Sprintf("this check cannot read the data dir %s: %s", dir, m.DataError),
				Evidence: []diag.Source{dir.At("")},
				Fix:      "Run the check as root, or as a user who may read the directory.",
			}))
		}
		if m.Unwritable != "" {
			out.Add(ofMember(m, diag.Finding{
				Code:     diag.MemberDataUnwritable,
				Severity: diag.Error,
				Subject:  m.MemberName(),
				Summary:  fmt.Sprintf("etcd cannot write its data dir %s: %s", dir, m.Unwritable),
				Evidence: []diag.Source{dir.At(""), {File: m.Source.File, Text: m.Unwritable}},
				Fix:      fmt.Sprintf("Make %s a directory that etcd's user owns, with all that is in it.", dir),
			}))
		}
	}
}
