package etcdcheck

import (
	"cmp"
	"crypto/x509"
	"slices"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/facts"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/transcript"
	"github.com/etcdpreflight/etcdpreflight/membership"
	"github.com/etcdpreflight/etcdpreflight/tlsutil"
)

// Clusters returns what was seen of each etcd cluster, the main one first, with the local
// members and their data dirs. Package membership plans changes with it.
func (o *Observation) Clusters() []membership.Cluster {
	if o.Config == nil {
		return nil
	}
	var clusters []membership.Cluster
	for _, c := range model.Build(model.Options{}, o.node())[0].Clusters {
		clusters = append(clusters, c.Seen)
	}
	return clusters
}

// Transcripts returns the logs and pasted output that were given to [Gather].
func (o *Observation) Transcripts() []*transcript.Transcript {
	return slices.Clone(o.gathered.Transcripts)
}

// Role says why an address was probed. More roles may be added.
type Role string

// The roles.
const (
	// RoleEndpoint was dialled as the API server dials it.
	RoleEndpoint Role = "endpoint"
	// RoleMember is a client URL from a member list.
	RoleMember Role = "member"
	// RoleLocal is a local member's client listener, dialled with a certificate of the node's.
	RoleLocal Role = "local"
	// RoleListener is a local member's peer or metrics listener.
	RoleListener Role = "listener"
	// RolePeer is a peer URL from a member list or from initial-cluster.
	RolePeer Role = "peer"
	// RoleCloud is a cloud's identity service.
	RoleCloud Role = "cloud"
)

// Probe is what one address answered, with its handshake and its metrics.
type Probe struct {
	Role Role
	// Cluster is "main", or the resources of an override.
	Cluster string
	probe.Result
}

// Probes returns the result from each address that was asked. Offline, there are none.
func (o *Observation) Probes() []Probe {
	var probes []Probe
	for _, p := range o.gathered.Probes {
		probes = append(probes, Probe{Role: Role(p.Role), Cluster: p.Cluster, Result: p.Result})
	}
	return probes
}

// Certificate is a certificate in use, and where it was seen.
type Certificate struct {
	*x509.Certificate
	// Location is the path of the file that holds it, or else the URL of a server that presented it.
	Location string
	// Source is the setting that names the file, or says which server it was. It suits a finding's evidence.
	Source diag.Source
}

// Certificates returns each certificate once, CAs and intermediates included: first
// those in the files that the settings name, and then those that only servers presented.
// The skips list the files whose certificates could not be seen.
func (o *Observation) Certificates() ([]Certificate, []diag.Skip) {
	var found certificateList
	var skips []diag.Skip
	for _, file := range certificateFiles(o.gathered) {
		if len(file.Certificates) == 0 {
			reason := cmp.Or(file.Reason, "the file is not at hand")
			skip := diag.Skip{Check: "certificates in " + file.Path, Reason: reason}
			if !slices.Contains(skips, skip) {
				skips = append(skips, skip)
			}
		}
		found.add(file.Certificates, file.Path, file.Source)
	}
	for _, p := range o.gathered.Probes {
		if p.Handshake != nil {
			found.add(p.Handshake.Chain, p.URL, diag.Source{Text: "presented by " + p.URL})
		}
	}
	return found.list, skips
}

// certificateFiles returns the CA and certificate files that are set.
func certificateFiles(gathered facts.Gathered) []tlsutil.File {
	parties := []tlsutil.Party{gathered.API}
	for _, m := range gathered.Members {
		parties = append(parties, m.Server, m.Peer, m.PeerClient)
	}
	var files []tlsutil.File
	for _, party := range append(parties, gathered.Cloud...) {
		files = append(files, party.CA, party.Cert)
	}
	return slices.DeleteFunc(files, func(file tlsutil.File) bool { return file.Path == "" })
}

type certificateList struct {
	list []Certificate
	seen map[string]bool
}

func (l *certificateList) add(chain [][]byte, location string, source diag.Source) {
	if l.seen == nil {
		l.seen = map[string]bool{}
	}
	for _, der := range chain {
		// Only a damaged observation holds one that does not parse.
		if cert, err := x509.ParseCertificate(der); err == nil && !l.seen[string(der)] {
			l.seen[string(der)] = true
			l.list = append(l.list, Certificate{Certificate: cert, Location: location, Source: source})
		}
	}
}
