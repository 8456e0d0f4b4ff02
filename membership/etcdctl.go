package membership

import (
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/internal/redact"
)

// Etcdctl says how etcdctl is called on a node. The zero value is a plain "etcdctl".
type Etcdctl struct {
	// CA, Cert and Key are paths on the host. They are passed for https endpoints only.
	CA   string `json:"ca,omitempty"`
	Cert string `json:"cert,omitempty"`
	Key  string `json:"key,omitempty"`
	// API is the value for ETCDCTL_API: "2", "3", or empty where the default of 3.4 and later will do.
	// In a [Cluster], leave it empty to have it follow the version.
	API string `json:"api,omitempty"`
}

func (e Etcdctl) v2() bool { return e.API == "2" }

// command returns a shell command that sends a request to the endpoints.
func (e Etcdctl) command(endpoints []string, args ...string) string {
	endpointsFlag, caFlag, certFlag, keyFlag := "--endpoints=", "--cacert=", "--cert=", "--key="
	if e.v2() {
		// Of the three names that this flag has had, only --peers is in every version.
		endpointsFlag, caFlag, certFlag, keyFlag = "--peers=", "--ca-file=", "--cert-file=", "--key-file="
	}

	words := []string{"etcdctl"}
	if len(endpoints) > 0 {
		words = append(words, endpointsFlag+strings.Join(endpoints, ","))
	}
	if anySecure(endpoints) && e.CA != "" {
		words = append(words, caFlag+e.CA)
	}
	if anySecure(endpoints) && e.Cert != "" {
		words = append(words, certFlag+e.Cert, keyFlag+e.Key)
	}
	command := redact.Command(append(words, args...)...)
	if e.API == "" {
		return command
	}
	return "ETCDCTL_API=" + redact.Command(e.API) + " " + command
}

// peerURLsArgument returns peer URLs as "member add" and "member update" take them.
func (e Etcdctl) peerURLsArgument(urls []string) string {
	if e.v2() {
		return strings.Join(urls, ",")
	}
	return "--peer-urls=" + strings.Join(urls, ",")
}

// idArgument returns a shell word for a member's ID. One that is not known in full is looked up by peer URL.
func (e Etcdctl) idArgument(endpoints []string, id ID, peerURLs []string) string {
	knownInFull := id != "" && !id.masked()
	if knownInFull || len(peerURLs) == 0 {
		return redact.Command(string(id))
	}
	firstField := "cut -d, -f1"
	if e.v2() {
		firstField = "grep -o '^[0-9a-f]*'"
	}
	grep := redact.Command("grep", "-Fw", "--", peerURLs[0])
	return `"$(` + e.command(endpoints, "member", "list") + " | " + grep + " | " + firstField + `)"`
}

func anySecure(urls []string) bool {
	return slices.ContainsFunc(urls, func(url string) bool { return address.Of(url).Secure() })
}
