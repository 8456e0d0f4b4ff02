// Grow takes a cluster from three members to five as an installer would: it
// asks for a plan, and carries the steps out with clientv3.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/etcdtest"
	"github.com/etcdpreflight/etcdpreflight/membership"
	"github.com/etcdpreflight/etcdpreflight/tlsutil"
)

func main() {
	if err := grow(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func grow(ctx context.Context, out io.Writer) (err error) {
	cluster, err := etcdtest.Start(etcdtest.Options{Members: 3, TLS: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Close()) }()
	var nodes []membership.Node
	for range 2 {
		m, err := cluster.NewMember()
		if err != nil {
			return err
		}
		nodes = append(nodes, membership.Node{Name: m.Name, PeerURLs: []string{m.PeerURL}})
	}

	observation, err := etcdcheck.Gather(ctx, cluster.Config(), etcdcheck.Options{})
	if err != nil {
		return err
	}
	plan := observation.Clusters()[0].PlanAdd(nodes...)
	install := installer{cluster: cluster, out: out}
	if err := install.carryOut(ctx, plan); err != nil {
		return err
	}

	report, err := etcdcheck.Run(ctx, cluster.Config(), etcdcheck.Options{})
	if err != nil {
		return err
	}
	return errors.Join(report.WriteText(out), report.Err())
}

// installer carries plans out.
type installer struct {
	cluster *etcdtest.Cluster
	out     io.Writer
	// added is the member that was last added. A plan cannot know its ID in advance.
	added membership.ID
}

func (in *installer) carryOut(ctx context.Context, plan membership.Plan) error {
	if !plan.Safe() {
		return errors.New(plan.Refusal)
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for _, step := range plan.Steps {
		fmt.Fprintln(in.out, step.Command())
		var err error
		if step.Action == membership.ActionStart {
			err = in.start(step)
		} else {
			err = in.request(ctx, step)
		}
		if err != nil {
			return fmt.Errorf("%s %s: %w", step.Action, step.Node.Name, err)
		}
	}
	return nil
}

// start is where a real installer writes the node's files and starts its unit.
func (in *installer) start(step membership.Step) error {
	i := slices.IndexFunc(in.cluster.Members, func(m *etcdtest.Member) bool {
		return m.Name == step.Node.Name
	})
	return in.cluster.Members[i].Join(step.InitialCluster)
}

// request sends a step to the cluster.
func (in *installer) request(ctx context.Context, step membership.Step) error {
	client, err := in.dial(step.Endpoints)
	if err != nil {
		return err
	}
	defer client.Close()
	if step.Action == membership.ActionAdd {
		return retry(ctx, func() error { return in.add(ctx, client, step) })
	}

	id, err := cmp.Or(step.ID, in.added).Uint64()
	if err != nil {
		return err
	}
	switch step.Action {
	case membership.ActionPromote:
		return retry(ctx, func() error {
			_, err := client.MemberPromote(ctx, id)
			return err
		})
	case membership.ActionRemove:
		return retry(ctx, func() error {
			_, err := client.MemberRemove(ctx, id)
			return err
		})
	default:
		return fmt.Errorf("%s is no request", step.Action)
	}
}

func (in *installer) add(ctx context.Context, client *clientv3.Client, step membership.Step) error {
	add := client.MemberAdd
	if step.Learner {
		add = client.MemberAddAsLearner
	}
	response, err := add(ctx, step.Node.PeerURLs)
	if err != nil {
		return err
	}
	in.added = membership.FormatID(response.Member.ID)
	return nil
}

func (in *installer) dial(endpoints []string) (*clientv3.Client, error) {
	tlsConfig, err := tlsutil.ClientConfig(tlsutil.Files{
		CA:   in.cluster.CAFile,
		Cert: in.cluster.CertFile,
		Key:  in.cluster.KeyFile,
	})
	if err != nil {
		return nil, err
	}
	return clientv3.New(clientv3.Config{Endpoints: endpoints, TLS: tlsConfig, Logger: zap.NewNop()})
}

// retry is needed because etcd refuses changes just after a member has
// connected, and promotion until the learner has caught up.
func retry(ctx context.Context, attempt func() error) error {
	for {
		err := attempt()
		if err == nil || ctx.Err() != nil {
			return err
		}
		time.Sleep(200 * time.Millisecond)
	}
}
