package configparse

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/container"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/finding"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/format"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/launcher"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/shell"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/text"
)

// maxShellExpansion bounds what the variables of all scripts together expand to.
const maxShellExpansion = 1 << 20

var shells = []string{"sh", "bash", "ash", "dash"}

// command is an invocation, and how the loader came to it.
type command struct {
	text.Invocation
	rank  rank
	pod   string // namespace/name, for a static pod
	depth int    // the number of wrappers and scripts around it
}

// mayLackVariables reports whether a file of variables was not read. A script
// on its own has an open environment too, but is taken to be complete.
func (c command) mayLackVariables() bool {
	return c.Env.Open && c.rank != rankScript
}

// follow peels wrappers off a command, and takes on the program inside, if any.
func (l *loader) follow(cmd command) outcome {
	switch {
	case len(cmd.Args) == 0:
		return outcome{}
	case cmd.depth > shell.MaxDepth:
		return reported(shell.TooDeep(cmd.Source))
	case len(cmd.Args) > text.MaxArguments:
		err := fmt.Errorf("a command has more than the limit of %d arguments", text.MaxArguments)
		return reported(finding.Unreadable(cmd.Source.File, err))
	}
	program := cmd.Args[0]
	cmd.Args = cmd.Args[1:]
	cmd.depth++

	name := path.Base(text.Unmark(program.Text))
	switch {
	case slices.Contains(shells, name):
		return l.followShell(cmd)
	case container.IsRuntime(name):
		return l.followContainer(cmd)
	case launcher.Is(name):
		cmd.Invocation = launcher.Peel(name, cmd.Invocation)
		return l.follow(cmd)
	case name == "k3s":
		return l.unsupported(cmd.Source, "a k3s service, and k3s is out of scope")
	case name == "etcd-manager":
		return skipped(cmd.Source.File, "kops' etcd-manager starts etcd with settings "+
			"that no file holds, so the member is checked only from outside")
	}

	// Even a program named etcd may be a script, as kubespray's docker wrapper is.
	script := l.openScript(program, cmd)
	if script == nil {
		if strings.Contains(path.Base(program.Text), text.RuntimeMark) {
			name = cmp.Or(programOf(cmd.Args), name)
		}
		return l.addByName(name, cmd)
	}
	out := l.followScriptFile(script, cmd)
	if !out.hasProgram() {
		cmd.Partial = true // the script starts it in a way that could not be followed
		out.merge(l.addByName(name, cmd))
	}
	return out
}

// addByName takes on the command if its program is one that matters here.
func (l *loader) addByName(name string, cmd command) outcome {
	switch {
	case !startsServer(cmd.Args):
		return outcome{}
	case name == nameAPIServer || name == "apiserver":
		return l.add(buildAPIServer(cmd.Invocation), cmd.rank, cmd.pod)
	case etcdBinary.MatchString(name):
		return l.add(l.buildEtcd(cmd), cmd.rank, cmd.pod)
	case strings.HasSuffix(name, "controller-manager"):
		// It reads --cloud-config as the API server does.
		manager := buildAPIServer(cmd.Invocation)
		l.addCloudUser(name, manager.Program)
		return outcome{Notes: manager.notes}
	}
	return outcome{}
}

// buildEtcd allows for ETCD_* variables in files that were not read.
func (l *loader) buildEtcd(cmd command) *builder {
	cmd.Partial = cmd.Partial || cmd.mayLackVariables()
	return buildEtcd(cmd.Invocation, l.files)
}

func (l *loader) followContainer(cmd command) outcome {
	var out outcome
	cmd.Invocation, out.Skips = container.ReadRun(cmd.Invocation, envFiles{l.files})
	out.merge(l.follow(cmd))
	return out
}

// followShell follows "sh FILE" or "sh -c SCRIPT".
func (l *loader) followShell(cmd command) outcome {
	for i, arg := range cmd.Args {
		rest := cmd.Args[i+1:]
		isOption := arg.IsFlag() || arg.Text == "pipefail" // as in -o pipefail
		if !isOption {
			cmd.Args = rest
			if script := l.openScript(arg, cmd); script != nil {
				return l.followScriptFile(script, cmd)
			}
			return outcome{}
		}
		hasOptionC := !strings.HasPrefix(arg.Text, "--") && strings.Contains(arg.Text, "c")
		if hasOptionC && len(rest) > 0 {
			cmd.Args = rest[min(2, len(rest)):] // the word after the script is $0
			return l.followScriptString(rest[0], cmd)
		}
	}
	return outcome{}
}

// openScript returns the text of a program that is really a script, or nil.
func (l *loader) openScript(program text.Word, cmd command) *text.Document {
	hostPath, mounted := cmd.HostPath(program.Text)
	isLookedUpInPath := !strings.Contains(program.Text, "/")
	if isLookedUpInPath || !mounted || hostPath == "" {
		return nil
	}
	if !l.files.Detached && !l.files.hasShebang(hostPath) {
		return nil
	}
	doc, err := l.files.open(hostPath, format.Script)
	if err != nil {
		return nil
	}
	// A wrapper named etcd that runs etcd means the real one, not itself.
	isCaller := doc.Path == program.Source().File
	if isCaller || format.Of(doc) != format.Script {
		return nil
	}
	return doc
}

func (l *loader) followScriptFile(doc *text.Document, caller command) outcome {
	script := l.shellReader().ReadFile(doc, caller.Invocation)
	// Discovery meets scripts that only mention etcd, such as those for backups.
	faultsMatter := !l.discovering && ofInterest.MatchString(doc.Text)
	return l.followScript(script, caller, faultsMatter)
}

func (l *loader) followScriptString(code text.Word, caller command) outcome {
	script := l.shellReader().ReadString(code, caller.Invocation)
	return l.followScript(script, caller, ofInterest.MatchString(code.Text))
}

func (l *loader) shellReader() shell.Reader {
	return shell.Reader{Files: envFiles{l.files}, Wanted: ofInterest, Budget: l.shellBudget}
}

// followScript follows each command of a script. The script's faults go with the
// programs that it starts. If it starts none, they are reported if faultsMatter.
func (l *loader) followScript(script shell.Script, caller command, faultsMatter bool) outcome {
	var out outcome
	out.Skips = script.Skips
	l.shellBudget -= script.Expanded
	if l.shellBudget < 0 {
		err := errors.New("its variables expand to more than the limit of 1 MiB")
		out.Report(finding.Unreadable(caller.Source.File, err))
		return out
	}
	for _, inv := range script.Commands {
		inv.Partial = inv.Partial || caller.mayLackVariables()
		out.merge(l.follow(command{
			Invocation: inv,
			rank:       caller.rank,
			pod:        caller.pod,
			depth:      caller.depth + 1,
		}))
	}
	if !out.hasProgram() && faultsMatter {
		out.Report(script.Findings...)
	}
	return out
}
