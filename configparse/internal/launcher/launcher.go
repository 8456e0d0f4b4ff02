// Package launcher knows the programs that run the command which follows their
// own arguments, such as sudo and env.
package launcher

import (
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/text"
)

// syntax says where a launcher's own arguments end.
type syntax struct {
	// withValue has the options that take the next word, separated by spaces.
	withValue string
	// runsNothing has the options with which the command is only looked up.
	runsNothing string
	// operands is the number of words between the options and the command.
	operands int
}

var launchers = map[string]syntax{
	"chrt":      {operands: 1},
	"command":   {runsNothing: "-v -V"},
	"dumb-init": {withValue: "-r --rewrite"},
	"env":       {withValue: "-u --unset -C --chdir"},
	"exec":      {withValue: "-a"},
	"go-runner": {withValue: "-log-file --log-file"},
	"gosu":      {operands: 1},
	"hyperkube": {},
	"ionice":    {withValue: "-c --class -n --classdata"},
	"nice":      {withValue: "-n --adjustment"},
	"nohup":     {},
	"numactl":   {withValue: "-C --physcpubind -N --cpunodebind -i --interleave -m --membind -p --preferred"},
	"setsid":    {},
	"stdbuf":    {withValue: "-i -o -e"},
	"sudo":      {withValue: "-u --user -g --group -C -D --chdir -p -R -r -t -T", runsNothing: "-l --list"},
	"taskset":   {operands: 1},
	"tini":      {withValue: "-p -e"},

	"kubelet-wrapper": {},
}

// Is reports whether a program is a launcher.
func Is(program string) bool {
	_, known := launchers[program]
	return known
}

// Peel returns the command that a launcher runs. The arguments of inv are the
// launcher's, without its name. The result has no arguments if it runs none.
func Peel(program string, inv text.Invocation) text.Invocation {
	s := launchers[program]
	inv.Env = inv.Env.Clone()
	args := inv.Args
	inv.Args = nil
	operands := s.operands
	for i := 0; i < len(args); i++ {
		arg := args[i]
		variable, value, hasValue := strings.Cut(arg.Text, "=")
		// A word such as $SUDO_OPTS is the command itself only if the command's flags follow.
		mayBeOptions := arg.StartsUnknown() && i+1 < len(args) && !args[i+1].IsFlag() && !args[i+1].StartsUnknown()
		switch {
		case isAmong(arg.Text, s.runsNothing):
			return inv
		case isAmong(arg.Text, s.withValue):
			i++
		case arg.IsFlag():
		case hasValue && text.IsVariableName(variable):
			inv.Env.Set(variable, arg.With(value))
		case operands > 0:
			operands--
		case !mayBeOptions:
			inv.Args = args[i:]
			return inv
		}
	}
	return inv
}

// isAmong also recognizes an option that ends a group of two, as in sudo -Eu.
func isAmong(arg, options string) bool {
	isGroup := len(arg) == 3 && arg[0] == '-' && arg[1] != '-'
	if isGroup {
		arg = "-" + arg[2:]
	}
	return slices.Contains(strings.Fields(options), arg)
}
