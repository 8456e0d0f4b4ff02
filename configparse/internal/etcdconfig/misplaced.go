package etcdconfig

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/flags"
)

// explainIgnored returns the flag that an unknown key was likely meant for, and how to set that.
func explainIgnored(name, section string) (flag, fix string) {
	if slices.Contains(flagsWithoutKey, name) || name == "crl-file" {
		return name, "Start etcd with flags instead: the config file has no key for this setting."
	}
	meant := nearestKey(name, section)
	outer, inner, isNested := cutLast(meant.Path)
	switch {
	case meant.Path == "":
		return name, "Delete it, or correct its name."
	case isNested && section == "":
		fix = fmt.Sprintf("Move it to %q under %s.", inner, outer)
	default:
		fix = fmt.Sprintf("Rename it to %s.", inner)
	}
	return cmp.Or(meant.Flag, inner), fix
}

// nearestKey returns the key that a name in a section most likely stands for, or the zero key.
func nearestKey(name, section string) Key {
	if section != "" {
		// The flags for peers have a prefix that their keys lack.
		return keys()[section+flags.Nearest(strings.TrimPrefix(name, "peer-"), namesIn(section))]
	}
	if key, exists := keyOf(flags.Etcd.Nearest(name)); exists {
		return key
	}
	return keys()[flags.Nearest(name, namesIn(""))]
}

// cutLast splits a path before its last name.
func cutLast(path string) (section, name string, isNested bool) {
	dot := strings.LastIndex(path, ".")
	return path[:max(dot, 0)], path[dot+1:], dot >= 0
}
