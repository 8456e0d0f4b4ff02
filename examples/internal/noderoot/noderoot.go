// Package noderoot chooses the directory in which the examples look for a node's files.
package noderoot

// Choose returns the root that the user named, or else this machine's.
//
// Files that are checked offline may come from any node, so they get no root
// by default. Nothing but those files is then read.
func Choose(named string, offline bool, files []string) string {
	switch {
	case named != "":
		return named
	case offline && len(files) > 0:
		return ""
	}
	return "/"
}
