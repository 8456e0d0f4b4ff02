// Ansible is the binary module etcd_preflight. Build it into a playbook's library:
//
//	CGO_ENABLED=0 go build -o library/etcd_preflight ./examples/ansible
//
// It changes nothing, so it runs alike in check mode. See docs/ansible.md.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
)

type result struct {
	Changed     bool                   `json:"changed"`
	Failed      bool                   `json:"failed"`
	Msg         string                 `json:"msg"`
	Warnings    []string               `json:"warnings,omitempty"`
	Report      *etcdcheck.Report      `json:"report,omitempty"`
	Observation *etcdcheck.Observation `json:"observation,omitempty"`
}

func main() {
	r := run(context.Background(), os.Args[1:])
	if json.NewEncoder(os.Stdout).Encode(r) != nil || r.Failed {
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) result {
	var r result
	p, err := readParameters(args)
	if err == nil {
		err = p.check(ctx, &r)
	}
	if r.Report != nil {
		r.Msg, err = "the verdict is "+string(r.Report.Verdict), cmp.Or(err, r.Report.Err())
		for _, f := range r.Report.Findings {
			if f.Severity == diag.Warning {
				r.Warnings = append(r.Warnings, string(f.Code)+": "+f.Summary)
			}
		}
	}
	// An observation is long, and would bury the message of a failed task.
	if p == nil || !bool(p.Observe) {
		r.Observation = nil
	}
	if err != nil {
		r.Failed, r.Msg = true, err.Error()
	}
	return r
}

func (p *parameters) check(ctx context.Context, r *result) error {
	opts := etcdcheck.Options{
		Offline: bool(p.Offline), Timeout: time.Duration(p.Timeout), LoadBalancers: p.LoadBalancers, Node: p.Node,
		Thresholds: etcdcheck.Thresholds{GatherSpread: time.Duration(p.GatherSpread)},
	}
	for _, code := range p.Ignore {
		opts.Ignore = append(opts.Ignore, diag.Code(code))
	}
	if len(p.Observations) > 0 {
		r.Report = etcdcheck.Judge(opts, p.Observations...)
		return nil
	}
	in, err := p.input()
	if err != nil {
		return err
	}
	opts.Transcripts = in.Transcripts
	// Before kubeadm init has made a local etcd, there is nothing to wait for.
	if p.Wait > 0 && in.Config != nil && (in.Config.APIServer == nil || !in.Config.APIServer.Pending) {
		waiting, cancel := context.WithTimeout(ctx, time.Duration(p.Wait))
		defer cancel()
		if r.Report, err = etcdcheck.WaitReady(waiting, in.Config, opts, nil); err != nil {
			return err
		}
	}
	if in.Config != nil {
		if r.Observation, err = etcdcheck.Gather(ctx, in.Config, opts); err != nil {
			return err
		}
	}
	r.Report = etcdcheck.Judge(opts, append([]*etcdcheck.Observation{r.Observation}, in.Observations...)...)
	return nil
}

func (p *parameters) input() (in etcdcheck.Input, err error) {
	root := p.Root
	if root == "" && (!bool(p.Offline) || len(p.Files) == 0) {
		root = "/"
	}
	if len(p.Files) > 0 {
		in, err = etcdcheck.ReadInput(root, p.Files...)
	} else {
		in.Config, err = configparse.Discover(root)
	}
	if len(p.Endpoints) == 0 || err != nil && !errors.Is(err, configparse.ErrNotFound) {
		return in, err
	}
	in.Config = cmp.Or(in.Config, &configparse.Config{Root: root})
	flags := []string{"etcd-servers", "etcd-cafile", "etcd-certfile", "etcd-keyfile"}
	var args []string
	for i, value := range []string{strings.Join(p.Endpoints, ","), p.CAFile, p.CertFile, p.KeyFile} {
		if value != "" {
			args = append(args, "--"+flags[i]+"="+value)
		}
	}
	// Files that say the same as the variables are kept, so that findings can point to their lines.
	stated, found := configparse.NewAPIServer(args...), in.Config.APIServer
	if found == nil || slices.ContainsFunc(flags, func(flag string) bool { return found.Get(flag).Value != stated.Get(flag).Value }) {
		in.Config.APIServer = stated
	}
	return in, nil
}
