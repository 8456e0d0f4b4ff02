package transcript

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sync"
)

// knownNeedles finds the needles of all messages and statements.
var knownNeedles = sync.OnceValue(func() *needleIndex { return newNeedleIndex(allNeedles()) })

func allNeedles() []string {
	var needles []string
	for needle := range rowsByNeedle {
		needles = append(needles, needle)
	}
	for _, s := range statements {
		needles = append(needles, s.needle)
	}
	return needles
}

// needleIndex looks for many needles in one pass over a line. It sorts them into
// buckets by their first four bytes, so that at most places in a line there is
// no needle to compare. BenchmarkFindNeedles shows what that saves over a search for each.
type needleIndex [1 << bucketBits][]string

const (
	// keyLength is how many bytes choose a bucket. No needle may be shorter.
	keyLength  = 4
	bucketBits = 13
)

func newNeedleIndex(needles []string) *needleIndex {
	index := &needleIndex{}
	for _, needle := range needles {
		bucket := index.bucket([]byte(needle))
		*bucket = append(*bucket, needle)
	}
	return index
}

// bucket returns the needles that text may start with.
func (index *needleIndex) bucket(text []byte) *[]string {
	const spread = 2654435761 // Knuth's multiplier
	return &index[binary.LittleEndian.Uint32(text)*spread>>(32-bucketBits)]
}

// find returns the needles that the line holds, each once.
func (index *needleIndex) find(line []byte) []string {
	var found []string
	for rest := line; len(rest) >= keyLength; rest = rest[1:] {
		for _, needle := range *index.bucket(rest) {
			if bytes.HasPrefix(rest, []byte(needle)) && !slices.Contains(found, needle) {
				found = append(found, needle)
			}
		}
	}
	return found
}
