package membership

import (
	"fmt"
	"slices"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

// nameHolder finds a member that stands in initial-cluster under the node's name. etcd takes
// all entries of one name for one member. Own are the URLs of that name that are not the holder's.
func (s *survey) nameHolder(l Local) (holder Member, own []string, taken bool) {
	merged := l.node().PeerURLs
	for _, m := range s.members {
		if m.unstarted() || s.sameURLs(m.PeerURLs, l.PeerURLs) {
			continue
		}
		own = slices.DeleteFunc(slices.Clone(merged), func(url string) bool {
			return s.hosts.Among(address.Of(url), m.PeerURLs)
		})
		if len(own) > 0 && len(own) < len(merged) {
			return m, own, true
		}
	}
	return Member{}, nil, false
}

func (v *validation) reportNameTaken(l Local, holder Member, own []string) {
	name := v.freeName(l.Name)
	fix := v.advise().add(l, Node{Name: name, PeerURLs: own})
	if entry := v.registered(own); entry != nil {
		v.markExplained(entry.ID)
		fix = v.advise().correctSettings(l, *entry, name)
	}
	v.add(diag.Finding{
		Code:     diag.MemberCountMismatch,
		Severity: diag.Error,
		Subject:  l.Name,
		Summary: fmt.Sprintf("initial-cluster gives the name %s both to this node, at %s, and to member %s; "+
			"etcd takes them for one member, so the node cannot join", l.Name, words.List(own), holder.label()),
		Evidence: []diag.Source{l.setting("initial-cluster"), l.setting("name"), holder.listing()},
		Fix:      "Give this node a name of its own, such as " + name + ".\n" + fix,
	})
}

// freeName returns a name like the given one that no member has.
func (s *survey) freeName(like string) string {
	for n := 2; ; n++ {
		name := fmt.Sprintf("%s-%d", like, n)
		if !slices.ContainsFunc(s.members, func(m Member) bool { return m.Name == name }) {
			return name
		}
	}
}
