package membership

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/internal/release"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

// Node is a member that is to be added.
type Node struct {
	Name     string   `json:"name"`
	PeerURLs []string `json:"peer_urls"`
}

// Plan says whether a change is safe now, and how to make it. The library runs none of it.
type Plan struct {
	// Refusal says why etcd would refuse the change, or why it would lose
	// quorum. A refused plan has no steps.
	Refusal string `json:"refusal,omitempty"`
	// Warnings are risks that etcd allows.
	Warnings []string `json:"warnings,omitempty"`
	Steps    []Step   `json:"steps,omitempty"`
}

// Safe reports whether the steps can be carried out now.
func (p Plan) Safe() bool { return p.Refusal == "" }

// PlanAdd adds nodes one at a time, each as a learner first where the version has learners.
func (c Cluster) PlanAdd(nodes ...Node) Plan { return c.survey().planAdd(nodes...) }

// PlanPromote makes a learner a voter.
func (c Cluster) PlanPromote(id ID) Plan { return c.survey().plan(func(p *planner) { p.promote(id) }) }

// PlanRemove removes a member.
func (c Cluster) PlanRemove(id ID) Plan { return c.survey().planReplace(id) }

// PlanReplace removes a member and then adds node, which may have the same
// address and must start with an empty data dir. Removing first keeps a dead
// member from counting towards the larger quorum.
func (c Cluster) PlanReplace(id ID, node Node) Plan { return c.survey().planReplace(id, node) }

func (s *survey) planAdd(nodes ...Node) Plan {
	return s.plan(func(p *planner) {
		for _, node := range nodes {
			p.add(node)
		}
	})
}

func (s *survey) planReplace(id ID, successors ...Node) Plan {
	return s.plan(func(p *planner) {
		p.remove(id)
		for _, node := range successors {
			p.add(node)
		}
	})
}

// planner plays a change through on a copy of the member list.
type planner struct {
	*survey
	Plan
	roster []Member
	dead   map[ID]bool
	etcd   release.Version
}

func (s *survey) plan(change func(*planner)) Plan {
	p := &planner{survey: s, roster: slices.Clone(s.members), dead: map[ID]bool{}, etcd: s.version()}
	unseen := 0
	for _, m := range s.members {
		st := s.states[m.ID]
		p.dead[m.ID] = s.absent(m) || st.has(Stalled) && !st.has(Healthy) && !m.Learner
		if !st.up() && !s.absent(m) {
			unseen++
		}
	}
	if unseen > 0 {
		p.Warnings = append(p.Warnings, fmt.Sprintf("%s could not be asked, and the plan takes them to be running", words.Count(unseen, "member")))
	}
	voters, alive := p.count()
	switch {
	case len(s.members) == 0:
		p.refuse("the member list is not known")
	case alive < quorum(voters):
		p.refuse("the cluster has no quorum: %d of %s can take part, and every change needs %d", alive, words.Count(voters, "voter"), quorum(voters))
	}
	change(p)
	if !p.Safe() {
		return Plan{Refusal: p.Refusal}
	}
	if voters, alive = p.count(); voters%2 == 0 || alive == quorum(voters) {
		p.Warnings = append(p.Warnings, fmt.Sprintf("the cluster ends with %s, and survives %s", words.Count(voters, "voter"), words.Count(alive-quorum(voters), "failure")))
	}
	return p.Plan
}

func (p *planner) refuse(format string, args ...any) {
	p.Refusal = cmp.Or(p.Refusal, fmt.Sprintf(format, args...))
}

func (p *planner) count() (voters, alive int) {
	for _, m := range p.roster {
		if !m.Learner {
			voters++
			if !p.dead[m.ID] {
				alive++
			}
		}
	}
	return voters, alive
}

func (p *planner) step(step Step) {
	for _, m := range p.roster {
		if !m.Learner && !p.dead[m.ID] && m.ID != step.ID && len(m.ClientURLs) > 0 && step.Action != ActionStart {
			step.Endpoints = append(step.Endpoints, m.ClientURLs[0])
		}
	}
	p.Steps = append(p.Steps, step)
}

func (p *planner) find(id ID) int {
	i := slices.IndexFunc(p.roster, func(m Member) bool { return m.ID.is(id) })
	if i < 0 {
		p.refuse("the cluster has no member %s", id)
	}
	return i
}

// needsAllVoters reports whether this version adds a member only while it is connected to every voter.
func needsAllVoters(v release.Version) bool {
	return v.Before(3, 5, 30) || v.Line() == release.New(3, 6, 0) && v.Before(3, 6, 11)
}

// add follows etcdserver's mayAddMember under strict-reconfig-check.
func (p *planner) add(node Node) {
	if node.Name == "" || strings.ContainsAny(node.Name, ",=") || len(node.PeerURLs) == 0 {
		p.refuse("a new member needs a peer URL, and a name without commas or equals signs")
	}
	for _, url := range node.PeerURLs {
		if _, err := address.ServerURL(url); err != nil {
			p.refuse("%q is no peer URL: %v", url, err)
		}
	}
	for _, m := range p.roster {
		switch {
		case slices.ContainsFunc(node.PeerURLs, func(url string) bool { return p.hosts.Among(address.Of(url), m.PeerURLs) }):
			p.refuse("member %s already has that peer URL", m.label())
		case m.Name == node.Name:
			p.refuse("member %s already has that name", m.label())
		case m.Learner:
			p.refuse("the learner %s holds the one slot that etcd has by default; promote or remove it first", m.label())
		}
	}
	voters, alive := p.count()
	switch {
	case needsAllVoters(p.etcd) && alive < voters:
		p.refuse("etcd %s adds a member only while all voters are connected, and %d of %d are; remove the dead ones first", p.etcd, alive, voters)
	case voters > 1 && alive < quorum(voters+1):
		p.refuse("%d voters need a quorum of %d, and only %d are running; remove the dead ones first", voters+1, quorum(voters+1), alive)
	}
	if !p.Safe() {
		return
	}
	learner := !p.etcd.Before(3, 4, 0)
	if voters == 1 {
		warning := "with a second voter, the failure of either member stops the cluster until a third is added"
		if !learner {
			warning = "this version has no learners, so the cluster has no quorum from the add until " + node.Name + " has started"
		}
		p.Warnings = append(p.Warnings, warning)
	}
	added := Member{ID: ID("new " + node.Name), Name: node.Name, PeerURLs: node.PeerURLs}
	p.step(Step{Action: ActionAdd, Node: node, Learner: learner})
	p.roster = append(p.roster, added)
	p.step(Step{Action: ActionStart, Node: node, InitialCluster: initialCluster(p.roster, added, node.Name)})
	if learner {
		p.step(Step{Action: ActionPromote, Node: node})
	}
}

// promote follows mayPromoteMember.
func (p *planner) promote(id ID) {
	i := p.find(id)
	if i < 0 {
		return
	}
	m := p.roster[i]
	switch {
	case !m.Learner:
		p.refuse("%s is already a voter", m.label())
	case p.dead[m.ID]:
		p.refuse("the learner %s is not running", m.label())
	case p.behind(m):
		p.refuse("the learner %s has less than 90%% of the leader's log", m.label())
	}
	p.step(Step{Action: ActionPromote, ID: m.ID, Node: Node{m.Name, m.PeerURLs}})
	p.roster[i].Learner = false
}

// remove follows mayRemoveMember.
func (p *planner) remove(id ID) {
	i := p.find(id)
	if i < 0 {
		return
	}
	m := p.roster[i]
	p.step(Step{Action: ActionRemove, ID: m.ID, Node: Node{m.Name, m.PeerURLs}})
	p.roster = slices.Delete(p.roster, i, i+1)
	switch voters, alive := p.count(); {
	case voters == 0:
		p.refuse("%s is the last voter", m.label())
	case alive < quorum(voters):
		p.refuse("without %s, %d of %s would be running, and %d must", m.label(), alive, words.Count(voters, "voter"), quorum(voters))
	}
}

// initialCluster lists all members for the one that joins. etcd compares only
// URLs, so a member that has no name yet goes by its ID.
func initialCluster(members []Member, joiner Member, name string) string {
	var entries []string
	taken := map[string]bool{name: true}
	for _, m := range members {
		entry := m.Name
		if m.ID == joiner.ID {
			entry = name
		} else if entry == "" || taken[entry] {
			entry = string(m.ID)
		}
		taken[entry] = true
		for _, url := range m.PeerURLs {
			entries = append(entries, entry+"="+url)
		}
	}
	slices.Sort(entries)
	return strings.Join(entries, ",")
}

// fix renders the plan for a finding, after an opening that starts with a verb.
func (p Plan) fix(opening string) string {
	if !p.Safe() {
		return opening + ". That is not safe yet: " + p.Refusal + "."
	}
	lines := []string{opening + ":"}
	for _, step := range p.Steps {
		lines = append(lines, step.Command())
	}
	return strings.Join(lines, "\n")
}
