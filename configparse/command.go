package configparse

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/container"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/finding"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/format"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/shell"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/text"
)

// maxShellExpansion bounds what the variables of all scripts together expand to.
const maxShellExpansion = 1 << 20

var (
	etcdBinary = regexp.MustCompile(`^etcd(\d|-v?\d[\w.]*|-wrapper|-events|\.exe)?$`)
	// etcdOtherModes are first arguments with which etcd starts no member.
	etcdOtherModes = []string{"gateway", "grpc-proxy", "--version", "-version", "--help"}

	shells = []string{"sh", "bash", "ash", "dash"}
	// launchers run the command that follows their own arguments.
	launchers = []string{
		"exec", "env", "sudo", "nohup", "nice", "ionice", "chrt", "taskset", "numactl", "setsid",
		"stdbuf", "command", "tini", "dumb-init", "gosu", "go-runner", "kubelet-wrapper", "hyperkube",
	}
	// accountOptions are the options of launchers whose value may well be "etcd".
	accountOptions = []string{"-u", "-g", "--user"}
)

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

	name := path.Base(program.Text)
	switch {
	case slices.Contains(shells, name):
		return l.followShell(cmd)
	case container.IsRuntime(name):
		return l.followContainer(cmd)
	case slices.Contains(launchers, name):
		return l.followLauncher(cmd)
	case name == "k3s":
		return l.unsupported(cmd.Source, "a k3s service, and k3s is out of scope")
	case name == "etcd-manager":
		return skipped(cmd.Source.File, "kops' etcd-manager starts etcd with settings "+
			"that no file holds, so the member is checked only from outside")
	}

	// Even a program named etcd may be a script, as kubespray's docker wrapper is.
	script := l.openScript(program, cmd)
	if script == nil {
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
	case name == nameAPIServer || name == "apiserver":
		return l.add(buildAPIServer(cmd.Invocation), cmd.rank, cmd.pod)
	case etcdBinary.MatchString(name) && startsMember(cmd.Args):
		return l.add(l.buildEtcd(cmd), cmd.rank, cmd.pod)
	case strings.HasSuffix(name, "controller-manager"):
		// It reads --cloud-config as the API server does.
		manager := buildAPIServer(cmd.Invocation)
		l.addCloudUser(name, manager.Program)
		return outcome{Notes: manager.notes}
	}
	return outcome{}
}

func startsMember(etcdArgs []text.Word) bool {
	return len(etcdArgs) == 0 || !slices.Contains(etcdOtherModes, etcdArgs[0].Text)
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

// followLauncher skips the launcher's own arguments, without knowing them, by
// looking for the first word that names a program worth following.
func (l *loader) followLauncher(cmd command) outcome {
	cmd.Env = cmd.Env.Clone()
	for i, arg := range cmd.Args {
		if variable, value, hasValue := strings.Cut(arg.Text, "="); hasValue {
			if text.IsVariableName(variable) {
				cmd.Env.Set(variable, arg.With(value))
			}
			continue
		}
		namesAccount := i > 0 && slices.Contains(accountOptions, cmd.Args[i-1].Text)
		if !namesAccount && isWorthFollowing(path.Base(arg.Text)) {
			cmd.Args = cmd.Args[i:]
			return l.follow(cmd)
		}
	}
	return outcome{}
}

func isWorthFollowing(name string) bool {
	return etcdBinary.MatchString(name) ||
		strings.HasSuffix(name, "apiserver") ||
		strings.HasSuffix(name, "-manager") ||
		slices.Contains(shells, name) ||
		slices.Contains(launchers, name) ||
		container.IsRuntime(name)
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
