package etcdcheck

import (
	"cmp"
	"context"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/probe"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/internal/task"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

const (
	maxProbes = 1024
	// patience is how long a client port may take before its peer port is asked too.
	// A healthy cluster answers sooner, and is spared the second round.
	patience = 150 * time.Millisecond
)

// job is one probe. Whoever needs an address shares the job that has it.
type job struct {
	probed
	session *probe.Session
	target  probe.Target
	// cancel gives up on it, and unneeded also drops its result.
	cancel   func()
	unneeded bool
	// refused is valid once dialled is closed, and the result once done is.
	refused               bool
	dialled, opened, done chan struct{}
}

type jobKey struct {
	cluster, address string
	role             role
	secure           bool
}

// prober runs all probes at once, and starts more as member lists come in.
type prober struct {
	*gatherer
	ctx  context.Context //nolint:containedctx // it lives for one Gather, and every job shares its deadline
	wg   task.Group
	mu   sync.Mutex
	jobs map[jobKey]*job
	list []*job
}

func (g *gatherer) probeAll(ctx context.Context) {
	p := &prober{gatherer: g, ctx: ctx, jobs: map[jobKey]*job{}}
	clusters := topology(g.Config)
	api := g.apiAccess()
	// Endpoints claim their addresses before any member list can.
	p.mu.Lock()
	for _, c := range clusters {
		for _, t := range g.endpointTargets(c, api) {
			p.startClient(c, roleEndpoint, -1, t, api)
		}
	}
	p.mu.Unlock()
	for _, c := range clusters {
		for _, i := range c.members {
			if !g.cfg.Etcd[i].Pending {
				p.wg.Go(func() { p.local(c, i, api) })
			}
		}
	}
	for i := range g.cfg.Cloud {
		if t, ok := g.cloudTarget(i); ok {
			p.mu.Lock()
			p.start(jobKey{role: roleCloud, address: t.URL + g.cfg.Cloud[i].Source.File}, i, t, func(ctx context.Context, j *job) { j.Result = probe.Handshake(ctx, j.target) })
			p.mu.Unlock()
		}
	}
	p.wg.Wait()
	p.compareRevisions()
	for _, j := range p.list {
		if j.session != nil {
			j.Result = j.session.Result
			j.session.Close()
		}
		if !j.unneeded {
			g.facts.Probes = append(g.facts.Probes, j.probed)
		}
	}
	slices.SortStableFunc(g.facts.Probes, func(a, b probed) int { return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.URL, b.URL)) })
}

// start needs p.mu held. It returns nil past the limit.
func (p *prober) start(key jobKey, index int, t probe.Target, run func(context.Context, *job)) *job {
	if j, ok := p.jobs[key]; ok || len(p.list) == maxProbes {
		return j
	}
	ctx, cancel := context.WithCancel(p.ctx) // the deadline's own cancel releases it
	j := &job{probed: probed{Role: key.role, Cluster: key.cluster, Index: index}, cancel: cancel, dialled: make(chan struct{}), opened: make(chan struct{}), done: make(chan struct{})}
	if t.Proxy != nil {
		j.Proxy = t.Proxy.Host
	}
	var once sync.Once
	t.Dial, t.Now = p.opts.Dial, p.opts.Now
	t.Dialled = func(failure probe.Failure) {
		once.Do(func() {
			j.refused = failure == probe.Refused
			close(j.dialled)
		})
	}
	t.Opened = sync.OnceFunc(func() { close(j.opened) })
	j.target, p.jobs[key], p.list = t, j, append(p.list, j)
	p.wg.Go(func() {
		defer close(j.done)
		run(ctx, j)
	})
	return j
}

// startClient needs p.mu held.
func (p *prober) startClient(c *cluster, r role, index int, t probe.Target, using access) *job {
	key := jobKey{c.Name, t.Address.HostPort(), r, t.TLS != nil}
	if j := p.jobs[jobKey{key.cluster, key.address, roleEndpoint, key.secure}]; j != nil && r == roleMember && j.Proxy == "" {
		return j
	}
	q := probe.Questions{Key: "/registry/health", Write: r == roleEndpoint, SlowRead: p.opts.Thresholds.Read, FewLeaderChanges: p.opts.Thresholds.LeaderChangesPerHour, MetricsAt: p.metricsTarget(c, t.Address)}
	if p.cfg.APIServer != nil {
		q.Key = path.Join("/", p.cfg.APIServer.Get("etcd-prefix").Value, "health")
	}
	q.Listed = func(ctx context.Context, view membership.View) bool { return p.followList(ctx, c, view, using) }
	return p.start(key, index, t, func(ctx context.Context, j *job) { j.session = probe.Etcd(ctx, j.target, q) })
}

func (p *prober) startPeer(c *cluster, r role, index int, t probe.Target) *job {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.start(jobKey{c.Name, t.Address.HostPort(), r, t.TLS != nil}, index, t, func(ctx context.Context, j *job) { j.Result = probe.Peer(ctx, j.target) })
}

// wait reports whether the event, or the end of the job, came before the end of ctx.
func (j *job) wait(ctx context.Context, event chan struct{}) bool {
	select {
	case <-event:
		return true
	case <-j.done:
		return true
	case <-ctx.Done():
		return false
	}
}

func (j *job) within(ctx context.Context, event chan struct{}, d time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, d)
	defer cancel()
	return j.wait(ctx, event)
}

// answeredWithin reports whether the job is over in time, and learnt who is there.
func (j *job) answeredWithin(ctx context.Context, d time.Duration) bool {
	return j != nil && j.within(ctx, j.done, d) && j.session.View.ID != "" && j.session.View.Health != membership.Down
}

// followList asks each listed member, and reports whether so many refuse that quorum is out of the question.
func (p *prober) followList(ctx context.Context, c *cluster, view membership.View, using access) (hopeless bool) {
	var verdicts []chan bool
	for _, m := range view.Members {
		refuses := make(chan bool, 1)
		if !m.Learner {
			verdicts = append(verdicts, refuses)
		}
		if m.ID == view.ID {
			refuses <- false
		} else {
			p.wg.Go(func() { p.member(c, m, using, refuses) })
		}
	}
	possible := len(verdicts)
	for _, refuses := range verdicts {
		select {
		case gone := <-refuses:
			if gone {
				possible--
			}
		case <-ctx.Done():
			return false
		}
	}
	return possible <= len(verdicts)/2
}

// member asks a member's client port and, if that does not answer, its peer port.
func (p *prober) member(c *cluster, m membership.Member, using access, refuses chan<- bool) {
	var client, peer *job
	if t, ok := using.target(reachableURL(m)); ok {
		p.mu.Lock()
		client = p.startClient(c, roleMember, -1, t, using)
		p.mu.Unlock()
	}
	if len(m.PeerURLs) > 0 && !client.answeredWithin(p.ctx, patience) {
		index, peerAccess := -1, using
		if len(c.members) > 0 {
			index, peerAccess = c.members[0], p.peerAccess(c.members[0])
		}
		if t, ok := peerAccess.target(m.PeerURLs[0]); ok {
			peer = p.startPeer(c, rolePeer, index, t)
		}
	}
	refuses <- peer != nil && peer.wait(p.ctx, peer.dialled) && peer.refused && (client == nil || client.wait(p.ctx, client.dialled) && client.refused)
	if peer != nil && client.answeredWithin(p.ctx, p.opts.Timeout) && client.session.View.Health == membership.Healthy {
		p.drop(peer)
	}
}

func (p *prober) drop(j *job) {
	p.mu.Lock()
	defer p.mu.Unlock()
	j.unneeded = true
	j.cancel()
}

// reachableURL passes over a client URL that means "this host" on every host.
func reachableURL(m membership.Member) string {
	for _, url := range m.ClientURLs {
		if !address.Of(url).Everywhere() {
			return url
		}
	}
	if len(m.ClientURLs) > 0 && len(m.PeerURLs) > 0 && address.Of(m.PeerURLs[0]).Everywhere() {
		return m.ClientURLs[0]
	}
	return ""
}

// compareRevisions has members that were behind read again, which proves whether their data differ.
func (p *prober) compareRevisions() {
	newest := map[membership.ID]int64{}
	for _, j := range p.list {
		if s := j.session; s != nil {
			newest[s.View.ClusterID] = max(newest[s.View.ClusterID], s.Revision)
		}
	}
	for _, j := range p.list {
		if s := j.session; s != nil && s.Revision > 0 && s.Revision < newest[s.View.ClusterID] && s.View.ClusterID != "" {
			p.wg.Go(func() { s.Recheck(p.ctx, newest[s.View.ClusterID]) })
		}
	}
	p.wg.Wait()
}
