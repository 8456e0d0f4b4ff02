// Grow takes a cluster from three members to five as an installer would: it
// asks for a plan, and carries the steps out with clientv3.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"strconv"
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
	if err := carryOut(ctx, cluster, observation.Clusters()[0].PlanAdd(nodes...), out); err != nil {
		return err
	}

	report, err := etcdcheck.Run(ctx, cluster.Config(), etcdcheck.Options{})
	if err != nil {
		return err
	}
	return errors.Join(report.WriteText(out), report.Err())
}

func carryOut(ctx context.Context, cluster *etcdtest.Cluster, plan membership.Plan, out io.Writer) error {
	if !plan.Safe() {
		return errors.New(plan.Refusal)
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	var added uint64
	for _, step := range plan.Steps {
		fmt.Fprintln(out, step.Command())
		var err error
		if step.Action == membership.ActionStart {
			// A real installer writes the node's files and starts its unit here.
			i := slices.IndexFunc(cluster.Members, func(m *etcdtest.Member) bool { return m.Name == step.Node.Name })
			err = cluster.Members[i].Join(step.InitialCluster)
		} else {
			added, err = request(ctx, cluster, step, added)
		}
		if err != nil {
			return fmt.Errorf("%s %s: %w", step.Action, step.Node.Name, err)
		}
	}
	return nil
}

// request sends a step to the cluster, and returns the ID of the member that it is about.
func request(ctx context.Context, cluster *etcdtest.Cluster, step membership.Step, id uint64) (uint64, error) {
	tlsConfig, err := tlsutil.ClientConfig(tlsutil.Files{CA: cluster.CAFile, Cert: cluster.CertFile, Key: cluster.KeyFile})
	if err != nil {
		return 0, err
	}
	client, err := clientv3.New(clientv3.Config{Endpoints: step.Endpoints, TLS: tlsConfig, Logger: zap.NewNop()})
	if err != nil {
		return 0, err
	}
	defer client.Close()
	if step.ID != "" {
		if id, err = strconv.ParseUint(string(step.ID), 16, 64); err != nil {
			return 0, err
		}
	}
	// etcd refuses changes just after a member has connected, and promotion until the learner has caught up.
	for {
		switch step.Action {
		case membership.ActionAdd:
			add := client.MemberAdd
			if step.Learner {
				add = client.MemberAddAsLearner
			}
			var response *clientv3.MemberAddResponse
			if response, err = add(ctx, step.Node.PeerURLs); err == nil {
				id = response.Member.ID
			}
		case membership.ActionPromote:
			_, err = client.MemberPromote(ctx, id)
		case membership.ActionRemove:
			_, err = client.MemberRemove(ctx, id)
		default:
			return 0, fmt.Errorf("%s is no request", step.Action)
		}
		if err == nil || ctx.Err() != nil {
			return id, err
		}
		time.Sleep(200 * time.Millisecond)
	}
}
