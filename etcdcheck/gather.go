package etcdcheck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/nodefs"
	"github.com/etcdpreflight/etcdpreflight/internal/redact"
)

// Gather reads the files that cfg points to and, unless opts.Offline, probes all
// endpoints and members at once under one deadline. It changes nothing.
//
// A refused connection or an unreadable file is a fact, not an error. The error
// is [ErrNothingToCheck], or the context's if that was cancelled.
func Gather(ctx context.Context, cfg *configparse.Config, opts Options) (*Observation, error) {
	opts = opts.withDefaults()
	if cfg == nil {
		cfg = &configparse.Config{}
	}
	if slices.Contains(cfg.Etcd, nil) || slices.Contains(cfg.Cloud, nil) || slices.Contains(opts.Transcripts, nil) {
		return nil, errors.New("the config or the options hold a nil entry")
	}
	if err := nothingToCheck(cfg, opts); err != nil {
		return nil, err
	}
	g := &gatherer{
		opts: opts, cfg: cfg, tree: nodefs.FS{Root: cfg.Root, Detached: cfg.Detached, Memory: cfg.Files},
		Observation: &Observation{Time: opts.Now().UTC(), Offline: opts.Offline, Config: withoutSecrets(cfg)},
	}
	g.Node, g.facts.Transcripts = redact.Line(cmp.Or(opts.Node, g.hostName())), opts.Transcripts
	g.readFiles()
	if !opts.Offline {
		probing, cancel := context.WithTimeout(ctx, opts.Timeout)
		defer cancel()
		deadline, _ := probing.Deadline()
		g.facts.Waited = time.Until(deadline).Round(10 * time.Millisecond)
		g.readHost()
		g.probeAll(probing)
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return nil, ctx.Err()
	}
	g.readNearby()
	g.facts.Skipped = cleanSkips(g.facts.Skipped)
	return g.Observation, nil
}

func nothingToCheck(cfg *configparse.Config, opts Options) error {
	if cfg.APIServer != nil || len(cfg.Etcd)+len(cfg.Cloud)+len(opts.Transcripts) > 0 ||
		slices.ContainsFunc(cfg.Findings, func(f diag.Finding) bool { return f.Severity == diag.Error }) {
		return nil
	}
	var reasons []string
	for _, f := range cfg.Findings {
		reasons = append(reasons, f.Summary)
	}
	for _, s := range cfg.Skipped {
		reasons = append(reasons, s.Check+": "+s.Reason)
	}
	return fmt.Errorf("%w: %s", ErrNothingToCheck, redact.Line(cmp.Or(strings.Join(reasons, "; "), "the config has no API server and no etcd")))
}

type gatherer struct {
	*Observation
	opts Options
	// cfg still has its secrets, which a proxy may ask for.
	cfg  *configparse.Config
	tree nodefs.FS
	// contents keeps each file as it was first read, so that all checks see the same.
	contents sync.Map
}

func (g *gatherer) skip(check, reason string) {
	g.facts.Skipped = append(g.facts.Skipped, diag.Skip{Check: check, Reason: reason})
}

func (g *gatherer) hostName() string {
	if !g.tree.Whole() {
		if data, err := g.tree.ReadFile("/etc/hostname"); err == nil {
			return strings.TrimSpace(string(data))
		}
	}
	name, _ := os.Hostname() // the name is only a label
	return name
}
