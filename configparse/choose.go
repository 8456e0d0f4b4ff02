package configparse

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/internal/redact"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

// rank says which of two descriptions of one program is in force.
type rank int

const (
	rankKubeadm rank = iota
	rankLooseYAML
	rankLoose
	rankScript
	rankUnit
	rankPod
)

type candidate struct {
	*Program
	rank rank
	pod  string
}

func (l *loader) add(p *Program, inv invocation) {
	if len(l.candidates) == maxPrograms {
		l.skip(p.Source.File, "more than the limit of %d programs are described", maxPrograms)
		return
	}
	l.candidates = append(l.candidates, candidate{p, inv.rank, inv.pod})
}

// finish keeps one description of each program, and says what the others mean.
func (l *loader) finish() *Config {
	slices.SortStableFunc(l.candidates, func(a, b candidate) int { return cmp.Compare(b.rank, a.rank) })
	var kept []candidate
	for _, c := range l.candidates {
		if i := slices.IndexFunc(kept, func(k candidate) bool { return l.rivals(k, c) }); i >= 0 {
			l.outranked(kept[i], c)
		} else {
			kept = append(kept, c)
		}
	}
	for _, c := range kept {
		if c.Name == nameAPIServer {
			l.config.APIServer = c.Program
			l.noteCloudUser(c.Name, c.Program)
		} else {
			l.config.Etcd = append(l.config.Etcd, c.Program)
		}
	}
	l.config.Etcd = slices.DeleteFunc(l.config.Etcd, func(p *Program) bool { return p.Pending && (l.config.APIServer == nil || !l.config.APIServer.Pending) })
	slices.SortStableFunc(l.config.Etcd, func(a, b *Program) int {
		return cmp.Compare(strings.Count(a.Get("name").Value+a.Source.File, "event"), strings.Count(b.Get("name").Value+b.Source.File, "event"))
	})
	l.finishCloud()
	return &l.config
}

// rivals reports whether two descriptions are of one program.
func (l *loader) rivals(a, b candidate) bool {
	switch {
	case a.Name != b.Name:
		return false
	case a.Name == nameAPIServer, a.pod != "" && a.pod == b.pod && a.Source.File != b.Source.File, b.Pending:
		return true
	case l.discovering && b.rank <= rankLoose:
		return strings.Contains(a.Source.File, "events") == strings.Contains(b.Source.File, "events")
	}
	nameA, nameB := a.Get("name"), b.Get("name")
	if !l.discovering && nameA.Known() && nameB.Known() && nameA.Value != nameB.Value {
		return false // files of different hosts
	}
	for _, x := range address.List(a.Get("listen-client-urls").Value) {
		for _, y := range address.List(b.Get("listen-client-urls").Value) {
			if x, y := address.Of(x), address.Of(y); x.Port == y.Port && (x.Wildcard() || y.Wildcard() || !l.discovering || address.Hosts{}.SameHost(x, y)) {
				return true
			}
		}
	}
	return false
}

func (l *loader) outranked(winner, loser candidate) {
	flags, evidence := differences(winner.Program, loser.Program, loser.rank == rankKubeadm)
	won, lost := winner.Source.File, loser.Source.File
	f := diag.Finding{Code: diag.ConfigConflict, Severity: diag.Warning, Subject: lost, Evidence: evidence}
	if len(evidence) == 0 {
		f.Evidence = []diag.Source{winner.Source, loser.Source}
	}
	switch {
	case loser.rank == rankKubeadm:
		if winner.Name == nameAPIServer {
			winner.Version = cmp.Or(winner.Version, loser.Version)
		}
		if len(flags) == 0 || winner.rank == rankKubeadm && won == lost {
			return
		}
		f.Summary = fmt.Sprintf("%s and the kubeadm config %s disagree on %s; the first is in force until kubeadm writes the manifest again", won, lost, words.List(flags))
		f.Fix = fmt.Sprintf("Make %s match %s, or the next upgrade undoes the difference.", lost, won)
	case winner.rank == rankPod && loser.rank == rankPod:
		f.Summary = fmt.Sprintf("%s and %s both define %s, and the kubelet may run either", won, lost, winner.Name)
		if len(flags) > 0 {
			f.Severity, f.Summary = diag.Error, f.Summary+"; they disagree on "+words.List(flags)
		}
		f.Fix = "Move the copy out of the manifest directory:\n" + redact.Command("mv", "--", lost, "/etc/kubernetes/")
	case len(flags) == 0 && loser.rank <= rankScript:
		return
	case l.discovering && loser.rank <= rankLoose:
		f.Code, f.Severity = diag.ConfigIgnored, diag.Info
		f.Summary = fmt.Sprintf("%s is not loaded: %s's settings come from %s, and differ in %s", lost, winner.Name, won, words.List(flags))
		f.Fix = fmt.Sprintf("Delete %s if it is a leftover.", lost)
	default:
		f.Summary = fmt.Sprintf("%s and %s both describe %s, and the first is the one checked; they disagree on %s", won, lost, winner.Name, words.List(flags))
		f.Fix = "Delete or disable the one that is not in use, or make the two agree."
	}
	l.report(f)
}

// differences compares two programs. With onlyStated, what b leaves to defaults does not count.
func differences(a, b *Program, onlyStated bool) (flags []string, evidence []diag.Source) {
	all := maps.Clone(b.Settings)
	if !onlyStated {
		maps.Copy(all, a.Settings)
	}
	for _, flag := range slices.Sorted(maps.Keys(all)) {
		x, y := a.Get(flag), b.Get(flag)
		itemsX, itemsY := address.List(strings.ToLower(x.Value)), address.List(strings.ToLower(y.Value))
		slices.Sort(itemsX)
		slices.Sort(itemsY)
		if slices.Equal(itemsX, itemsY) || x.Unknown || y.Unknown || onlyStated && y.Origin == OriginDefault {
			continue
		}
		flags = append(flags, flag)
		for _, s := range []Setting{x, y} {
			if s.Line > 0 && len(evidence) < 6 && !redact.SecretName(flag) {
				evidence = append(evidence, s.At(""))
			}
		}
	}
	return flags, evidence
}
