package configparse

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
)

var podVariable = regexp.MustCompile(`\$\$|\$\([\w.-]+\)`)

// manifest reads a file in the kubelet's directory. Its faults matter only if
// its name says that it should hold etcd or the API server.
func (l *loader) manifest(doc *document, expected bool) {
	roots, bad := parseYAML(doc)
	switch {
	case bad != nil && expected:
		l.report(*bad)
	case len(roots) > 0 && roots[0].get("kind").text() == "Pod":
		l.pod(roots[0])
	case expected && ofPod.MatchString(doc.path):
		l.report(problem(diag.ConfigSyntax, doc.source(1), doc.path+" does not hold a Pod, so the kubelet ignores it",
			"Restore the manifest; it starts with \"apiVersion: v1\" and \"kind: Pod\"."))
	}
}

var ofPod = regexp.MustCompile(`/(etcd|kube-apiserver)\.\w+$`)

func (l *loader) pod(root node) {
	spec := root.get("spec")
	containers := spec.get("containers").items()
	if len(containers) == 0 {
		l.report(problem(diag.ConfigSyntax, spec.source(), fmt.Sprintf("the pod in %s has no containers; the file may have lost its indentation", root.doc.path),
			"Copy the original file again, with its indentation."))
		return
	}
	volumes := map[string]string{}
	for _, volume := range spec.get("volumes").items() {
		volumes[volume.get("name").text()] = volume.get("hostPath", "path").text()
	}
	hosts := map[string]string{}
	for _, alias := range spec.get("hostAliases").items() {
		for _, name := range alias.get("hostnames").items() {
			hosts[name.text()] = alias.get("ip").text()
		}
	}
	for _, container := range containers[:min(len(containers), maxPrograms)] {
		inv := invocation{
			image: container.get("image").text(), dir: cmp.Or(container.get("workingDir").text(), "/"),
			pod:    cmp.Or(root.get("metadata", "namespace").text(), "default") + "/" + root.get("metadata", "name").text(),
			source: container.source(), rank: rankPod,
			container: &Container{Mounts: map[string]string{}, Hosts: hosts},
			user:      cmp.Or(container.get("securityContext", "runAsUser").text(), spec.get("securityContext", "runAsUser").text()),
		}
		for _, mount := range container.get("volumeMounts").items() {
			source, declared := volumes[mount.get("name").text()]
			if !declared && len(inv.findings) == 0 {
				inv.findings = append(inv.findings, problem(diag.ConfigInvalid, mount.source(),
					fmt.Sprintf("the kubelet refuses the pod: it mounts the volume %q, which is not under volumes", mount.get("name").text()),
					"Add the volume, or correct its name."))
			}
			if sub := mount.get("subPath").text(); source != "" && sub != "" {
				source += "/" + sub
			}
			inv.container.mount(mount.get("mountPath").text(), source, true)
		}
		podEnvironment(&inv, container)
		command, args := podArguments(&inv, container.get("command")), podArguments(&inv, container.get("args"))
		inv.args = withEntrypoint(container.get("image").word(), command, args)
		before := len(l.candidates)
		l.run(inv)
		if shared, _ := spec.get("hostNetwork").boolean(); !shared && len(l.candidates) > before {
			l.candidates[before].noteOwnNetwork()
		}
	}
}

// noteOwnNetwork warns of a member that is set to listen on the host's addresses from a pod that lacks them.
func (p *Program) noteOwnNetwork() {
	listen := p.Settings["listen-client-urls"]
	if listen.Known() && !slices.ContainsFunc(address.List(listen.Value), func(url string) bool { return address.Of(url).Wildcard() }) {
		p.Findings = append(p.Findings, caution(diag.ConfigAddressNotLocal, listen.At(""),
			"the pod lacks hostNetwork, so the addresses that etcd listens on are not the host's", "Set hostNetwork: true in the pod's spec."))
	}
}

func podEnvironment(inv *invocation, container node) {
	inv.env.open = container.get("envFrom").present()
	for _, variable := range container.get("env").items() {
		name, value := variable.get("name").text(), variable.get("value")
		w := expandPodVariables(value.word(), inv.env)
		if variable.get("valueFrom").present() {
			w = variable.word().with(runtimeMark + "$(" + name + ")")
		}
		needString(inv, value)
		inv.env.set(name, w)
	}
}

func podArguments(inv *invocation, list node) []word {
	var args []word
	items := list.items()
	for _, item := range items[:min(len(items), maxArguments+1)] {
		needString(inv, item)
		if text, _, folded := strings.Cut(item.text(), " - --"); folded && strings.HasPrefix(text, "--") {
			at := item.doc.source(item.Line + 1)
			inv.findings = append(slices.Clip(inv.findings), problem(diag.ConfigSyntax, at,
				"a flag is indented deeper than the one above it, so YAML joins the two into one argument", "Indent all items of the list alike."))
			inv.vague = true
			continue
		}
		args = append(args, expandPodVariables(item.word(), inv.env))
	}
	return args
}

func needString(inv *invocation, value node) {
	if !value.isString() && !slices.ContainsFunc(inv.findings, func(f diag.Finding) bool { return f.Code == diag.ConfigSyntax }) {
		inv.findings = append(inv.findings, problem(diag.ConfigSyntax, value.source(),
			"the kubelet refuses the pod: YAML does not read this value as a string", "Put the value in quotes."))
	}
}

// expandPodVariables leaves a reference to an undefined variable as it is, like the kubelet.
func expandPodVariables(w word, env environment) word {
	return substitute(w, podVariable, func(match string) word {
		if match == "$$" {
			return word{text: "$"}
		}
		if value, ok := env.vars[match[2:len(match)-1]]; ok {
			return value
		}
		if env.open {
			return word{text: runtimeMark + match}
		}
		return word{text: match}
	})
}
