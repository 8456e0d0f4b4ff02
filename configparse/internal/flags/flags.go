// Package flags knows the flags of etcd, and those of kube-apiserver that bear
// on etcd: what each takes, which releases have it, and its default. Names are
// written without dashes.
package flags

import (
	"maps"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/internal/release"
)

// Kind is the type of a flag's value.
type Kind int

// The kinds of value.
const (
	String Kind = iota
	Bool
	Int
	Uint
	Duration
)

// Flag says what a flag takes and which release lines have it.
type Flag struct {
	// Kind is the type of the value.
	Kind Kind
	// Since is the first line with the flag, or zero if the oldest has it.
	Since release.Version
	// Removed is the first line without the flag, or zero if the newest has it.
	Removed release.Version
}

// In reports whether a release has the flag.
func (f Flag) In(version release.Version) bool {
	line := version.Line()
	return line >= f.Since && (f.Removed == 0 || line < f.Removed)
}

// Table holds the flags that any release of one program has had.
type Table struct {
	flags    map[string]Flag
	defaults map[string]string
}

// group lists the flags that came and went together, by kind. Each list is
// separated by white space.
type group struct {
	since, removed                         string
	strings, bools, ints, uints, durations string
}

func newTable(groups []group, defaults map[string]string) Table {
	table := Table{flags: map[string]Flag{}, defaults: defaults}
	for _, g := range groups {
		add := func(kind Kind, names string) {
			flag := Flag{Kind: kind, Since: release.Parse(g.since), Removed: release.Parse(g.removed)}
			for name := range strings.FieldsSeq(names) {
				table.flags[name] = flag
			}
		}
		add(String, g.strings)
		add(Bool, g.bools)
		add(Int, g.ints)
		add(Uint, g.uints)
		add(Duration, g.durations)
	}
	return table
}

// Lookup returns a flag, if any release has it.
func (t Table) Lookup(name string) (flag Flag, known bool) {
	flag, known = t.flags[name]
	return flag, known
}

// Has reports whether any release has the flag.
func (t Table) Has(name string) bool {
	_, known := t.flags[name]
	return known
}

// HasIn reports whether one release has the flag.
func (t Table) HasIn(name string, version release.Version) bool {
	flag, known := t.flags[name]
	return known && flag.In(version)
}

// Kind returns what a flag takes. An unknown flag takes a string.
func (t Table) Kind(name string) Kind {
	return t.flags[name].Kind
}

// Default returns a flag's default, if that is a constant that a check needs.
func (t Table) Default(name string) string {
	return t.defaults[name]
}

// Len returns the number of flags.
func (t Table) Len() int {
	return len(t.flags)
}

// Nearest returns the flag that a misspelt name most likely stands for, or nothing.
func (t Table) Nearest(name string) string {
	return Nearest(name, slices.Collect(maps.Keys(t.flags)))
}

// TakesPath reports whether a flag's name says that its value is a file or directory.
func TakesPath(name string) bool {
	return strings.HasSuffix(name, "file") || strings.HasSuffix(name, "-dir")
}

// OfVariable returns the flag that etcd would look for under a variable's name,
// whether or not there is such a flag. It returns nothing for other variables.
func OfVariable(variable string) string {
	rest, isEtcds := strings.CutPrefix(variable, "ETCD_")
	if !isEtcds || rest != strings.ToUpper(rest) {
		return ""
	}
	return strings.ToLower(strings.ReplaceAll(rest, "_", "-"))
}

// Variable returns the variable that sets a flag of etcd.
func Variable(name string) string {
	return "ETCD_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
}
