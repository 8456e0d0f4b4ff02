// Speed times examples/preflight beside "etcdctl endpoint health --cluster",
// whole process against whole process, on real etcd.
//
//	go build -o preflight ./examples/preflight
//	go run ./examples/speed -preflight ./preflight -etcdctl etcdctl
//
// Memory is measured if GNU time is installed.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/etcdtest"
	"github.com/etcdpreflight/etcdpreflight/examples/internal/node"
)

// scenario breaks a healthy cluster of three, and returns the endpoints to dial.
type scenario struct {
	name    string
	prepare func(*etcdtest.Cluster) ([]string, error)
	// healthy says that both programs must exit 0. Otherwise both must fail.
	healthy bool
}

func stopping(members ...int) func(*etcdtest.Cluster) ([]string, error) {
	return func(c *etcdtest.Cluster) ([]string, error) {
		for _, i := range members {
			c.Members[i].Stop()
		}
		return c.Endpoints(), nil
	}
}

func breaking(fault etcdtest.CertFault) func(*etcdtest.Cluster) ([]string, error) {
	return func(c *etcdtest.Cluster) ([]string, error) { return c.Endpoints(), c.BreakCert(fault) }
}

// silent listeners never accept, and go when the program ends.
var listeners []net.Listener

func silent(count int) func(*etcdtest.Cluster) ([]string, error) {
	return func(*etcdtest.Cluster) (urls []string, err error) {
		for range count {
			listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
			if err != nil {
				return nil, err
			}
			listeners = append(listeners, listener)
			urls = append(urls, "https://"+listener.Addr().String())
		}
		return urls, nil
	}
}

func inPlaintext(c *etcdtest.Cluster) ([]string, error) {
	var urls []string
	for _, url := range c.Endpoints() {
		urls = append(urls, strings.Replace(url, "https", "http", 1))
	}
	return urls, nil
}

func misnamingServer(c *etcdtest.Cluster) ([]string, error) {
	return c.Endpoints()[:1], c.Members[0].BreakCert(etcdtest.WrongName)
}

var scenarios = []scenario{
	{name: "healthy", prepare: stopping(), healthy: true},
	{name: "refused", prepare: stopping(0, 1, 2)},
	{name: "wrong scheme", prepare: inPlaintext},
	{name: "client certificate expired", prepare: breaking(etcdtest.Expired)},
	{name: "client certificate of another CA", prepare: breaking(etcdtest.WrongCA)},
	{name: "server certificate for another name", prepare: misnamingServer},
	{name: "quorum lost", prepare: stopping(1, 2)},
	{name: "1 silent endpoint", prepare: silent(1)},
	{name: "50 silent endpoints", prepare: silent(50)},
}

func main() {
	preflight := flag.String("preflight", "./preflight", "the built examples/preflight")
	etcdctl := flag.String("etcdctl", "etcdctl", "etcdctl 3.6")
	only := flag.String("only", "", "run only the cases whose name holds this")
	flag.Parse()
	fmt.Println("| case | preflight | etcdctl | etcdctl / preflight " +
		"| preflight's memory | etcdctl's memory |")
	fmt.Println("|---|---|---|---|---|---|")
	for _, s := range scenarios {
		if strings.Contains(s.name, *only) {
			if err := compare(context.Background(), s, *preflight, *etcdctl); err != nil {
				log.Fatalf("%s: %v", s.name, err)
			}
		}
	}
}

func compare(ctx context.Context, s scenario, preflight, etcdctl string) (err error) {
	c, err := etcdtest.Start(etcdtest.Options{Members: 3, TLS: true})
	if err != nil {
		return err
	}
	root, err := os.MkdirTemp("", "speed")
	defer func() { err = errors.Join(err, c.Close(), os.RemoveAll(root)) }()
	if err != nil {
		return err
	}
	endpoints, err := s.prepare(c)
	if err := errors.Join(err, node.Install(root, c, c.Members[0], endpoints)); err != nil {
		return err
	}
	ours := &contender{command: []string{preflight, "-root", root}}
	theirs := &contender{command: []string{
		etcdctl,
		"--endpoints=" + strings.Join(endpoints, ","),
		"--cacert=" + c.CAFile,
		"--cert=" + c.CertFile,
		"--key=" + c.KeyFile,
		"endpoint", "health", "--cluster",
	}}
	// The two take turns, so that a noisy moment hits both.
	for range 101 {
		for _, next := range []*contender{ours, theirs} {
			if err := next.measure(ctx, s); err != nil {
				return err
			}
		}
	}
	ourTime, theirTime := median(ours.times), median(theirs.times)
	fmt.Printf("| %s | %.1f ms | %.1f ms | %.2f | %s | %s |\n",
		s.name,
		ourTime.Seconds()*1000,
		theirTime.Seconds()*1000,
		float64(theirTime)/float64(ourTime),
		memory(ctx, ours.command),
		memory(ctx, theirs.command),
	)
	return nil
}

// contender is a command, and how long each of its runs took.
type contender struct {
	command []string
	times   []time.Duration
}

// measure runs the command once more. One that takes seconds is run only three times.
func (c *contender) measure(ctx context.Context, s scenario) error {
	if len(c.times) >= 3 && c.times[0] > time.Second {
		return nil
	}
	start := time.Now()
	err := exec.CommandContext(ctx, c.command[0], c.command[1:]...).Run()
	c.times = append(c.times, time.Since(start))

	asExpected := err == nil
	if !s.healthy {
		asExpected = errors.As(err, new(*exec.ExitError))
	}
	if !asExpected {
		return fmt.Errorf("%s ended unexpectedly: %w", c.command[0], err)
	}
	return nil
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

// memory asks GNU time, since a child's own rusage starts at its parent's size.
func memory(ctx context.Context, command []string) string {
	args := append([]string{"-f", "%M"}, command...)
	output, _ := exec.CommandContext(ctx, "time", args...).CombinedOutput() // most cases exit 1
	lines := bytes.Fields(output)
	if len(lines) > 0 {
		if kib, err := strconv.Atoi(string(lines[len(lines)-1])); err == nil {
			return fmt.Sprintf("%.1f MiB", float64(kib)/1024)
		}
	}
	return "not measured"
}
