package flags

import (
	"slices"
	"strings"
)

// maxTypos is how far a name may be from the one that was meant.
const maxTypos = 2

// Nearest returns the candidate that a misspelt name most likely stands for, or
// nothing. Case does not count, and neither does an underscore for a hyphen.
func Nearest(name string, candidates []string) string {
	name = strings.ToLower(strings.ReplaceAll(name, "_", "-"))
	// A short name is near too many others, so it is allowed fewer typos.
	allowed := min(maxTypos, len(name)/4)
	best := ""
	for _, candidate := range slices.Sorted(slices.Values(candidates)) {
		// The name comes from a file, and may be far too long to compare.
		if len(name) > len(candidate)+maxTypos {
			continue
		}
		typos := editDistance(name, strings.ToLower(candidate))
		if typos <= allowed {
			best = candidate
			allowed = typos - 1
		}
	}
	return best
}

// editDistance is Levenshtein's: the fewest bytes to insert, delete or replace.
func editDistance(a, b string) int {
	previous := make([]int, len(b)+1)
	current := make([]int, len(b)+1)
	for j := range previous {
		previous[j] = j
	}
	for i := range len(a) {
		current[0] = i + 1
		for j := range len(b) {
			replace := previous[j]
			if a[i] != b[j] {
				replace++
			}
			current[j+1] = min(replace, current[j]+1, previous[j+1]+1)
		}
		previous, current = current, previous
	}
	return previous[len(b)]
}
