package membership

import (
	"fmt"
	"slices"

	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

// tally counts a cluster's voters, and how many of them can take part.
type tally struct {
	voters  int
	running int
}

func countVoters(members []Member, missing func(Member) bool) tally {
	var t tally
	for _, m := range voters(members) {
		t.voters++
		if !missing(m) {
			t.running++
		}
	}
	return t
}

func (t tally) quorum() int     { return quorum(t.voters) }
func (t tally) hasQuorum() bool { return t.running >= t.quorum() }

// shortfall says how far the voters are from quorum, in the same words for findings and plans.
func (t tally) shortfall() string {
	return fmt.Sprintf("only %d of %s can take part, and %d must",
		t.running, words.Count(t.voters, "voter"), t.quorum())
}

// spare is how many more voters may fail before quorum is lost.
func (t tally) spare() int { return t.running - t.quorum() }

// quorum is how many voters must agree.
func quorum(voters int) int { return voters/2 + 1 }

// voters returns the members that are not learners.
func voters(members []Member) []Member {
	return slices.DeleteFunc(slices.Clone(members), func(m Member) bool { return m.Learner })
}
