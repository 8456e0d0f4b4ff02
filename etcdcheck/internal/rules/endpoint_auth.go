package rules

import (
	"fmt"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
)

var endpointAuth = Rule{
	Name:     "endpoint-auth",
	Doc:      "With etcd's auth on, the API server's user may read and write its prefix and the compaction key.",
	Upstream: "etcd server/auth/store.go, AuthInfoFromTLS: the user is the CN of the client certificate",
	Check:    checkEndpointAuth,
}

// errUserEmpty is the text of etcd's ErrGRPCUserEmpty.
const errUserEmpty = "user name is empty"

func checkEndpointAuth(node *model.Node, out *Output) {
	for _, e := range node.Endpoints {
		denied := e.Failure() == probe.ReadDenied || e.Failure() == probe.WriteDenied
		cannotCompact := e.Served() && e.Probe.CompactionDenied
		if !denied && !cannotCompact {
			continue
		}
		api := node.APIServer
		user := ""
		if leaf := leafOf(api.TLS.Cert); leaf != nil {
			user = leaf.Subject.CommonName
		}
		f := diag.Finding{
			Code:     diag.ClusterAuthDenied,
			Severity: diag.Error,
			Evidence: []diag.Source{api.TLS.Cert.Source},
			Fix:      grantAll(e.Cluster, user),
		}
		switch {
		case cannotCompact:
			f.Severity = diag.Warning
			f.Summary = fmt.Sprintf("etcd's auth denies the user %q the key compact_rev_key, "+
				"so the API server never compacts and the database grows", user)
		case user == "" || strings.Contains(e.Probe.Error, errUserEmpty):
			f.Summary = "etcd has auth on, and sees no user for the API server, " +
				"which can be known only by the CN of its client certificate"
			f.Fix = "Start etcd with client-cert-auth=true, give the API server a client certificate over https, " +
				"and add a user named after its CN."
		default:
			action := "reading"
			if e.Failure() == probe.WriteDenied {
				action = "writing"
			}
			f.Summary = fmt.Sprintf("etcd's auth denies the user %q, "+
				"the CN of the API server's certificate, %s under %s",
				user, action, api.Get("etcd-prefix"))
		}
		out.Add(ofEndpoint(e, f))
	}
}

func grantAll(c *model.Cluster, user string) string {
	return c.Seen.Adviser().Etcdctl(
		"Give that user a role with readwrite on all keys. This asks for the password of etcd's user root:",
		[]string{"--user=root", "user", "add", "--no-password", "--", user},
		[]string{"--user=root", "user", "grant-role", "--", user, "root"},
	)
}
