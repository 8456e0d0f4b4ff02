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
			listeners, urls = append(listeners, listener), append(urls, "https://"+listener.Addr().String())
		}
		return urls, nil
	}
}

var scenarios = []scenario{
	{"healthy", stopping()},
	{"refused", stopping(0, 1, 2)},
	{"wrong scheme", func(c *etcdtest.Cluster) ([]string, error) {
		return strings.Split(strings.ReplaceAll(strings.Join(c.Endpoints(), ","), "https", "http"), ","), nil
	}},
	{"client certificate expired", breaking(etcdtest.Expired)},
	{"client certificate of another CA", breaking(etcdtest.WrongCA)},
	{"server certificate for another name", func(c *etcdtest.Cluster) ([]string, error) {
		return c.Endpoints()[:1], c.Members[0].BreakCert(etcdtest.WrongName)
	}},
	{"quorum lost", stopping(1, 2)},
	{"1 silent endpoint", silent(1)},
	{"50 silent endpoints", silent(50)},
}

func main() {
	preflight := flag.String("preflight", "./preflight", "the built examples/preflight")
	etcdctl := flag.String("etcdctl", "etcdctl", "etcdctl 3.6")
	only := flag.String("only", "", "run only the cases whose name holds this")
	flag.Parse()
	fmt.Println("| case | preflight | etcdctl | etcdctl / preflight | preflight's memory | etcdctl's memory |\n|---|---|---|---|---|---|")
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
	commands := [2][]string{
		{preflight, "-root", root},
		{etcdctl, "--endpoints=" + strings.Join(endpoints, ","), "--cacert=" + c.CAFile, "--cert=" + c.CertFile, "--key=" + c.KeyFile, "endpoint", "health", "--cluster"},
	}
	// The two take turns, so that a noisy moment hits both. A run of seconds is made three times.
	var times [2][]time.Duration
	for round := range 101 {
		for i, command := range commands {
			if round >= 3 && times[i][0] > time.Second {
				continue
			}
			start := time.Now()
			err := exec.CommandContext(ctx, command[0], command[1:]...).Run()
			times[i] = append(times[i], time.Since(start))
			foundFault := errors.As(err, new(*exec.ExitError))
			couldNotRun := err != nil && !foundFault
			if couldNotRun || foundFault == (s.name == "healthy") {
				return fmt.Errorf("%s ended unexpectedly: %w", command[0], err)
			}
		}
	}
	ours, theirs := median(times[0]), median(times[1])
	fmt.Printf("| %s | %.1f ms | %.1f ms | %.2f | %s | %s |\n", s.name, ours.Seconds()*1000, theirs.Seconds()*1000,
		float64(theirs)/float64(ours), memory(ctx, commands[0]), memory(ctx, commands[1]))
	return nil
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

// memory asks GNU time, since a child's own rusage starts at its parent's size.
func memory(ctx context.Context, command []string) string {
	output, _ := exec.CommandContext(ctx, "time", append([]string{"-f", "%M"}, command...)...).CombinedOutput() // most cases exit 1
	lines := bytes.Fields(output)
	if len(lines) > 0 {
		if kib, err := strconv.Atoi(string(lines[len(lines)-1])); err == nil {
			return fmt.Sprintf("%.1f MiB", float64(kib)/1024)
		}
	}
	return "not measured"
}
