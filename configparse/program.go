package configparse

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/nodefs"
	"github.com/etcdpreflight/etcdpreflight/internal/redact"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

var (
	etcdImage      = regexp.MustCompile(`etcd`)
	apiServerImage = regexp.MustCompile(`apiserver|hyperkube|kubernetes`)
	keptVariables  = []string{"HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "GRPC_ENFORCE_ALPN_ENABLED", "ETCDCTL_CACERT", "ETCDCTL_CERT", "ETCDCTL_KEY"}
)

// given is a value before its place is looked up, which only the winners of repeats need.
type given struct {
	key    string // as spelled: --etcd_servers, ETCD_NAME
	value  word
	origin Origin
}

func newProgram(name string, inv invocation, image *regexp.Regexp) *Program {
	p := &Program{
		Name: name, Source: inv.source, Settings: map[string]Setting{},
		Version: imageVersion(inv.image, image), User: inv.user, Dir: inv.dir, Container: inv.container,
		Partial: inv.vague, Findings: slices.Clone(inv.findings),
	}
	for _, name := range keptVariables {
		if value, ok := inv.env.vars[name]; ok {
			p.setEnv(name, value)
		}
	}
	return p
}

func (p *Program) setEnv(name string, value word) {
	if p.Env == nil {
		p.Env = map[string]Setting{}
	}
	p.Env[name] = value.setting(name, OriginEnv)
}

// set records a value, and says so if part of it is missing.
func (l *loader) set(p *Program, flag string, g given) {
	s := g.value.setting(g.key, g.origin)
	if redact.SecretName(flag) && !strings.Contains(g.value.text, unsetMark) && !strings.Contains(g.value.text, "{{") {
		s.Unknown = g.value.marked() // a secret may well hold a "$"
	}
	if p.Name == nameEtcd && strings.Count(s.Value, ",") >= maxEndpoints {
		p.Settings[flag] = Setting{Value: words.Clip(s.Value, 80), Source: diag.Source{File: s.File, Line: s.Line}, Origin: s.Origin, Unknown: true}
		p.Findings = append(p.Findings, tooLong(flag, p.Settings[flag].Source))
		return
	}
	p.Settings[flag] = s
	switch {
	case !s.Unknown:
	case strings.Contains(g.value.text, runtimeMark):
		l.skip(p.Name+" --"+flag, "its value, at %s, is known only on the running system", s.Source)
	default:
		at, missing := s.At(""), placeholder.FindString(s.Value)
		if redact.SecretName(flag) {
			at.Text, missing = "", "a placeholder"
		}
		p.Findings = append(p.Findings, problem(diag.ConfigUnresolved, at,
			fmt.Sprintf("--%s holds %s, which nothing fills in", flag, missing),
			fmt.Sprintf("Put the real value in the place of %s, or define the variable where %s is started.", missing, p.Name)))
	}
}

// stray handles an argument that is no flag.
func (l *loader) stray(p *Program, arg word, after string) {
	if strings.HasPrefix(arg.text, runtimeMark) {
		p.Partial = true
		l.skip(p.Name+" arguments", "%s, at %s, is known only on the running system", unmark.Replace(arg.text), arg.source())
		return
	}
	text := unmark.Replace(arg.text)
	if redact.SecretName(after) {
		text = redact.Mark
	}
	at, ok := arg.place(text)
	if !ok {
		at = arg.source()
	}
	code, fix := diag.ConfigInvalid, "Delete it, or join it to its flag; a list holds no spaces."
	switch {
	case placeholder.MatchString(text):
		code, fix = diag.ConfigUnresolved, "Put the real flags in its place, or define the variable; systemd splits $NAME into words but not ${NAME}."
	case etcdFlags[after].kind == kindBool:
		fix = fmt.Sprintf("Write --%s=%s: a boolean flag takes its value only after an equals sign.", after, text)
	case strings.HasPrefix(text, "–") || strings.HasPrefix(text, "—"):
		code, fix = diag.ConfigSyntax, "Type two plain hyphens in the place of the typographic dash."
	}
	p.Findings = append(p.Findings, problem(code, at, fmt.Sprintf("%s exits on the argument %q, which is not a flag", p.Name, words.Clip(text, 80)), fix))
}

// cutFlag splits an argument at its equals sign.
func cutFlag(arg word) (key, name string, value word, attached bool) {
	key, text, attached := strings.Cut(arg.text, "=")
	return key, strings.TrimPrefix(strings.TrimPrefix(key, "-"), "-"), arg.with(text), attached
}

func joined(flag, value word) word {
	out := value.with("")
	out.append(flag.with(value.text))
	return out
}

// etcd applies etcd's precedence: a config file alone, or else flags and ETCD_* variables.
func (l *loader) etcd(inv invocation) *Program {
	p := newProgram(nameEtcd, inv, etcdImage)
	p.Partial = p.Partial || inv.env.open && inv.rank != rankScript
	values, strangers := l.etcdArguments(p, inv.args), 0
	for _, name := range slices.Sorted(maps.Keys(inv.env.vars)) {
		flag, value := flagOfVariable(name), inv.env.vars[name]
		if _, known := etcdFlags[flag]; !known || flag == "version" {
			if strings.HasPrefix(name, "ETCD_") && strangers < maxFindingsPerFile {
				strangers++
				p.noteMisspeltVariable(name, value)
			}
		} else if _, shadowed := values[flag]; shadowed {
			p.setEnv(name, value)
		} else if value.text != "" {
			values[flag] = given{name, value, OriginEnv}
		}
	}
	file, hasFile := values["config-file"]
	if hasFile = hasFile && file.value.text != ""; hasFile {
		l.set(p, "config-file", file)
		l.configFile(p)
	}
	var ignored []string
	var evidence []diag.Source
	for _, flag := range slices.Sorted(maps.Keys(values)) {
		g := values[flag]
		_, known := etcdFlags[flag]
		if !hasFile || !known {
			l.set(p, flag, g)
		} else if flag != "config-file" && p.Get(flag).Value != g.value.text && !p.Partial {
			ignored = append(ignored, g.key)
			at := g.value.setting(g.key, g.origin).Source
			at.Text = g.key
			evidence = append(evidence, at)
		}
	}
	if hasFile {
		p.noteIgnored(ignored, evidence)
	}
	return p
}

func (p *Program) noteIgnored(keys []string, evidence []diag.Source) {
	maps.DeleteFunc(p.Env, func(name string, _ Setting) bool { return strings.HasPrefix(name, "ETCD_") })
	if len(keys) == 0 {
		return
	}
	file := p.Settings["config-file"]
	f := caution(diag.ConfigIgnored, file.At(""),
		fmt.Sprintf("with --config-file, etcd reads %s alone and ignores %s", file.Value, words.List(keys)),
		fmt.Sprintf("Move these settings into %s, or delete them.", file.Value))
	f.Evidence = append(evidence, f.Evidence...)
	// Debian's own unit sets these two, whatever else is used.
	if !slices.ContainsFunc(keys, func(key string) bool { return key != "ETCD_NAME" && key != "ETCD_DATA_DIR" }) {
		f.Severity = diag.Info
	}
	p.Findings = append(p.Findings, f)
}

// etcdArguments follows Go's flag package.
func (l *loader) etcdArguments(p *Program, args []word) map[string]given {
	values := map[string]given{}
	unknown, previous := 0, ""
	for i := 0; i < len(args); i++ {
		key, flag, value, attached := cutFlag(args[i])
		if key == "--" {
			continue
		}
		if !strings.HasPrefix(key, "-") {
			if l.stray(p, args[i], previous); !p.Partial {
				break
			}
			continue
		}
		info, known := etcdFlags[flag]
		switch {
		case attached:
		case info.kind == kindBool || !known && (i+1 == len(args) || strings.HasPrefix(args[i+1].text, "-")):
			value = args[i].with("true")
		case i+1 == len(args):
			p.Findings = append(p.Findings, problem(diag.ConfigInvalid, args[i].with("true").setting(key, OriginFlag).Source,
				fmt.Sprintf("etcd exits because %s has no value", key), "Give the flag a value, or delete it."))
			continue
		default:
			i++
			value = joined(args[i-1], args[i])
		}
		if !known {
			if unknown++; unknown > maxFindingsPerFile {
				continue
			}
		}
		values[flag], previous = given{key, value, OriginFlag}, flag
	}
	return values
}

func (p *Program) noteMisspeltVariable(name string, value word) {
	flag := flagOfVariable(name)
	if flag == "" || flag == "version" {
		return
	}
	if near := nearest(flag, maps.Keys(etcdFlags)); near != "" && near != "version" {
		at := value.source()
		at.Text = name
		f := problem(diag.ConfigIgnored, at, fmt.Sprintf("etcd knows no variable %s, and only warns about it", name),
			fmt.Sprintf("Rename it to %s, if that was meant.", variableOfFlag(near)))
		f.Severity = diag.Info
		p.Findings = append(p.Findings, f)
	}
}

func (l *loader) configFile(p *Program) {
	file := p.Settings["config-file"]
	hostPath, mounted := p.HostPath(file.Value)
	if hostPath == "" && l.fs.Detached {
		hostPath = file.Value
	}
	doc, err := l.open(hostPath, formatEtcdYAML)
	switch {
	case err == nil && (mounted || l.fs.Detached):
		l.etcdYAML(p, doc)
		return
	case file.Unknown:
	case errors.Is(err, nodefs.ErrDetached) || hostPath == "":
		l.skip(file.Value, "etcd reads all its settings from it, but it is not at hand")
	case !mounted:
		p.Findings = append(p.Findings, unreadable(file.Value, errors.New("it is outside the container's mounts"), file.At("")))
	default:
		p.Findings = append(p.Findings, unreadable(hostPath, err, file.At("")))
	}
	p.Partial = true
}

// apiServer keeps the flags that bear on etcd, as pflag reads them.
func (l *loader) apiServer(inv invocation) *Program {
	p := newProgram(nameAPIServer, inv, apiServerImage)
	values := map[string]given{}
	previous := ""
	for i := 0; i < len(inv.args); i++ {
		arg := inv.args[i]
		key, flag, value, attached := cutFlag(arg)
		if !strings.HasPrefix(key, "-") {
			// Without a table of all its flags, a word after another one may be that flag's value.
			if previous != "" || strings.HasPrefix(arg.text, runtimeMark) || strings.Contains(key, "–etcd") || strings.Contains(key, "—etcd") {
				l.stray(p, arg, previous)
			}
			previous = ""
			continue
		}
		flag, previous = strings.ReplaceAll(flag, "_", "-"), ""
		if _, known := apiServerFlags[flag]; !known && (!strings.HasPrefix(flag, "etcd") || len(values) > len(apiServerFlags)+maxFindingsPerFile) {
			continue
		}
		if !attached && i+1 < len(inv.args) && !strings.HasPrefix(inv.args[i+1].text, "--") {
			i++
			value = joined(arg, inv.args[i])
		}
		if earlier, repeated := values[flag]; repeated && strings.HasPrefix(flag, "etcd-servers") {
			earlier.value.append(value.with("," + value.text))
			value = earlier.value
		}
		values[flag], previous = given{key, value, OriginFlag}, flag
	}
	for _, flag := range slices.Sorted(maps.Keys(values)) {
		l.set(p, flag, values[flag])
	}
	p.Source.File = cmp.Or(p.Source.File, p.Settings["etcd-servers"].File)
	return p
}
