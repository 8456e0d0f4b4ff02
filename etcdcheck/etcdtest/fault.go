package etcdtest

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3client"

	"github.com/etcdpreflight/etcdpreflight/internal/certs"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

// Wipe stops the member and deletes its data dir.
func (m *Member) Wipe() error {
	m.Stop()
	return os.RemoveAll(m.DataDir)
}

// StartStranger wipes the member and starts, at its addresses, a cluster of its own.
func (m *Member) StartStranger() error {
	if err := m.Wipe(); err != nil {
		return err
	}
	m.initialCluster = m.entry()
	m.state = "new"
	m.stranger = true
	return m.Start()
}

// admin runs a request on the first member that serves, past TLS and auth.
func (c *Cluster) admin(request func(context.Context, *clientv3.Client, *Member) error) error {
	running := c.running()
	if len(running) == 0 {
		return errors.New("no member is running")
	}
	client := v3client.New(running[0].etcd.Server)
	defer client.Close()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return retry(ctx, func() error { return request(ctx, client, running[0]) })
}

// AddUnstarted adds a new member, as a voter or a learner, and does not start
// it. [Member.Start] does. A second voter takes away a lone member's quorum.
func (c *Cluster) AddUnstarted(learner bool) (*Member, error) {
	m, err := c.NewMember()
	if err != nil {
		return nil, err
	}
	return m, c.admin(func(ctx context.Context, client *clientv3.Client, _ *Member) error {
		add := client.MemberAdd
		if learner {
			add = client.MemberAddAsLearner
		}
		response, err := add(ctx, []string{m.PeerURL})
		if err != nil {
			return err
		}
		m.ID = membership.FormatID(response.Member.ID)
		keepsQuorum := learner || len(c.running()) > len(response.Members)/2
		if keepsQuorum {
			return c.settle()
		}
		return nil
	})
}

// FillQuota writes until the NOSPACE alarm is raised.
func (c *Cluster) FillQuota() error {
	value := string(make([]byte, min(c.opts.Quota/8, 1<<20)))
	return c.admin(func(ctx context.Context, client *clientv3.Client, via *Member) error {
		for {
			_, err := client.Put(ctx, "etcdtest-filler", value)
			if err != nil && !errors.Is(err, rpctypes.ErrNoSpace) {
				return err
			}
			via.etcd.Server.Backend().ForceCommit()
			if slices.ContainsFunc(via.etcd.Server.Alarms(), isNoSpace) {
				return c.settle()
			}
		}
	})
}

func isNoSpace(alarm *pb.AlarmMember) bool { return alarm.Alarm == pb.AlarmType_NOSPACE }

// CertFault is a way for a certificate to be wrong.
type CertFault string

// The faults that a certificate can be issued with.
const (
	// Expired ended a day ago.
	Expired CertFault = "expired"
	// WrongName is for another host. etcd does not look at a client's name,
	// so it breaks only a server.
	WrongName CertFault = "wrong-name"
	// WrongUsage has clientAuth for a server, and serverAuth for a client.
	WrongUsage CertFault = "wrong-usage"
	// WrongCA is issued by a CA that nobody trusts.
	WrongCA CertFault = "wrong-ca"
)

// BreakCert replaces the client's certificate with a faulty one.
func (c *Cluster) BreakCert(fault CertFault) error {
	return c.reissue(fault, clientSpec, x509.ExtKeyUsageServerAuth, c.CertFile, c.KeyFile)
}

// BreakCert replaces the server's certificate with a faulty one.
// etcd serves it from the next handshake on.
func (m *Member) BreakCert(fault CertFault) error {
	return m.cluster.reissue(fault, m.spec(), x509.ExtKeyUsageClientAuth, m.CertFile, m.KeyFile)
}

func (c *Cluster) reissue(
	fault CertFault, spec certs.Spec, wrongUsage x509.ExtKeyUsage, certFile, keyFile string,
) error {
	if !c.opts.TLS {
		return errors.New("the cluster has no certificates: start it with Options.TLS")
	}
	issuer := c.ca
	switch fault {
	case Expired:
		spec.NotAfter = time.Now().AddDate(0, 0, -1)
	case WrongName:
		spec.Name = "other.invalid"
		spec.Hosts = []string{"other.invalid"}
	case WrongUsage:
		spec.Usage = []x509.ExtKeyUsage{wrongUsage}
	case WrongCA:
		other, err := certs.Issue(certs.Pair{}, certs.Spec{Name: "other-ca", CA: true})
		if err != nil {
			return err
		}
		issuer = other
	default:
		return fmt.Errorf("unknown certificate fault %q", fault)
	}
	return writePair(issuer, spec, certFile, keyFile)
}
