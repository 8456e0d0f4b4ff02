// Demo starts a real three-member TLS cluster, writes an installer's files with
// a wrong address, prints the diagnosis, corrects the file and checks again.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/etcdtest"
	"github.com/etcdpreflight/etcdpreflight/examples/internal/node"
)

func main() {
	if err := demo(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func demo(ctx context.Context, out io.Writer) (err error) {
	cluster, err := etcdtest.Start(etcdtest.Options{Members: 3, TLS: true})
	if err != nil {
		return err
	}
	root, err := os.MkdirTemp("", "demo")
	defer func() { err = errors.Join(err, cluster.Close(), os.RemoveAll(root)) }()
	if err != nil {
		return err
	}

	// The installer takes another of the host's addresses for etcd's own.
	member := cluster.Members[0]
	wrong := strings.Replace(member.ClientURL, "127.0.0.1", "[::1]", 1)
	if err := node.Install(root, cluster, member, []string{wrong}); err != nil {
		return err
	}
	report, err := check(ctx, root, out)
	if err != nil {
		return err
	}
	var failure *etcdcheck.Error
	if !errors.As(report.Err(), &failure) {
		return errors.New("the wrong address went unnoticed")
	}

	for _, edit := range failure.Findings[0].Edits {
		fmt.Fprintf(out, "\n--- correcting %s:%d ---\n\n", edit.File, edit.Line)
		data, err := os.ReadFile(filepath.Join(root, edit.File))
		if err != nil {
			return err
		}
		if data, err = diag.Apply(data, edit); err != nil {
			return err
		}
		if err := node.Write(root, edit.File, string(data)); err != nil {
			return err
		}
	}
	if report, err = check(ctx, root, out); err != nil {
		return err
	}
	return report.Err()
}

func check(ctx context.Context, root string, out io.Writer) (*etcdcheck.Report, error) {
	cfg, err := configparse.Discover(root)
	if err != nil {
		return nil, err
	}
	report, err := etcdcheck.Run(ctx, cfg, etcdcheck.Options{})
	if err != nil {
		return nil, err
	}
	return report, report.WriteText(out)
}
