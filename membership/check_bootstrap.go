package membership

import (
	"fmt"
	"strconv"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

// checkFirstStart judges a start from an empty data dir. etcd verifies its own
// settings first, and only then compares them with the running cluster.
func (v *validation) checkFirstStart(l Local, entry *Member) {
	if l.Name == "" || len(l.initialNodes()) == 0 {
		return
	}
	refused := refuseEntries(l)
	if refused == nil {
		refused = v.refuseOwnEntry(l)
	}
	if refused != nil {
		v.add(refused.finding(l))
		return
	}
	if v.advertisesOtherURLs(l) {
		// They were not refused, because a host name did not resolve here.
		v.skip("initial-cluster of "+l.Name,
			"its entry and initial-advertise-peer-urls agree only if their names resolve alike")
	}
	v.checkJoin(l, entry)
}

// refusal is why etcd exits on its initial-* settings.
type refusal struct {
	reason string
	fix    string
	// otherFlag is the setting that initial-cluster disagrees with, if any.
	otherFlag string
}

func (r *refusal) finding(l Local) diag.Finding {
	evidence := []diag.Source{l.setting("initial-cluster")}
	if r.otherFlag != "" {
		evidence = append(evidence, l.setting(r.otherFlag))
	}
	return diag.Finding{
		Code:     diag.ConfigInvalid,
		Severity: diag.Error,
		Subject:  l.Name,
		Summary:  "on an empty data dir, etcd exits because " + r.reason,
		Evidence: evidence,
		Fix:      r.fix,
	}
}

// refuseEntries checks initial-cluster by itself, and returns nil if etcd accepts it.
func refuseEntries(l Local) *refusal {
	seen := map[string]bool{}
	for _, node := range l.initialNodes() {
		for _, url := range node.PeerURLs {
			if _, err := address.ServerURL(url); err != nil {
				return &refusal{
					reason: fmt.Sprintf("the entry %q of initial-cluster is not name=URL: %v",
						node.Name, err),
					fix: "Write initial-cluster as name=URL pairs joined by commas.",
				}
			}
			if seen[url] {
				return &refusal{
					reason: "initial-cluster has " + url + " twice",
					fix:    "Give each member in initial-cluster its own peer URL.",
				}
			}
			seen[url] = true
		}
	}
	return nil
}

// refuseOwnEntry checks initial-cluster against the member's other settings,
// and returns nil if etcd may accept them.
func (s *survey) refuseOwnEntry(l Local) *refusal {
	own, hasEntry := l.initialEntry()
	joinsNobody := l.Joining && len(l.initialNodes()) == 1
	switch {
	case !hasEntry:
		return &refusal{
			reason: fmt.Sprintf("its name %q is not in initial-cluster, which has %s",
				l.Name, quotedNames(l.initialNodes())),
			fix:       "Make name and this node's entry in initial-cluster the same.",
			otherFlag: "name",
		}
	case s.advertisesOtherURLs(l) && !s.mayResolveAlike(own.PeerURLs, l.PeerURLs):
		return &refusal{
			reason: fmt.Sprintf(
				"initial-cluster gives %s the URL %s, and initial-advertise-peer-urls is %s",
				l.Name, words.List(own.PeerURLs), words.List(l.PeerURLs)),
			fix:       "Make the two the same, scheme and port included.",
			otherFlag: "initial-advertise-peer-urls",
		}
	case joinsNobody && l.Data != nil: // a data dir that was not seen may well hold a member
		return &refusal{
			reason: "initial-cluster-state is existing, " +
				"and initial-cluster names no other member to join",
			fix: "List all members in initial-cluster, " +
				"or set the state to new to found a cluster.",
			otherFlag: "initial-cluster-state",
		}
	}
	return nil
}

// advertisesOtherURLs reports whether initial-advertise-peer-urls differs from the
// member's entry in initial-cluster. etcd compares the two only when it founds a cluster.
func (s *survey) advertisesOtherURLs(l Local) bool {
	if l.Joining || len(l.PeerURLs) == 0 {
		return false
	}
	return !s.sameURLs(l.node().PeerURLs, l.PeerURLs)
}

func quotedNames(nodes []Node) string {
	var names []string
	for _, node := range nodes {
		names = append(names, strconv.Quote(node.Name))
	}
	return words.List(names)
}
