package gather

import (
	"slices"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/facts"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

const maxProbes = 1024

// question is one probe to be made.
type question struct {
	key
	// url names it in the result. The target's own URL is what is really dialled.
	url string
	// index is the local member or the cloud config that it is asked for.
	index  int
	target probe.Target
	// identity is the one to ask the members with that its answer lists.
	identity identity
	// optional says that it is never waited for, and counts only if its handshake fails.
	optional bool
}

// key is the same for questions that need be asked only once.
type key struct {
	cluster  string
	role     facts.Role
	hostPort string
	useTLS   bool
	// cloudConfig keeps two cloud configs apart, since each has a CA of its own.
	cloudConfig int
	// redial counts the further connections to one endpoint, from 1.
	redial int
}

// plan is the questions that the answers so far call for. It is made anew
// after each round, so a question that an answer has made needless drops out.
type plan struct {
	*planner
	answers   answers
	questions []question
	planned   map[key]question
	// overLimit says that questions were left out.
	overLimit bool
	// withoutQuorum remembers lacksQuorum for each cluster.
	withoutQuorum map[string]bool
}

// plan starts from the settings, and follows each member list that has come in.
func (p *planner) plan(soFar answers) *plan {
	pl := &plan{planner: p, answers: soFar, planned: map[key]question{}, withoutQuorum: map[string]bool{}}
	for _, q := range p.fixed {
		pl.add(q)
	}
	for _, member := range p.local {
		pl.addLocalMember(member)
	}
	// The list grows while it is walked, as a listed member may list others.
	for i := 0; i < len(pl.questions); i++ {
		pl.addRedials(pl.questions[i])
		pl.addListedMembers(pl.questions[i])
	}
	for _, q := range slices.Clone(pl.questions) {
		pl.addPeerHandshakes(q)
	}
	return pl
}

func (p *plan) add(q question) {
	if _, known := p.planned[q.key]; known {
		return
	}
	if len(p.questions) == maxProbes {
		p.overLimit = true
		return
	}
	p.planned[q.key] = q
	p.questions = append(p.questions, q)
}

// addLocalMember asks the member's client port. If the member is down, joining
// or alone, its other ports are asked too, and the peers that etcd would ask.
func (p *plan) addLocalMember(member *localMember) {
	if client, hasClient := p.addLocalClient(member); hasClient {
		answer, answered := p.answers[client.key]
		if !answered || member.servesInItsCluster(answer.Probe) {
			return
		}
	}
	for _, q := range member.listenersAndPeers() {
		p.add(q)
	}
}

// addLocalClient returns the question for a local member's client port. That is the
// API server's own if it gets through, and else one with a certificate of the node's.
func (p *plan) addLocalClient(member *localMember) (question, bool) {
	endpoint, isEndpoint := p.endpointAt(member)
	if isEndpoint && !p.answers[endpoint.key].turnedAway() {
		return endpoint, true
	}
	own, canAsk := member.client()
	if !canAsk {
		return endpoint, isEndpoint
	}
	p.add(own)
	return own, true
}

func (p *plan) endpointAt(member *localMember) (question, bool) {
	for _, q := range p.fixed {
		if q.role == facts.Endpoint && q.target.Proxy == nil && member.listensAt(q.target.URL) {
			return q, true
		}
	}
	return question{}, false
}

// addListedMembers follows the list of any port. That of a peer port tells
// whom a member waits for when it joins, or started without quorum.
func (p *plan) addListedMembers(source question) {
	view := p.answers[source.key].View
	for _, member := range view.Members {
		// A lone member has said all there is to say. Its own address may be closed to this host.
		if member.ID == view.ID && len(view.Members) == 1 {
			continue
		}
		silent := p.addListedClient(source, member)
		if silent && member.ID != view.ID && len(member.PeerURLs) > 0 {
			if q, canAsk := p.peerQuestion(source, member.PeerURLs[0]); canAsk {
				p.add(q)
			}
		}
	}
}

// addListedClient reports whether the member's client port has not answered, or cannot be asked.
func (p *plan) addListedClient(source question, member membership.Member) (silent bool) {
	url := address.OfMember(member.ClientURLs, member.PeerURLs)
	target, canAsk := source.identity.target(url)
	if !canAsk {
		return true
	}
	q, alreadyPlanned := p.clientQuestionAt(source.cluster, target)
	// The installed certificates may get through where the new ones do not.
	refusedNewFiles := len(p.opts.NewCertificates) > 0 && p.answers[q.key].turnedAway()
	if !alreadyPlanned || refusedNewFiles {
		q = p.newQuestion(source.cluster, facts.Listed, url, target)
		q.identity = source.identity
		p.add(q)
	}
	answer, answered := p.answers[q.key]
	return answered && !answer.isLiveMember()
}

// clientQuestionAt returns a planned question that goes straight to the same client port.
func (p *plan) clientQuestionAt(cluster string, target probe.Target) (question, bool) {
	for _, role := range []facts.Role{facts.Endpoint, facts.LocalClient, facts.Listed} {
		if q, found := p.planned[keyOf(cluster, role, target)]; found && q.target.Proxy == nil {
			return q, true
		}
	}
	return question{}, false
}

// peerQuestion asks a peer port with a local member's peer certificate, if there is one.
func (p *plan) peerQuestion(source question, url string) (question, bool) {
	id, index := source.identity, facts.NoIndex
	inCluster := func(member *localMember) bool { return member.cluster == source.cluster }
	if i := slices.IndexFunc(p.local, inCluster); i >= 0 {
		id, index = p.local[i].peerIdentity(), p.local[i].index
	}
	target, canAsk := id.target(url)
	q := p.newQuestion(source.cluster, facts.Peer, url, target)
	q.index = index
	q.identity = source.identity
	return q, canAsk
}

// addPeerHandshakes shows the local member's peer certificate to the other members in a list.
// Its open connections outlast a certificate that they reject, but only until it restarts.
func (p *plan) addPeerHandshakes(source question) {
	for _, member := range p.listedOrStored(source) {
		isLocal := slices.ContainsFunc(p.local, func(m *localMember) bool { return m.Get("name").Value == member.Name })
		if isLocal || len(member.PeerURLs) == 0 || !address.Of(member.PeerURLs[0]).Secure() {
			continue
		}
		if q, canAsk := p.peerQuestion(source, member.PeerURLs[0]); canAsk && q.index != facts.NoIndex {
			// New certificates are not taken on trust.
			q.optional = len(p.opts.NewCertificates) == 0
			p.add(q)
		}
	}
}

// listedOrStored returns the members in an answer. Until a client port has been asked, those in
// the local member's data stand in for them, so that the handshakes need no round of their own.
func (p *plan) listedOrStored(source question) []membership.Member {
	if a, asked := p.answers[source.key]; asked || !source.role.IsClientPort() {
		return a.View.Members
	}
	for _, local := range p.local {
		stored := local.files.Contents
		// A stopped member's list may be stale.
		isCurrent := stored != nil && stored.Running
		if isCurrent && local.cluster == source.cluster {
			return stored.Members
		}
	}
	return nil
}
