package etcdconfig

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/flags"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/text"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/yamlnode"
)

// tlsSections maps the keys of each TLS section to flags.
var tlsSections = map[string]map[string]string{
	"client-transport-security": {
		"cert-file":        "cert-file",
		"key-file":         "key-file",
		"trusted-ca-file":  "trusted-ca-file",
		"ca-file":          "ca-file",
		"client-cert-file": "client-cert-file",
		"client-key-file":  "client-key-file",
		"client-cert-auth": "client-cert-auth",
		"auto-tls":         "auto-tls",
		"allowed-hostname": "client-cert-allowed-hostname",
	},
	"peer-transport-security": {
		"cert-file":                    "peer-cert-file",
		"key-file":                     "peer-key-file",
		"trusted-ca-file":              "peer-trusted-ca-file",
		"ca-file":                      "peer-ca-file",
		"client-cert-file":             "peer-client-cert-file",
		"client-key-file":              "peer-client-key-file",
		"client-cert-auth":             "peer-client-cert-auth",
		"auto-tls":                     "peer-auto-tls",
		"allowed-cn":                   "peer-cert-allowed-cn",
		"allowed-hostname":             "peer-cert-allowed-hostname",
		"skip-client-san-verification": "peer-skip-client-san-verification",
	},
}

// listFlags are YAML lists in the file. Lists of URLs are not: they stay one string.
var listFlags = []string{
	"cipher-suites",
	"log-outputs",
	"peer-cert-allowed-cn",
	"peer-cert-allowed-hostname",
	"client-cert-allowed-hostname",
}

// keysWithoutFlag are read by etcd, though no flag has their name.
var keysWithoutFlag = []string{
	"socket-options",
	"discovery-config",
	"experimental-snapshot-catch-up-entries",
}

// placeOfTLSFlag says where a TLS flag belongs in the file. It returns nothing
// for any other flag.
func placeOfTLSFlag(flag string) string {
	for section, keys := range tlsSections {
		for key, name := range keys {
			if name == flag {
				return fmt.Sprintf("%q under %s", key, section)
			}
		}
	}
	return ""
}

// decode returns a value as its flag would spell it. If the value has the wrong
// type, wanted describes the right one.
func decode(node yamlnode.Node, flag string) (value, wanted string) {
	kind := flags.Etcd.Kind(flag)
	switch {
	case text.HasPlaceholder(node.Text()):
		return node.Text(), "" // its type is not yet known
	case slices.Contains(listFlags, flag):
		if !node.IsList() {
			return "", "a YAML list"
		}
		return strings.Join(node.ItemTexts(), ","), ""
	case kind == flags.Bool:
		enabled, isBool := node.Bool()
		if !isBool {
			return "", "true or false, without quotes"
		}
		return strconv.FormatBool(enabled), ""
	case kind == flags.Duration && !node.IsInteger():
		return "", "a whole number of nanoseconds"
	case kind != flags.String && !node.IsInteger():
		return "", "a whole number, without quotes"
	case !node.IsScalar():
		return "", "one string, with commas between the items"
	case kind == flags.String && !node.FitsString():
		return "", "a string, in quotes"
	}
	return node.Text(), ""
}
