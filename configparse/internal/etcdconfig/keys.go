package etcdconfig

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/flags"
	"github.com/etcdpreflight/etcdpreflight/internal/release"
)

// Shape is the form of a key's value.
type Shape int

// The shapes of a value.
const (
	Scalar Shape = iota
	List
	Section
)

// Key is a key that some release of etcd reads.
type Key struct {
	// Path is its name after those of its sections, with dots between.
	Path string
	// Flag is the flag that it stands for, if there is one.
	Flag string
	// Shape is the form of its value, and Kind the type of a scalar.
	Shape Shape
	Kind  flags.Kind
	flags.Releases
}

// The tables follow the JSON tags of embed.Config, and of configProxy in etcdmain.
// A flag that none of them names is a key of the same name, type and releases.

// movedFlags have a key of another name, or in a section.
var movedFlags = map[string]string{
	"cert-file":                    "client-transport-security.cert-file",
	"key-file":                     "client-transport-security.key-file",
	"trusted-ca-file":              "client-transport-security.trusted-ca-file",
	"ca-file":                      "client-transport-security.ca-file",
	"client-cert-file":             "client-transport-security.client-cert-file",
	"client-key-file":              "client-transport-security.client-key-file",
	"client-cert-auth":             "client-transport-security.client-cert-auth",
	"auto-tls":                     "client-transport-security.auto-tls",
	"client-cert-allowed-hostname": "client-transport-security.allowed-hostname",

	"peer-cert-file":                    "peer-transport-security.cert-file",
	"peer-key-file":                     "peer-transport-security.key-file",
	"peer-trusted-ca-file":              "peer-transport-security.trusted-ca-file",
	"peer-ca-file":                      "peer-transport-security.ca-file",
	"peer-client-cert-file":             "peer-transport-security.client-cert-file",
	"peer-client-key-file":              "peer-transport-security.client-key-file",
	"peer-client-cert-auth":             "peer-transport-security.client-cert-auth",
	"peer-auto-tls":                     "peer-transport-security.auto-tls",
	"peer-cert-allowed-cn":              "peer-transport-security.allowed-cn",
	"peer-cert-allowed-hostname":        "peer-transport-security.allowed-hostname",
	"peer-skip-client-san-verification": "peer-transport-security.skip-client-san-verification",

	"socket-reuse-address": "socket-options.reuse-address",
	"socket-reuse-port":    "socket-options.reuse-port",

	"discovery-token":                    "discovery-config.token",
	"discovery-endpoints":                "discovery-config.client.endpoints",
	"discovery-dial-timeout":             "discovery-config.client.dial-timeout",
	"discovery-request-timeout":          "discovery-config.client.request-timeout",
	"discovery-keepalive-time":           "discovery-config.client.keepalive-time",
	"discovery-keepalive-timeout":        "discovery-config.client.keepalive-timeout",
	"discovery-cacert":                   "discovery-config.client.secure.cacert",
	"discovery-cert":                     "discovery-config.client.secure.cert",
	"discovery-key":                      "discovery-config.client.secure.key",
	"discovery-insecure-transport":       "discovery-config.client.secure.insecure-transport",
	"discovery-insecure-skip-tls-verify": "discovery-config.client.secure.insecure-skip-tls-verify",
	"discovery-user":                     "discovery-config.client.auth.username",
	"discovery-password":                 "discovery-config.client.auth.password",

	"experimental-snapshot-catchup-entries": "experimental-snapshot-catch-up-entries",
}

// flagsWithoutKey can be set only as a flag or a variable.
var flagsWithoutKey = []string{"client-crl-file", "peer-crl-file", "raft-read-timeout", "raft-write-timeout"}

// commandFlags are no settings of a member.
var commandFlags = []string{"config-file", "version"}

// listFlags are YAML lists in the file. Lists of URLs are not: they stay one string.
var listFlags = []string{
	"cipher-suites",
	"log-output",
	"log-outputs",
	"peer-cert-allowed-cn",
	"peer-cert-allowed-hostname",
	"client-cert-allowed-hostname",
	"discovery-endpoints",
}

// keyReleases has the keys that did not come and go with their flags.
var keyReleases = map[string]flags.Releases{
	"self-signed-cert-validity":    flags.Since("3.5.1"),
	"socket-reuse-address":         flags.Since("3.5.10"),
	"socket-reuse-port":            flags.Since("3.5.10"),
	"peer-cert-allowed-cn":         flags.Since("3.5.14"),
	"peer-cert-allowed-hostname":   flags.Since("3.5.14"),
	"client-cert-allowed-hostname": flags.Since("3.5.14"),
	"discovery-fallback":           flags.Between("", "3.6"),
	"log-output":                   flags.Between("3.4", "3.5"), // a string before that

	"experimental-peer-skip-client-san-verification": flags.Between("3.6", "3.7"),
}

var keysWithoutFlag = []Key{
	{Path: "client-transport-security", Shape: Section},
	{Path: "client-transport-security.allowed-cn", Shape: List, Releases: flags.Since("3.5.14")},
	{Path: "client-transport-security.skip-client-san-verification", Kind: flags.Bool, Releases: flags.Since("3.6")},
	{Path: "peer-transport-security", Shape: Section},
	{Path: "socket-options", Shape: Section, Releases: flags.Since("3.5.10")},
	{Path: "discovery-config", Shape: Section, Releases: flags.Since("3.6")},
	{Path: "discovery-config.client", Shape: Section, Releases: flags.Since("3.6")},
	{Path: "discovery-config.client.max-request-bytes", Kind: flags.Int, Releases: flags.Since("3.6")},
	{Path: "discovery-config.client.max-recv-bytes", Kind: flags.Int, Releases: flags.Since("3.6")},
	{Path: "discovery-config.client.secure", Shape: Section, Releases: flags.Since("3.6")},
	{Path: "discovery-config.client.secure.server-name", Releases: flags.Since("3.6")},
	{Path: "discovery-config.client.auth", Shape: Section, Releases: flags.Since("3.6")},
	{Path: "discovery-config.client.auth.token", Releases: flags.Since("3.7")},
}

// needValue has the keys that some releases read a second time, and then refuse if nothing follows the colon.
var needValue = map[string]flags.Releases{
	"peer-transport-security":                        flags.Since("3.6"),
	"experimental-snapshot-catch-up-entries":         flags.Between("3.6", "3.7"),
	"experimental-compact-hash-check-enabled":        flags.Between("3.6", "3.7"),
	"experimental-enable-lease-checkpoint":           flags.Between("3.6", "3.7"),
	"experimental-enable-lease-checkpoint-persist":   flags.Between("3.6", "3.7"),
	"experimental-initial-corrupt-check":             flags.Between("3.6", "3.7"),
	"experimental-stop-grpc-service-on-defrag":       flags.Between("3.6", "3.7"),
	"experimental-txn-mode-write-with-shared-buffer": flags.Between("3.6", "3.7"),
}

// emptyCounts has the flags for which an empty string is not the same as the default.
var emptyCounts = []string{"auto-compaction-mode", "logger", "log-level", "log-rotation-config-json"}

// keys has every key by its path.
var keys = sync.OnceValue(allKeys)

func allKeys() map[string]Key {
	all := map[string]Key{}
	for _, key := range keysWithoutFlag {
		all[key.Path] = key
	}
	for _, flag := range flags.Etcd.Names() {
		if key, exists := keyOf(flag); exists {
			all[key.Path] = key
		}
	}
	return all
}

func keyOf(flag string) (key Key, exists bool) {
	info, known := flags.Etcd.Lookup(flag)
	isSetting := known && info.Kind != flags.Ignored && !slices.Contains(commandFlags, flag)
	if !isSetting || slices.Contains(flagsWithoutKey, flag) {
		return Key{}, false
	}
	key = Key{Path: flag, Flag: flag, Kind: info.Kind, Releases: info.Releases}
	if path, moved := movedFlags[flag]; moved {
		key.Path = path
	}
	if releases, differ := keyReleases[flag]; differ {
		key.Releases = releases
	}
	if slices.Contains(listFlags, flag) {
		key.Shape = List
	}
	return key, true
}

// Keys returns the keys that any release reads, by their paths.
func Keys() map[string]Key {
	return maps.Clone(keys())
}

// Reads reports whether a release takes a flag's value from the file.
func Reads(flag string, version release.Version) bool {
	key, exists := keyOf(flag)
	return exists && key.In(version)
}

// namesIn returns the names of the keys in a section, whose path ends with a dot unless it is empty.
func namesIn(section string) []string {
	var names []string
	for path := range keys() {
		if name, isInside := strings.CutPrefix(path, section); isInside && !strings.Contains(name, ".") {
			names = append(names, name)
		}
	}
	return names
}
