// Preflight checks whether kube-apiserver can use its etcd.
//
//	preflight [-root DIR] [-offline] [-timeout 5s] [-load-balancer HOST:PORT]
//	          [-format text|json|diff|observation] [FILE...]
//
// The gates -stop, -caught-up, -members, -upgrade-etcd, -upgrade-kubernetes and
// -new-certificates ask about a change to a cluster that runs. See docs/gates.md.
//
// With no FILE, it discovers the node's files. Each FILE is a config, a log,
// etcdctl's output or a saved observation; "-" is standard input. It exits 0
// when no finding is an error, 1 when one is, and 2 when it could not run.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/examples/internal/noderoot"
)

const (
	exitClean = iota
	exitFindings
	exitCouldNotRun
)

var formats = []string{"text", "json", "diff", "observation"}

func main() {
	// With this, a check of a healthy cluster ends before the first collection.
	debug.SetGCPercent(200)
	os.Exit(run(context.Background(), os.Args[1:], os.Stdout, os.Stderr))
}

type command struct {
	root, format, save string
	files              []string
	wait               time.Duration
	opts               etcdcheck.Options
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	c, err := parse(args, stderr)
	if errors.Is(err, flag.ErrHelp) {
		return exitClean
	}
	var report *etcdcheck.Report
	if err == nil {
		report, err = c.check(ctx, stdout)
	}
	switch {
	case err != nil:
		fmt.Fprintln(stderr, "preflight:", err)
		return exitCouldNotRun
	case report.Err() != nil:
		return exitFindings
	}
	return exitClean
}

func parse(args []string, stderr io.Writer) (*command, error) {
	c := &command{}
	flags := c.flagSet()
	flags.SetOutput(stderr)
	// Flags may also follow the files.
	for len(args) > 0 {
		if err := flags.Parse(args); err != nil {
			return nil, err
		}
		args = flags.Args()
		if len(args) > 0 {
			c.files = append(c.files, args[0])
			args = args[1:]
		}
	}
	if !slices.Contains(formats, c.format) {
		return nil, fmt.Errorf("-format is %q, not one of %s", c.format, strings.Join(formats, ", "))
	}
	if c.opts.Timeout <= 0 {
		return nil, errors.New("-timeout must be above zero")
	}
	if c.wait > 0 && c.opts.Offline {
		return nil, errors.New("-wait cannot go with -offline")
	}
	c.root = noderoot.Choose(c.root, c.opts.Offline, c.files)
	return c, nil
}

func (c *command) flagSet() *flag.FlagSet {
	flags := flag.NewFlagSet("preflight [flags] [FILE...]", flag.ContinueOnError)
	flags.StringVar(&c.root, "root", "",
		"the `directory` that holds the node's file tree (default /)")
	flags.StringVar(&c.format, "format", "text",
		"one of "+strings.Join(formats, ", "))
	flags.StringVar(&c.save, "save", "",
		"also write the observation to this `file`, to be judged elsewhere")
	flags.BoolVar(&c.opts.Offline, "offline", false,
		"open no socket; with FILEs and no -root, read only those files")
	flags.DurationVar(&c.opts.Timeout, "timeout", 5*time.Second,
		"the deadline for all probes")
	flags.StringVar(&c.opts.Node, "node", "",
		"the node's `name` in a saved observation (default: its host name)")
	flags.StringVar(&c.opts.EtcdVersion, "etcd-version", "",
		"etcd's `version`, where no file or server tells it")
	flags.StringVar(&c.opts.KubernetesVersion, "kubernetes-version", "",
		"the Kubernetes `version`, where no file tells it")
	flags.DurationVar(&c.opts.Thresholds.GatherSpread, "gather-spread", 0,
		"the saved observations were taken within this time, so compare their clocks")
	flags.Func("load-balancer",
		"an endpoint, as `HOST:PORT`, that forwards to etcd; may be repeated", c.addLoadBalancers)
	flags.Func("ignore",
		"a finding's `code` to ignore; may be repeated", c.addIgnored)
	c.addGates(flags)
	return flags
}

func (c *command) addLoadBalancers(list string) error {
	for endpoint := range strings.SplitSeq(list, ",") {
		hostPort := strings.TrimPrefix(endpoint, "https://")
		hostPort = strings.TrimPrefix(hostPort, "http://")
		if _, _, err := net.SplitHostPort(hostPort); err != nil {
			return err
		}
		c.opts.LoadBalancers = append(c.opts.LoadBalancers, endpoint)
	}
	return nil
}

func (c *command) addIgnored(list string) error {
	for code := range strings.SplitSeq(list, ",") {
		c.opts.Ignore = append(c.opts.Ignore, diag.Code(code))
	}
	return nil
}

func (c *command) check(ctx context.Context, stdout io.Writer) (*etcdcheck.Report, error) {
	in, err := etcdcheck.ReadInput(c.root, c.files...)
	if len(c.files) == 0 {
		in.Config, err = configparse.Discover(c.root)
	}
	if err != nil {
		return nil, err
	}
	if in.Config != nil {
		c.opts.Transcripts = in.Transcripts
		c.waitForGates(ctx, in.Config)
		own, err := etcdcheck.Gather(ctx, in.Config, c.opts)
		if err != nil {
			return nil, err
		}
		in.Observations = slices.Insert(in.Observations, 0, own)
	}
	report := etcdcheck.Judge(c.opts, in.Observations...)
	if c.save != "" {
		if err := save(c.save, in.Observations[0]); err != nil {
			return nil, err
		}
	}
	switch c.format {
	case "json":
		return report, report.WriteJSON(stdout)
	case "diff":
		return report, report.WriteDiff(stdout, c.root)
	case "observation":
		return report, json.NewEncoder(stdout).Encode(in.Observations[0])
	}
	return report, report.WriteText(stdout)
}

func save(path string, observation *etcdcheck.Observation) error {
	data, err := json.Marshal(observation)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}
