// Speed times examples/health and examples/preflight beside "etcdctl endpoint health
// --cluster", whole process against whole process. Each member is a process of its own.
//
//	go build -o bin/ ./examples/health ./examples/preflight
//	go run ./examples/speed -bin bin -etcd /path/to/etcd -etcdctl /path/to/etcdctl
//
// Memory is measured if GNU time is installed.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/examples/internal/node"
)

// programs are the paths of what is run.
type programs struct{ bin, etcd, etcdctl string }

func main() {
	var p programs
	flag.StringVar(&p.bin, "bin", "bin", "the `directory` with the built health and preflight")
	flag.StringVar(&p.etcd, "etcd", "etcd", "etcd 3.6")
	flag.StringVar(&p.etcdctl, "etcdctl", "etcdctl", "etcdctl 3.6")
	only := flag.String("only", "", "run only the cases whose name holds this")
	flag.Parse()

	fmt.Println("| case | program | time | of etcdctl's | memory |")
	fmt.Println("|---|---|---|---|---|")
	for _, s := range scenarios {
		if strings.Contains(s.name, *only) {
			if err := p.compare(context.Background(), s); err != nil {
				log.Fatalf("%s: %v", s.name, err)
			}
		}
	}
}

func (p programs) compare(ctx context.Context, s scenario) (err error) {
	root, err := os.MkdirTemp("", "speed")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(root)) }()
	c, err := start(ctx, p.etcd, root)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.close()) }()
	endpoints, err := s.prepare(c)
	if err := errors.Join(err, node.Install(root, c.Cluster, c.Members[0], endpoints)); err != nil {
		return err
	}

	flags := []string{
		"--endpoints=" + strings.Join(endpoints, ","),
		"--cacert=" + c.CAFile,
		"--cert=" + c.CertFile,
		"--key=" + c.KeyFile,
	}
	etcdctl := &contender{command: slices.Concat([]string{p.etcdctl}, flags, []string{"endpoint", "health", "--cluster"})}
	contenders := []*contender{etcdctl, {command: []string{filepath.Join(p.bin, "preflight"), "-root", root}}}
	if s.healthy {
		contenders = append(contenders, &contender{command: append([]string{filepath.Join(p.bin, "health")}, flags...)})
	}
	// They take turns, so that a noisy moment hits all.
	for range 101 {
		for _, next := range contenders {
			if err := next.measure(ctx, s); err != nil {
				return err
			}
		}
	}
	for _, next := range contenders {
		took := median(next.times)
		fmt.Printf("| %s | %s | %.1f ms | %.3f | %s |\n", s.name, filepath.Base(next.command[0]),
			took.Seconds()*1000, float64(took)/float64(median(etcdctl.times)), memory(ctx, next.command))
	}
	return nil
}
