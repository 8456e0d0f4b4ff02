// Package alarm knows the names of etcd's alarms.
package alarm

import "strings"

// etcd's two alarms. Under either, it refuses writes.
const (
	Corrupt = "CORRUPT"
	NoSpace = "NOSPACE"
)

// Named returns the alarms that text mentions, such as the errors of a status.
func Named(text string) []string {
	var named []string
	for _, name := range []string{Corrupt, NoSpace} {
		if strings.Contains(text, name) {
			named = append(named, name)
		}
	}
	return named
}
