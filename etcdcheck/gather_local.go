package etcdcheck

import (
	"slices"
	"time"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/probe"
	"github.com/etcdpreflight/etcdpreflight/membership"
	"github.com/etcdpreflight/etcdpreflight/tlsutil"
)

// handshakeGrace is the least that a handshake is given once its failure is expected.
const handshakeGrace = 25 * time.Millisecond

// local asks a local member. If it is down, joining or alone, its own peer port
// and the peers in its initial-cluster are asked too, as etcd would.
func (p *prober) local(c *cluster, i int, api access) {
	program := p.Config.Etcd[i]
	shared := p.endpointAt(i)
	stalls := shared == nil || !shared.within(p.ctx, shared.opened, handshakeGrace)
	wait, peerFault := patience, stalls && p.hasPeerFault(i)
	if peerFault {
		wait = 0
	}
	client := p.localClient(c, i, shared, wait)
	healthy := func(d time.Duration) bool {
		return client.answeredWithin(p.ctx, d) && client.session.View.Health == membership.Healthy
	}
	if !peerFault && healthy(patience) && (len(client.session.View.Members) > 1 || len(peersOf(program)) == 0) && p.isOwn(i, client) {
		return
	}
	using := p.peerAccess(i)
	var asked []*job
	for _, url := range slices.Concat(listeners(program, "peer"), urls(program, "listen-metrics-urls")) {
		if t, ok := using.listener(url, p.facts.Members[i].Peer); ok {
			asked = append(asked, p.startPeer(c, roleListener, i, t))
		}
	}
	for _, url := range peersOf(program) {
		if t, ok := using.target(url); ok {
			asked = append(asked, p.startPeer(c, rolePeer, i, t))
		}
	}
	asked = slices.DeleteFunc(asked, func(j *job) bool { return j == nil })
	if client != nil && len(asked) > 0 && asked[0].Role == roleListener {
		p.wg.Go(func() { p.watchStart(c, client, asked[0], api) })
	}
	for _, j := range asked {
		p.wg.Go(func() { p.cutShort(j, client, peerFault) })
	}
	if healthy(p.opts.Timeout) && len(client.session.View.Members) > 1 && p.isOwn(i, client) {
		for _, j := range asked {
			if j.Role == roleListener || !slices.ContainsFunc(client.session.View.Members, func(m membership.Member) bool { return slices.Contains(m.PeerURLs, j.target.URL) }) {
				p.drop(j)
			}
		}
	}
}

// isOwn reports whether the member that answered may be the one whose data dir is here.
func (p *prober) isOwn(i int, j *job) bool {
	data := p.facts.Members[i].Data
	return data == nil || data.ID == j.session.View.ID
}

// watchStart handles a member that started without quorum, and so stalls every
// handshake: its peer port tells whom it waits for.
func (p *prober) watchStart(c *cluster, client, ownPeer *job, api access) {
	if !ownPeer.wait(p.ctx, ownPeer.done) || len(ownPeer.View.Members) == 0 {
		return
	}
	if p.followList(p.ctx, c, ownPeer.View, api) && !client.answeredWithin(p.ctx, probe.Grace+patience) {
		client.cancel()
	}
}

// endpointAt returns the job in which the API server dials the member, if there is one.
func (p *prober) endpointAt(i int) *job {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, j := range p.list {
		if _, ok := listenerFor(j.target.Address, listeners(p.Config.Etcd[i], "client"), nil, p.facts.Addresses); ok && j.Role == roleEndpoint && j.Proxy == "" {
			return j
		}
	}
	return nil
}

// localClient returns the job for the member's client port. It is the API
// server's own probe if that gets through, and else one with a certificate of the node's.
func (p *prober) localClient(c *cluster, i int, shared *job, wait time.Duration) *job {
	if shared != nil && (!shared.within(p.ctx, shared.done, wait) || shared.session.View.ID != "" || shared.session.Failure.Unconnected()) {
		return shared
	}
	listen := listeners(p.Config.Etcd[i], "client")
	if len(listen) == 0 {
		return nil
	}
	using := p.localAccess(i)
	t, ok := using.listener(listen[0], p.facts.Members[i].Server)
	if !ok {
		return shared
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.startClient(c, roleLocal, i, t, using)
}

// hasPeerFault reports whether the member's own files show that no peer will accept it.
func (p *prober) hasPeerFault(i int) bool {
	program, m := p.Config.Etcd[i], &member{memberFacts: p.facts.Members[i]}
	own := urls(program, "initial-advertise-peer-urls")
	if len(peersOf(program)) == 0 || !anySecure(own) || m.Peer.CA.Path == "" {
		return false
	}
	link := tlsutil.Link{URL: own[0], Client: m.peerClient(), Server: &m.Peer, Now: p.Time}
	return slices.ContainsFunc(link.Explain(), func(f diag.Finding) bool { return f.Severity == diag.Error })
}

// cutShort stops waiting where a definite fault already accounts for silence.
func (p *prober) cutShort(peer, client *job, peerFault bool) {
	// With the client port refusing, whatever holds the member's other ports is not the member.
	if peer.Role == roleListener && client != nil && client.wait(p.ctx, client.dialled) && client.refused && !peer.within(p.ctx, peer.done, probe.Grace) {
		peer.cancel()
	}
	start := time.Now()
	if !peerFault || !peer.wait(p.ctx, peer.done) || peer.Failure != probe.TLS {
		return
	}
	// A member that cannot reach its peers never starts to shake hands with clients. Its peer port has just shown how long that takes.
	grace := handshakeGrace + 2*time.Since(start)
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, j := range p.list {
		if (j.Role == roleEndpoint || j.Role == roleLocal) && (j == client || j.target.Address.Host == peer.target.Address.Host) {
			p.wg.Go(func() {
				if j.wait(p.ctx, j.dialled) && !j.within(p.ctx, j.opened, grace) {
					j.cancel()
				}
			})
		}
	}
}
