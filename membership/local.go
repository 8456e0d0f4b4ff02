package membership

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/internal/redact"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

// initial returns the members of initial-cluster, where a repeated name adds a URL.
func (l Local) initial() []Node {
	var nodes []Node
	index := map[string]int{}
	for entry := range strings.SplitSeq(l.InitialCluster, ",") {
		if entry == "" {
			continue
		}
		name, url, _ := strings.Cut(entry, "=")
		if _, known := index[name]; !known {
			index[name], nodes = len(nodes), append(nodes, Node{Name: name})
		}
		nodes[index[name]].PeerURLs = append(nodes[index[name]].PeerURLs, strings.TrimSpace(url))
	}
	return nodes
}

func (l Local) at(flag string) diag.Source {
	if at, ok := l.Sources[flag]; ok {
		return at
	}
	value := map[string]string{"name": l.Name, "initial-cluster": l.InitialCluster, "initial-advertise-peer-urls": strings.Join(l.PeerURLs, ",")}[flag]
	return diag.Source{Text: strings.TrimSuffix("--"+flag+"="+value, "=")}
}

// edit changes a setting's value where its source spells the whole assignment.
func (l Local) edit(flag, from, to string) []diag.Edit {
	at := l.Sources[flag]
	i := strings.LastIndex(at.Text, from)
	if at.Line == 0 || i <= 0 || strings.ContainsAny(to, " \"'`$%\\#;&|<>()") {
		return nil
	}
	return []diag.Edit{{File: at.File, Line: at.Line, Old: at.Text, New: at.Text[:i] + to + at.Text[i+len(from):]}}
}

// node is the member as etcd introduces it to the cluster: by its own entry in initial-cluster.
func (l Local) node() Node {
	initial := l.initial()
	if i := slices.IndexFunc(initial, func(n Node) bool { return n.Name == l.Name }); i >= 0 {
		return initial[i]
	}
	return Node{Name: l.Name, PeerURLs: l.PeerURLs}
}

func (l Local) dataEvidence() diag.Source {
	if l.Data.ID == "" {
		return diag.Source{File: l.Data.Path, Text: cmp.Or(l.Data.Damage, "holds no WAL")}
	}
	return diag.Source{File: l.Data.Path, Text: fmt.Sprintf("holds member %s of cluster %s", l.Data.ID, l.Data.ClusterID)}
}

func (s *survey) registered(urls []string) *Member {
	for i := range s.members {
		if sameURLs(s.hosts, urls, s.members[i].PeerURLs) {
			return &s.members[i]
		}
	}
	return nil
}

// local predicts the member's next start, following etcdserver's bootstrap.
// Findings about it have its name as their subject.
func (v *validation) local(l Local) {
	entry := v.registered(l.node().PeerURLs)
	switch {
	case l.Data == nil:
		if entry != nil && entry.Name != "" && len(entry.ClientURLs) > 0 {
			v.skip("next start of "+l.Name, "its data dir was not seen")
		} else if v.bootstrapSettings(l) {
			v.firstStart(l, entry)
		}
	case l.Data.Damage != "":
		fix := "Restore the data dir from a snapshot; keep a copy of the damaged one."
		if entry != nil && len(v.members) > 1 {
			v.explained, fix = append(v.explained, entry.ID), v.rejoinFix(*entry, l.node())
		}
		v.add(diag.MemberDataLost, diag.Error, l.Name, fmt.Sprintf("etcd cannot start from %s: %s", l.Data.Path, l.Data.Damage), fix, l.at("data-dir"), l.dataEvidence())
	case l.Data.ID != "":
		v.restart(l, entry)
	case entry != nil && len(entry.ClientURLs) > 0:
		v.dataLost(l, *entry)
	case v.bootstrapSettings(l):
		v.firstStart(l, entry)
	}
}

func (v *validation) dataLost(l Local, entry Member) {
	v.explained = append(v.explained, entry.ID)
	fix := v.rejoinFix(entry, l.node())
	if v.states[entry.ID].has(Healthy) {
		fix = "Save a snapshot now, before etcd restarts. Then set data-dir to the directory that the running member uses, or restore the snapshot into this one."
	}
	v.add(diag.MemberDataLost, diag.Error, l.Name,
		fmt.Sprintf("the cluster knows %s as a member that has run, but its data dir %s is empty, and etcd cannot start as that member again", entry.label(), l.Data.Path),
		fix, l.at("data-dir"), l.dataEvidence(), v.listing(entry))
}

// restart judges a data dir with a WAL, with which etcd no longer reads the initial-* settings.
func (v *validation) restart(l Local, entry *Member) {
	if len(v.members) == 0 {
		return
	}
	if other, found := v.intendedCluster(l); found {
		v.explained = append(v.explained, l.Data.ClusterID, l.Data.ID)
		fix := fmt.Sprintf("Stop etcd and move %s aside as a backup; its data will not be in the cluster. Then add this node to cluster %s and start it with initial-cluster-state=existing.", l.Data.Path, other.ClusterID)
		if entry != nil && v.id == other.ClusterID {
			v.explained, fix = append(v.explained, entry.ID), v.rejoinFix(*entry, l.node())
		}
		v.add(diag.MemberStaleData, diag.Error, l.Name,
			fmt.Sprintf("the data dir %s belongs to cluster %s, but the peers are cluster %s; etcd goes by its data and ignores initial-cluster", l.Data.Path, l.Data.ClusterID, other.ClusterID),
			fix, l.at("data-dir"), l.dataEvidence(), other.evidence("belongs to cluster "+string(other.ClusterID)))
		return
	}
	if l.Data.ClusterID.differs(v.id) {
		return
	}
	own := v.listed.member(l.Data.ID)
	switch {
	case own == nil:
		fix := v.planAdd(l.node()).fix(fmt.Sprintf("Stop etcd and move %s aside as a backup, then add the node afresh", l.Data.Path))
		if entry != nil {
			v.explained, fix = append(v.explained, entry.ID), v.rejoinFix(*entry, l.node())
		}
		v.explained = append(v.explained, l.Data.ID)
		v.add(diag.MemberRemoved, diag.Error, l.Name, fmt.Sprintf("the data dir %s belongs to member %s, which was removed from the cluster and can never return", l.Data.Path, l.Data.ID),
			fix, l.at("data-dir"), l.dataEvidence(), v.listed.evidence("does not list "+string(l.Data.ID)))
	case len(l.PeerURLs) > 0 && len(v.members) > 1 && !sameURLs(v.hosts, own.PeerURLs, l.PeerURLs) && !v.states[own.ID].has(Healthy):
		v.explained = append(v.explained, own.ID)
		v.add(diag.MemberPeerURLMismatch, diag.Error, l.Name,
			fmt.Sprintf("the cluster reaches %s at %s, but the node is set to %s", l.Name, words.List(own.PeerURLs), words.List(l.PeerURLs)),
			"Set the node back to the registered URL, or register the new one:\n"+updateCommand(own.ID, l.PeerURLs), l.at("initial-advertise-peer-urls"), v.listing(*own))
	}
}

// intendedCluster returns a view of the cluster that the node's settings point to, if its data are of another.
func (v *validation) intendedCluster(l Local) (View, bool) {
	var peers []string
	for _, node := range l.initial() {
		if node.Name != l.Name {
			peers = append(peers, node.PeerURLs...)
		}
	}
	ownCluster := slices.IndexFunc(v.groups, func(group []View) bool { return group[0].ClusterID.is(l.Data.ClusterID) })
	// A member that runs among companions is where it belongs.
	if ownCluster >= 0 && slices.ContainsFunc(v.groups[ownCluster], func(view View) bool { return view.Health == Healthy && len(view.Members) > 1 }) {
		return View{}, false
	}
	for _, group := range v.groups {
		view := bestList(group)
		if view.ClusterID.differs(l.Data.ClusterID) && slices.ContainsFunc(view.Members, func(m Member) bool {
			// A node that was told to found its own cluster, and runs, is a split instead.
			return len(m.PeerURLs) > 0 && v.hosts.Among(address.Of(m.PeerURLs[0]), peers) || ownCluster < 0 && sameURLs(v.hosts, m.PeerURLs, l.PeerURLs)
		}) {
			return view, true
		}
	}
	return View{}, false
}

func updateCommand(id ID, urls []string) string {
	return redact.Command("etcdctl", "member", "update", string(id), "--peer-urls="+strings.Join(urls, ","))
}

// bootstrapSettings checks what etcd verifies before a first start, and reports whether all is well.
func (v *validation) bootstrapSettings(l Local) bool {
	initial := l.initial()
	if len(initial) == 0 || l.Name == "" {
		return false
	}
	refuse := func(reason, fix string, flags ...string) bool {
		evidence := []diag.Source{l.at("initial-cluster")}
		for _, flag := range flags {
			evidence = append(evidence, l.at(flag))
		}
		v.add(diag.ConfigInvalid, diag.Error, l.Name, "on an empty data dir, etcd exits because "+reason, fix, evidence...)
		return false
	}
	var names []string
	seen := map[string]bool{}
	for _, node := range initial {
		names = append(names, fmt.Sprintf("%q", node.Name))
		for _, url := range node.PeerURLs {
			if _, err := address.ServerURL(url); err != nil {
				return refuse(fmt.Sprintf("the entry %q of initial-cluster is not name=URL: %v", node.Name, err), "Write initial-cluster as name=URL pairs joined by commas.")
			}
			if seen[url] {
				return refuse("initial-cluster has "+url+" twice", "Give each member in initial-cluster its own peer URL.")
			}
			seen[url] = true
		}
	}
	own := l.node()
	switch {
	case !slices.ContainsFunc(initial, func(n Node) bool { return n.Name == l.Name }):
		return refuse(fmt.Sprintf("its name %q is not in initial-cluster, which has %s", l.Name, words.List(names)),
			"Make name and this node's entry in initial-cluster the same.", "name")
	case !l.Joining && len(l.PeerURLs) > 0 && !sameURLs(v.hosts, own.PeerURLs, l.PeerURLs):
		if v.unresolved(own.PeerURLs, l.PeerURLs) {
			v.skip("initial-cluster of "+l.Name, "its entry and initial-advertise-peer-urls agree only if their names resolve alike")
			return true
		}
		return refuse(fmt.Sprintf("initial-cluster gives %s the URL %s, and initial-advertise-peer-urls is %s", l.Name, words.List(own.PeerURLs), words.List(l.PeerURLs)),
			"Make the two the same, scheme and port included.", "initial-advertise-peer-urls")
	case l.Joining && len(initial) == 1 && l.Data != nil:
		return refuse("initial-cluster-state is existing, and initial-cluster names no other member to join",
			"List all members in initial-cluster, or set the state to new to found a cluster.", "initial-cluster-state")
	}
	return true
}

// unresolved reports whether two single URLs might be one, for all that is known.
func (v *validation) unresolved(a, b []string) bool {
	x, y := address.Of(a[0]), address.Of(b[0])
	return len(a) == len(b) && x.Scheme == y.Scheme && x.Port == y.Port && (len(v.hosts.IPs(x)) == 0 || len(v.hosts.IPs(y)) == 0)
}

// firstStart compares initial-cluster with the running cluster, as ValidateClusterAndAssignIDs does.
func (v *validation) firstStart(l Local, entry *Member) {
	initial, own := l.initial(), l.node()
	related := entry != nil || slices.ContainsFunc(initial, func(n Node) bool { return v.registered(n.PeerURLs) != nil })
	if len(v.members) == 0 || !l.Joining && !related {
		return
	}
	// strays are the registered members that initial-cluster lacks.
	strays := slices.DeleteFunc(slices.Clone(v.members), func(m Member) bool {
		return slices.ContainsFunc(initial, func(n Node) bool { return sameURLs(v.hosts, n.PeerURLs, m.PeerURLs) })
	})
	switch {
	case entry == nil:
		v.notRegistered(l, own, strays)
	case !l.Joining && entry.Name == "":
		v.explained = append(v.explained, entry.ID)
		v.add(diag.ConfigInvalid, diag.Error, l.Name, fmt.Sprintf("%s was added to cluster %s, but with initial-cluster-state=new it would found a cluster of its own", l.Name, v.id),
			"Set initial-cluster-state=existing, and initial-cluster to "+initialCluster(v.members, *entry, l.Name)+".", l.at("initial-cluster-state"), v.listing(*entry),
		).Edits = l.edit("initial-cluster-state", "new", "existing")
	case len(initial) != len(v.members) || len(strays) > 0:
		v.explained = append(v.explained, entry.ID)
		code, summary := diag.MemberCountMismatch, fmt.Sprintf("initial-cluster names %s, and the cluster has %d, so %s cannot join", words.Count(len(initial), "member"), len(v.members), l.Name)
		if len(initial) == len(v.members) {
			code, summary = diag.MemberPeerURLMismatch, fmt.Sprintf("initial-cluster has no entry with the URL of member %s, so %s cannot join", strays[0].label(), l.Name)
		}
		evidence := []diag.Source{l.at("initial-cluster"), v.listed.evidence("lists " + words.Count(len(v.members), "member"))}
		for _, m := range strays {
			evidence = append(evidence, v.listing(m))
		}
		right := initialCluster(v.members, *entry, l.Name)
		v.add(code, diag.Error, l.Name, summary, "Set initial-cluster to "+right+".", evidence...).Edits = l.edit("initial-cluster", l.InitialCluster, right)
	}
}

func (v *validation) notRegistered(l Local, own Node, strays []Member) {
	if len(strays) == 0 || len(l.initial()) > len(v.members) {
		v.add(diag.MemberNotAdded, diag.Error, l.Name, fmt.Sprintf("%s is set to join at %s, but the cluster has no such member", l.Name, words.List(own.PeerURLs)),
			v.planAdd(own).fix("Add it before starting it"), l.at("initial-cluster"), v.listed.evidence("lists "+words.Count(len(v.members), "member")+", none at "+words.List(own.PeerURLs)))
		return
	}
	old := strays[max(0, slices.IndexFunc(strays, v.absent))]
	v.explained = append(v.explained, old.ID)
	fix := v.planReplace(old.ID, own).fix(fmt.Sprintf("Replace member %s with this node, if that is what was meant", old.ID))
	if old.Name == "" {
		fix = "Set the node's peer URL to the registered one, or register the node's:\n" + updateCommand(old.ID, own.PeerURLs)
	}
	v.add(diag.MemberPeerURLMismatch, diag.Error, l.Name,
		fmt.Sprintf("%s is set to join at %s, but the cluster has no such member; it lists %s instead", l.Name, words.List(own.PeerURLs), old.label()),
		fix, l.at("initial-cluster"), v.listing(old))
}

// rejoinFix says how a node with wrong or no data becomes member m again.
func (v *validation) rejoinFix(m Member, node Node) string {
	if m.Name == "" || len(m.ClientURLs) == 0 && !v.provenQuorum() {
		node.Name = cmp.Or(node.Name, "NAME")
		start := Step{Action: ActionStart, Node: node, InitialCluster: initialCluster(v.members, m, node.Name)}
		return "Stop etcd on that node and move its data dir aside as a backup; its data will not be in the cluster. Then start it with these settings:\n" + start.Command()
	}
	return v.planReplace(m.ID, node).fix("Stop etcd on that node and move its data dir aside as a backup, then replace the member")
}
