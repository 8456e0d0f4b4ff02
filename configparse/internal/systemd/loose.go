package systemd

import (
	"cmp"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/flags"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/text"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
)

// LooseEnvFile is an environment file that no known unit loads.
type LooseEnvFile struct {
	// APIServer and Etcd are how each program is taken to be started, without
	// the program's own name. Each is nil if the file has nothing for it.
	APIServer, Etcd *text.Invocation
	// Findings are the faults of the file. Each invocation carries them too.
	Findings []diag.Finding
}

// ReadLooseEnvFile reads an environment file without its unit. Variables that
// hold flags are taken to be passed in the order of the file.
func ReadLooseEnvFile(doc *text.Document) LooseEnvFile {
	var env text.Environment
	file := LooseEnvFile{Findings: readEnvFile(doc, &env, maybeReadByShell)}
	invocation := func(args []text.Word) *text.Invocation {
		return &text.Invocation{Args: args, Env: env, Source: doc.Source(0), Findings: file.Findings}
	}

	apiServerArgs, etcdArgs := argumentsIn(env)
	isAboutEtcd := func(arg text.Word) bool { return strings.HasPrefix(arg.Text, "--etcd") }
	if slices.ContainsFunc(apiServerArgs, isAboutEtcd) {
		file.APIServer = invocation(apiServerArgs)
	}
	isReadByEtcd := func(name string) bool { return flags.Etcd.Has(flags.OfVariable(name)) }
	if len(etcdArgs) > 0 || slices.ContainsFunc(env.Names(), isReadByEtcd) {
		file.Etcd = invocation(etcdArgs)
	}
	return file
}

// argumentsIn collects the flags that variables such as KUBE_API_ARGS hold.
func argumentsIn(env text.Environment) (apiServer, etcd []text.Word) {
	names := env.Names()
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Compare(env.Expand(a).Source().Line, env.Expand(b).Source().Line)
	})
	for _, name := range names {
		value := env.Expand(name)
		holdsFlags := strings.HasPrefix(strings.TrimSpace(value.Text), "-")
		if !holdsFlags {
			continue
		}
		switch {
		case strings.HasPrefix(name, "KUBE") || strings.Contains(value.Text, "--etcd"):
			apiServer = append(apiServer, splitValue(value)...)
		case strings.HasPrefix(name, "ETCD_") || name == "DAEMON_ARGS":
			etcd = append(etcd, splitValue(value)...)
		}
		if len(apiServer)+len(etcd) > text.MaxArguments {
			break
		}
	}
	return apiServer, etcd
}
