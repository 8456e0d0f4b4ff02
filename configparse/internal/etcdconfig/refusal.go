package etcdconfig

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/finding"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/flags"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/yamlnode"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
)

// A release does not look at the value of a key that it lacks, and the release is
// not known when the file is read. So an error that only some releases raise names
// its key in Flags, from where [RefusedBy] finds them.

// bareSuffix follows the name of a key that has no value.
const bareSuffix = ":"

// wrongType returns the error for a value that cannot be decoded.
func wrongType(node yamlnode.Node, key Key, wanted string) diag.Finding {
	f := finding.Error(diag.ConfigInvalid, node.Source(),
		fmt.Sprintf("etcd cannot load its config file: %s must be %s", node.Key(), wanted),
		fmt.Sprintf("Write %s as %s.", node.Key(), wanted))
	if !key.All() {
		f.Flags = []string{cmp.Or(key.Flag, key.Path)}
	}
	return f
}

// noValue returns the error for a key of needValue that has none.
func noValue(node yamlnode.Node) diag.Finding {
	f := finding.Error(diag.ConfigInvalid, node.Source(),
		fmt.Sprintf("etcd cannot load its config file: %s has no value", node.Key()),
		fmt.Sprintf("Give %s a value, or delete the line.", node.Key()))
	f.Flags = []string{node.Key() + bareSuffix}
	return f
}

// RefusedBy returns the releases for which a finding of [Read] holds, if that is not all of them.
func RefusedBy(f diag.Finding) (releases flags.Releases, onlySome bool) {
	if f.Code != diag.ConfigInvalid || len(f.Flags) != 1 || len(f.Evidence) == 0 {
		return flags.Releases{}, false
	}
	name := f.Flags[0]
	if path, isBare := strings.CutSuffix(name, bareSuffix); isBare {
		releases, onlySome = needValue[path]
		return releases, onlySome
	}
	key, exists := keyOf(name)
	if !exists {
		key, exists = keys()[name]
	}
	return key.Releases, exists
}
