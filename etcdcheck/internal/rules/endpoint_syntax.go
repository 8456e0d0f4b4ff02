package rules

import (
	"fmt"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

var endpointSyntax = Rule{
	Name:     "endpoint-syntax",
	Doc:      "Each endpoint is an address that can be dialled. The API server does not validate them.",
	Upstream: "etcd client/v3/internal/endpoint/endpoint.go, translateEndpoint, adds no default port",
	Check:    checkEndpointSyntax,
}

func checkEndpointSyntax(node *model.Node, out *Output) {
	for _, c := range node.Clusters {
		for _, e := range c.Endpoints {
			if e.Invalid == nil {
				continue
			}
			f := diag.Finding{
				Code:     diag.EndpointInvalid,
				Severity: diag.Error,
				Summary:  fmt.Sprintf("the API server cannot dial %q: %v", e.URL, e.Invalid),
				Fix: fmt.Sprintf("Write it as https://HOST:2379%s, with an IPv6 address in brackets "+
					"and no spaces in the list.", words.In(e.Setting.File)),
			}
			for _, served := range c.ClientURLs() {
				if isMisspelling(e.URL, served) {
					f.Fix, f.Edits = changeEndpoint(e, served)
				}
			}
			out.Add(wrongAddress(e, f))
		}
	}
}

// isMisspelling reports whether written is a URL without its brackets or its port.
func isMisspelling(written, url string) bool {
	right := address.Of(url)
	withoutBrackets := right.Scheme + "://" + right.Host + ":" + right.Port
	withoutPort := strings.TrimSuffix(url, ":"+right.Port)
	return written == withoutBrackets || strings.TrimSuffix(written, "/") == withoutPort
}
