package etcdcheck

import (
	"crypto/x509"
	"fmt"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/probe"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
	"github.com/etcdpreflight/etcdpreflight/membership"
	"github.com/etcdpreflight/etcdpreflight/tlsutil"
)

func (j *judge) link(name, url string, client tlsutil.Party) tlsutil.Link {
	return tlsutil.Link{Name: name, URL: url, Client: client, Nearby: j.facts.Nearby, Now: j.Time, Expiring: j.opts.Thresholds.Expiring}
}

// ownCertificates reports files that a program cannot load.
func (j *judge) ownCertificates() {
	for _, f := range j.facts.API.Check() {
		switch {
		case f.Code == diag.ConfigUnreadable:
			j.verdicts = append(j.verdicts, Unknown)
		case j.facts.APIRefuses || slices.ContainsFunc(j.clusters, func(c *cluster) bool { return usesTLS(j.api, c) }):
			j.verdicts = append(j.verdicts, Unusable)
		default:
			f.Severity = diag.Warning // a CA file without PEM loads, and plaintext never uses it
		}
		j.add(f)
	}
	for _, m := range j.members {
		for _, f := range slices.Concat(m.Server.Check(), m.Peer.Check(), m.PeerClient.Check()) {
			j.stop(m, f)
		}
		j.ownServerCertificate(m)
	}
}

// ownServerCertificate covers a member that no endpoint leads to, as on a host with etcd alone.
func (j *judge) ownServerCertificate(m *member) {
	listen := m.Get("listen-client-urls")
	for _, url := range urls(m.Program, "listen-client-urls") {
		a, open := address.Of(url), "in plaintext"
		if a.Secure() {
			open = "without asking for a client certificate"
		}
		if !a.Secure() || m.Server.CA.Path == "" && !m.Server.RequireCert && !m.Partial {
			if a.Wildcard() || !a.Loopback() {
				j.add(diag.Finding{
					Code: diag.TLSInsecure, Severity: diag.Info, Subject: m.cluster.Name, Evidence: []diag.Source{listen.At(url)}, Cluster: m.cluster.Name,
					Summary: fmt.Sprintf("etcd serves %s %s, so whoever reaches it has all of the cluster's secrets", url, open),
					Fix:     "Listen on https, with cert-file, key-file and trusted-ca-file set.",
				})
			}
		}
	}
	link := j.link(words.LinkAPIServer, "", tlsutil.Party{Name: "a client", CA: m.Server.CA, Cert: tlsutil.File{Path: "unseen"}})
	link.Server = &m.Server
	for _, f := range link.Explain() {
		if slices.Contains([]diag.Code{diag.TLSExpired, diag.TLSExpiring, diag.TLSNotYetValid, diag.TLSKeyUsage}, f.Code) {
			if len(m.cluster.Endpoints) > 1 || len(m.cluster.Endpoints) == 1 && f.Code != diag.TLSExpiring {
				f.Severity = diag.Warning // the endpoints' own findings raise it if it stops the API server
			}
			j.add(f)
		}
	}
}

// caEdit points a client's CA setting to the file that verifies the server, if the program can see that file.
func caEdit(link tlsutil.Link, p *configparse.Program, flag string) []diag.Edit {
	match, ok := link.MatchingCA()
	if hostPath, mounted := p.HostPath(match.Path); !ok || !mounted && !p.Generated || hostPath != match.Path {
		return nil
	}
	s := p.Get(flag)
	return s.Replace(s.Value, match.Path)
}

func (m *member) peerClient() tlsutil.Party {
	if m.PeerClient.Cert.Path != "" {
		return m.PeerClient
	}
	return m.Peer
}

// peerLinks judges peer certificates from the member's own files, and from handshakes with its peers.
func (j *judge) peerLinks() {
	for _, m := range j.members {
		if m.standby {
			continue
		}
		client := m.peerClient()
		client.Name = "this member"
		alone := len(m.cluster.listed) == 1 || len(m.cluster.listed) == 0 && len(peersOf(m.Program)) == 0
		// Members are taken to trust alike, so the member must be able to dial itself.
		for _, url := range j.registeredPeerURLs(m) {
			if !address.Of(url).Secure() || m.Peer.Cert.Path == "" {
				continue
			}
			link := j.link(words.LinkPeer, url, client)
			link.Server, link.Source = &m.Peer, m.Get("initial-advertise-peer-urls").At(url)
			link.Client.Name = "a peer"
			for _, f := range link.Explain() {
				if alone && f.Severity == diag.Error {
					f.Severity, f.Summary = diag.Warning, f.Summary+"; no second member can join"
				}
				j.peerFault(m, f, "")
			}
		}
		for _, p := range j.probes(func(p *probed) bool { return p.Role == rolePeer && p.Index == m.index }) {
			j.peerHandshake(m, client, p)
		}
	}
}

func (j *judge) peerHandshake(m *member, client tlsutil.Party, p *probed) {
	listed := slices.ContainsFunc(m.cluster.listed, func(l membership.Member) bool { return slices.Contains(l.PeerURLs, p.URL) })
	if !listed && (len(m.cluster.listed) > 0 && m.Data != nil && m.Data.ID != "" || m.healthy()) {
		return // an entry of initial-cluster that etcd no longer reads
	}
	var found []diag.Finding
	switch p.Failure {
	case probe.TLS:
		link := j.link(words.LinkPeer, p.URL, client)
		link.Handshake, link.From = p.Handshake, p.From
		found = link.Explain()
	case probe.WantsTLS, probe.WantsPlain:
		found = []diag.Finding{{
			Code: diag.MemberPeerURLMismatch, Severity: diag.Error, Subject: m.name(),
			Summary:  fmt.Sprintf("%s reaches a peer at %s, but %s", m.name(), p.URL, p.Error),
			Evidence: []diag.Source{m.Get("initial-cluster").At(""), {Text: p.URL + ": " + p.Error}},
			Fix:      "Use the same scheme in initial-cluster as in that peer's listen-peer-urls.",
		}}
	}
	for _, f := range found {
		if m.healthy() {
			f.Severity = diag.Warning
		}
		j.peerFault(m, f, p.URL)
	}
}

func (j *judge) peerFault(m *member, f diag.Finding, peerURL string) {
	n := j.stop(m, f)
	if m.healthy() {
		n.explains = nil
	}
	if f.Code == diag.TLSExpiring {
		return
	}
	if peerURL != "" {
		n.explains = append(n.explains, urlTopic(peerURL))
	}
	if f.Severity == diag.Error && !slices.ContainsFunc(m.cluster.seen.Views, func(v membership.View) bool { return v.Health == membership.Healthy }) {
		n.explains = append(n.explains, m.cluster.topic())
	}
}

// registeredPeerURLs returns where the others dial the member, which its data outrank its settings on.
func (j *judge) registeredPeerURLs(m *member) []string {
	for _, listed := range m.cluster.listed {
		if m.Data != nil && listed.ID == m.Data.ID {
			return listed.PeerURLs
		}
	}
	return urls(m.Program, "initial-advertise-peer-urls")
}

// cloud judges the link to OpenStack's identity service, which has no bearing on the verdict.
func (j *judge) cloud() {
	for i, p := range j.Config.Cloud[:min(len(j.Config.Cloud), len(j.facts.Cloud))] {
		party := j.facts.Cloud[i]
		for _, f := range slices.Concat(p.Validate(), party.Check()) {
			j.add(f)
		}
		service, ok := identityService(p)
		authURL := p.Get("auth-url")
		if ok && (party.SkipVerify || !service.Secure()) {
			f := diag.Finding{
				Code: diag.TLSInsecure, Severity: diag.Warning, Subject: authURL.Value, Evidence: []diag.Source{authURL.At("")},
				Summary: words.LinkCloud + ": the cloud's password is sent to a server that is not verified",
				Fix:     "Use an https auth-url, set ca-file to its CA, and delete tls-insecure.",
			}
			if service.Loopback() {
				f.Severity = diag.Info
			}
			j.add(f)
			continue
		}
		probes := j.probes(func(r *probed) bool { return r.Role == roleCloud && r.Index == i })
		if len(probes) == 0 || probes[0].Handshake == nil || probes[0].Failure != "" && probes[0].Failure != probe.TLS {
			reason := "it was not dialled"
			if len(probes) > 0 {
				reason = "it gave no certificate: " + probes[0].Error
			}
			j.skip("certificate of the identity service in "+p.Source.File, "%s", reason)
			continue
		}
		link := j.link(words.LinkCloud, probes[0].URL, party)
		link.Source, link.Handshake = authURL.At(""), probes[0].Handshake
		for _, f := range link.Explain() {
			if f.Code == diag.TLSServerUntrusted {
				f.Edits = cloudEdit(link, p)
				j.noteUnpinnedJoin(&f)
			}
			j.add(f)
		}
	}
}

func cloudEdit(link tlsutil.Link, p *configparse.Program) []diag.Edit {
	if p.Get("ca-file").Value != "" {
		return caEdit(link, p, "ca-file")
	}
	match, ok := link.MatchingCA()
	at := p.Get("auth-url")
	if _, mounted := p.HostPath(match.Path); !ok || !mounted || at.Text == "" || strings.ContainsAny(match.Path, "\"\\") {
		return nil
	}
	return []diag.Edit{{File: at.File, Line: at.Line, Old: at.Text, New: at.Text + "\nca-file=\"" + match.Path + "\""}}
}

func (j *judge) noteUnpinnedJoin(f *diag.Finding) {
	if at := j.Config.UnpinnedJoin; at != nil {
		f.Fix += " unsafeSkipCAVerification has no bearing on this: it only lets kubeadm join without pinning the cluster's CA."
		f.Evidence = append(slices.Clip(f.Evidence), *at)
	}
}

func leafOf(file tlsutil.File) *x509.Certificate {
	if len(file.Certificates) == 0 {
		return nil
	}
	leaf, _ := x509.ParseCertificate(file.Certificates[0]) // nil for a damaged observation
	return leaf
}

func certifies(file tlsutil.File, host string) bool {
	leaf := leafOf(file)
	return leaf != nil && leaf.VerifyHostname(host) == nil
}

func commonName(file tlsutil.File) string {
	if leaf := leafOf(file); leaf != nil {
		return leaf.Subject.CommonName
	}
	return ""
}
