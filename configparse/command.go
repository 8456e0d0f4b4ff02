package configparse

import (
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/nodefs"
	"github.com/etcdpreflight/etcdpreflight/internal/release"
)

// invocation is the one model that every format reduces to: a command, its
// environment, and the container around it.
type invocation struct {
	args      []word
	env       environment
	container *Container
	image     string
	user, dir string
	pod       string // namespace/name, for a static pod
	source    diag.Source
	rank      rank
	findings  []diag.Finding
	depth     int
	// vague says that a wrapper may add settings that were not seen.
	vague bool
}

var (
	etcdBinary = regexp.MustCompile(`^etcd(\d|-v?\d[\w.]*|-wrapper|-events|\.exe)?$`)
	shells     = []string{"sh", "bash", "ash", "dash"}
	runtimes   = []string{"docker", "podman", "nerdctl"}
	// launchers pass on the command that follows their own arguments.
	launchers = []string{
		"exec", "env", "sudo", "nohup", "nice", "ionice", "chrt", "taskset", "numactl", "setsid", "stdbuf",
		"command", "tini", "dumb-init", "gosu", "go-runner", "kubelet-wrapper", "hyperkube",
	}
	// dockerSwitches are the options of docker run that take no value.
	dockerSwitches = regexp.MustCompile(`^(-[ditPq]+|--(rm|detach|interactive|tty|privileged|init|read-only|publish-all|replace|oom-kill-disable|no-healthcheck|sig-proxy|quiet))$`)
)

func tooDeep(at diag.Source) diag.Finding {
	return problem(diag.ConfigUnreadable, at, fmt.Sprintf("scripts and wrappers from %s on include each other deeper than the limit of %d", at.File, maxIncludeDepth),
		"Remove the loop, or flatten the scripts.")
}

// run peels wrappers off a command, and records the program inside, if any.
func (l *loader) run(inv invocation) {
	if len(inv.args) == 0 {
		return
	}
	if inv.depth > maxIncludeDepth {
		l.report(tooDeep(inv.source))
		return
	}
	if len(inv.args) > maxArguments {
		l.report(unreadable(inv.source.File, fmt.Errorf("a command has more than the limit of %d arguments", maxArguments)))
		return
	}
	program, name := inv.args[0], path.Base(inv.args[0].text)
	inv.args = inv.args[1:]
	inv.depth++
	switch {
	case slices.Contains(shells, name):
		l.runShell(inv)
	case slices.Contains(runtimes, name):
		l.runContainer(inv)
	case slices.Contains(launchers, name):
		l.runLauncher(inv)
	case name == "k3s":
		l.unsupported(inv.source, "a k3s service, and k3s is out of scope")
	case name == "etcd-manager":
		l.skip(inv.source.File, "kops' etcd-manager starts etcd with settings that no file holds, so the member is checked only from outside")
	case l.runWrapper(program, &inv):
	case name == nameAPIServer || name == "apiserver":
		l.add(l.apiServer(inv), inv)
	case etcdBinary.MatchString(name):
		if len(inv.args) == 0 || !slices.Contains([]string{"gateway", "grpc-proxy", "--version", "-version", "--help"}, inv.args[0].text) {
			l.add(l.etcd(inv), inv)
		}
	case strings.HasSuffix(name, "controller-manager"):
		l.noteCloudUser(name, l.apiServer(inv))
	}
}

func (l *loader) runShell(inv invocation) {
	for i, arg := range inv.args {
		switch {
		case !strings.HasPrefix(arg.text, "-") && arg.text != "pipefail":
			inv.args = inv.args[i+1:]
			l.runWrapper(arg, &inv)
			return
		case !strings.HasPrefix(arg.text, "--") && strings.Contains(arg.text, "c") && i+1 < len(inv.args):
			script := inv.args[i+1]
			inv.args = inv.args[min(i+3, len(inv.args)):]
			l.script(script, nil, inv)
			return
		}
	}
}

func (l *loader) runLauncher(inv invocation) {
	inv.env = inv.env.clone()
	for i, arg := range inv.args {
		name := path.Base(arg.text)
		if variable, value, ok := strings.Cut(arg.text, "="); ok {
			if variableName.MatchString(variable) {
				inv.env.set(variable, arg.with(value))
			}
			continue
		}
		isOptionValue := i > 0 && slices.Contains([]string{"-u", "-g", "--user"}, inv.args[i-1].text)
		if !isOptionValue && (etcdBinary.MatchString(name) || strings.HasSuffix(name, "apiserver") || strings.HasSuffix(name, "-manager") ||
			slices.Contains(slices.Concat(shells, runtimes, launchers), name)) {
			inv.args = inv.args[i:]
			l.run(inv)
			return
		}
	}
}

// runWrapper follows a program that is really a script, such as kubespray's
// docker wrapper. It reports whether the script starts etcd or the API server.
func (l *loader) runWrapper(program word, inv *invocation) bool {
	hostPath, mounted := (&Program{Dir: inv.dir, Container: inv.container}).HostPath(program.text)
	if !mounted || hostPath == "" || !strings.Contains(program.text, "/") || !l.fs.Detached && !l.isScript(hostPath) {
		return false
	}
	doc, err := l.open(hostPath, formatScript)
	if err != nil || doc.path == program.source().File || sniff(doc) != formatScript {
		return false
	}
	before := len(l.candidates)
	l.scriptFile(doc, *inv)
	inv.vague = true
	return len(l.candidates) > before
}

func (l *loader) isScript(name string) bool {
	file, err := l.fs.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	head := make([]byte, 5)
	_, _ = io.ReadFull(file, head) // a short file is no script either
	return strings.HasPrefix(strings.TrimPrefix(string(head), "\ufeff"), "#!")
}

func (l *loader) runContainer(inv invocation) {
	start := slices.IndexFunc(inv.args, func(w word) bool { return w.text == "run" })
	if start < 0 {
		return
	}
	host, args := inv.env, inv.args[start+1:]
	inv.env, inv.user, inv.dir = environment{}, "", "/"
	inv.container = &Container{Mounts: map[string]string{}, OwnNetwork: true}
	var entrypoint []word
	var variables []word
	for ; len(args) > 0 && (strings.HasPrefix(args[0].text, "-") || strings.HasPrefix(args[0].text, runtimeMark) && len(args) > 1 && strings.HasPrefix(args[1].text, "-")); args = args[1:] {
		option, text, attached := strings.Cut(args[0].text, "=")
		value := args[0].with(text)
		if !attached && strings.HasPrefix(option, "-") && !dockerSwitches.MatchString(option) && len(args) > 1 {
			args = args[1:]
			value = args[0]
		}
		switch option {
		case "-v", "--volume":
			parts := strings.Split(value.text, ":")
			inv.container.mount(parts[min(1, len(parts)-1)], parts[0], len(parts) > 1 && !value.marked())
		case "--mount":
			fields := map[string]string{}
			for field := range strings.SplitSeq(value.text, ",") {
				key, text, _ := strings.Cut(field, "=")
				fields[key] = text
			}
			inv.container.mount(fields["target"]+fields["dst"]+fields["destination"], fields["source"]+fields["src"], !value.marked())
		case "--net", "--network":
			inv.container.OwnNetwork = value.text != "host"
		case "-e", "--env":
			variables = append(variables, value)
		case "--env-file":
			l.containerEnvFile(&inv, value)
		case "--entrypoint":
			entrypoint = []word{value}
		}
	}
	for _, variable := range variables {
		if name, text, ok := strings.Cut(variable.text, "="); ok {
			inv.env.set(name, variable.with(text))
		} else if !host.unset(name) {
			inv.env.set(name, host.get(name))
		}
	}
	if len(args) > 0 {
		inv.image = args[0].text
		inv.args = withEntrypoint(args[0], entrypoint, args[1:])
		l.run(inv)
	}
}

func (l *loader) containerEnvFile(inv *invocation, name word) {
	doc, err := l.open(name.text, formatEnv)
	switch {
	case err == nil:
		readDockerEnvFile(doc, &inv.env)
		return
	case errors.Is(err, nodefs.ErrDetached) || name.marked():
		l.skip(unmark.Replace(name.text), "%s loads it, but it is not at hand", inv.source.File)
	default:
		inv.findings = append(slices.Clip(inv.findings), unreadable(name.text, err, name.source()))
	}
	inv.vague = true
}

func (c *Container) mount(target, source string, onHost bool) {
	if !onHost || !path.IsAbs(source) {
		source = ""
	}
	c.Mounts[path.Clean(target)] = source
}

// withEntrypoint supplies the program when the image's own entry point is used.
func withEntrypoint(image word, command, args []word) []word {
	if len(command) == 0 && (len(args) == 0 || strings.HasPrefix(args[0].text, "-")) {
		name, _, _ := strings.Cut(path.Base(image.text), ":")
		name, _, _ = strings.Cut(name, "@")
		for _, arch := range []string{"-amd64", "-arm64", "-arm"} {
			name = strings.TrimSuffix(name, arch)
		}
		command = []word{image.with(strings.TrimPrefix(name, "hardened-"))}
	}
	return slices.Concat(command, args)
}

// imageVersion returns the version in an image's tag, if the image is named for the program.
func imageVersion(image string, names *regexp.Regexp) string {
	name, tag, _ := strings.Cut(path.Base(image), ":")
	if version := release.Parse(tag); version != 0 && names.MatchString(name) {
		return version.String()
	}
	return ""
}
