package configparse

import (
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/internal/release"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

var urlFlags = []string{
	"listen-client-urls", "listen-client-http-urls", "listen-peer-urls", "listen-metrics-urls",
	"advertise-client-urls", "initial-advertise-peer-urls",
}

// etcd follows etcdmain's parse and embed.Config.Validate.
func (v *validation) etcd() {
	version, label := v.version(release.NewestEtcd)
	// From here on, only what this version reads counts.
	read := *v.Program
	read.Settings = map[string]Setting{}
	for _, flag := range v.flags() {
		_, listed := etcdFlags[flag]
		if (listed || version.Line() <= release.NewestEtcd) && v.known(flag, etcdFlags, version, label) {
			read.Settings[flag] = v.Settings[flag]
		}
	}
	v.Program = &read
	v.shadowed(version, label)
	v.urls(version)
	v.listeners("", "listen-client-urls", "listen-client-http-urls", "listen-metrics-urls")
	v.listeners("peer-", "listen-peer-urls")
	v.timing()
	v.choices()
	v.exclusions()
	if v.Enabled("force-new-cluster") {
		v.refuse(diag.ConfigConflict, "--force-new-cluster is set, so each start of etcd drops all other members from the cluster",
			"Delete --force-new-cluster once the recovery is over.", "force-new-cluster").Severity = diag.Warning
	}
}

func (v *validation) shadowed(version release.Version, label string) {
	for _, name := range slices.Sorted(maps.Keys(v.Env)) {
		flag, variable := flagOfVariable(name), v.Env[name]
		s, set := v.Settings[flag]
		if !set || version.Before(3, 4, 0) && s.Value == variable.Value {
			continue
		}
		f := v.refuse(diag.ConfigConflict, fmt.Sprintf("--%s and %s are both set, and %s exits on that even when they agree", flag, name, label),
			fmt.Sprintf("Delete either the flag%s or the variable%s.", words.In(v.Source.File), words.In(variable.File)), flag)
		if s.Source == variable.Source {
			f.Evidence[0] = diag.Source{File: v.Source.File, Line: v.Source.Line, Text: "--" + flag}
		}
		f.Evidence = append(f.Evidence, variable.At(""))
		if version.Before(3, 4, 0) {
			f.Code, f.Severity, f.Summary = diag.ConfigIgnored, diag.Warning, fmt.Sprintf("%s has no effect, because --%s is set too", name, flag)
		} else if s.Value == variable.Value && s.Source != variable.Source && s.Alone {
			f.Edits = s.Replace(s.Value, "")
		}
	}
}

func (v *validation) urls(version release.Version) {
	for _, flag := range urlFlags {
		s := v.Settings[flag]
		if !s.Known() {
			continue
		}
		for raw := range strings.SplitSeq(s.Value, ",") {
			// Older releases wrote IPv4 in brackets, which the Go of their day accepted.
			if a, err := address.Parse(strings.TrimSpace(raw)); err == nil && !strings.Contains(a.Host, ":") {
				raw = strings.NewReplacer("[", "", "]", "").Replace(raw)
			}
			u, err := address.ServerURL(raw)
			switch {
			case err != nil:
			case strings.HasPrefix(u.Scheme, "unix"):
			case strings.HasPrefix(flag, "listen") && u.Hostname() != "localhost" && net.ParseIP(u.Hostname()) == nil && !version.Before(3, 2, 0):
				err = errors.New("a listen URL needs an IP address or localhost")
			case u.Hostname() == "":
				err = errors.New("it has no host")
			}
			if err != nil {
				f := v.refuse(diag.ConfigInvalid, fmt.Sprintf("etcd exits on %q in --%s: %v", raw, flag, err), fmt.Sprintf("Correct --%s%s.", flag, words.In(s.File)), flag)
				if trimmed := strings.TrimSuffix(raw, "/"); trimmed != raw && address.Of(raw).String() == trimmed {
					f.Fix, f.Edits = fmt.Sprintf("Write %s%s.", trimmed, words.In(s.File)), s.Replace(raw, trimmed)
				}
				break
			}
		}
	}
	if s := v.Settings["listen-client-urls"]; s.Value != "" && s.Origin != OriginFile && v.lacks("advertise-client-urls") && v.Get("proxy").Value != "on" {
		v.refuse(diag.ConfigInvalid, "etcd exits because --listen-client-urls is set and --advertise-client-urls is not",
			fmt.Sprintf("Set --advertise-client-urls%s to the URL that clients use.", words.In(s.File)), "listen-client-urls", "advertise-client-urls")
	}
	v.sharedPorts()
}

func (v *validation) sharedPorts() {
	type listener struct {
		flag string
		address.Address
	}
	var taken []listener
	for _, flag := range urlFlags[:4] {
		urls := address.List(v.Get(flag).Value)
		for _, raw := range urls[:min(len(urls), maxEndpoints)] {
			a, err := address.Parse(raw)
			if err != nil || a.Port == "0" || v.Get(flag).Unknown {
				continue
			}
			for _, other := range taken {
				// One client address may serve both schemes.
				if other.Port == a.Port && (other.Host == a.Host && other.flag != flag || other.Host != a.Host && (other.Wildcard() || a.Wildcard())) && !v.Enabled("socket-reuse-port") {
					v.refuse(diag.ConfigInvalid, fmt.Sprintf("etcd cannot bind both %s of --%s and %s of --%s", other.HostPort(), other.flag, a.HostPort(), flag),
						"Give each listener a port of its own, or delete the address that the wildcard already covers.", slices.Compact([]string{flag, other.flag})...)
					return
				}
			}
			taken = append(taken, listener{flag, a})
		}
	}
}

// listeners checks that each https listener has a certificate.
func (v *validation) listeners(prefix string, flags ...string) {
	cert, key := prefix+"cert-file", prefix+"key-file"
	for _, flag := range flags {
		s := v.Get(flag)
		if !slices.ContainsFunc(address.List(s.Value), func(raw string) bool { return address.Of(raw).Secure() }) {
			continue
		}
		if v.lacks(cert) && v.lacks(key) && !v.Enabled(prefix+"auto-tls") {
			f := v.refuse(diag.ConfigInvalid, fmt.Sprintf("etcd exits because --%s has an https URL, and --%s and --%s are not set", flag, cert, key),
				fmt.Sprintf("Set --%s and --%s%s.", cert, key, words.In(s.File)), flag, cert)
			if s.Origin == OriginEnv && v.Dir == "" && v.Source.Line == 0 {
				f.Severity, f.Summary = diag.Warning, f.Summary+", unless its unit adds them"
			}
		}
		v.pair(cert, key)
		v.pair(prefix+"client-cert-file", prefix+"client-key-file")
		return
	}
}

func (v *validation) timing() {
	heartbeat, err1 := strconv.ParseUint(v.Get("heartbeat-interval").Value, 0, 32)
	election, err2 := strconv.ParseUint(v.Get("election-timeout").Value, 0, 32)
	if err1 == nil && err2 == nil && !v.Partial && (heartbeat == 0 || election < 5*heartbeat || election > 50_000) {
		v.refuse(diag.ConfigInvalid, fmt.Sprintf("etcd exits on --election-timeout=%d with --heartbeat-interval=%d", election, heartbeat),
			"Set a heartbeat above 0, and an election timeout of at least five heartbeats and at most 50000.", "election-timeout", "heartbeat-interval")
	}
	if s := v.Settings["auto-compaction-retention"]; s.Known() {
		_, notNumber := strconv.ParseUint(s.Value, 10, 63)
		if _, notDuration := time.ParseDuration(s.Value); notNumber != nil && notDuration != nil {
			v.refuse(diag.ConfigInvalid, fmt.Sprintf("etcd exits because --auto-compaction-retention is %q", s.Value),
				"Set it to a number of hours, or a duration such as 30m.", "auto-compaction-retention")
		}
	}
}

func (v *validation) choices() {
	for _, flag := range slices.Sorted(maps.Keys(etcdChoices)) {
		if s := v.Settings[flag]; s.Known() && !slices.Contains(etcdChoices[flag], s.Value) {
			v.refuse(diag.ConfigInvalid, fmt.Sprintf("etcd exits because --%s is %q", flag, s.Value),
				fmt.Sprintf("Set --%s to %s.", flag, strings.Join(etcdChoices[flag], " or ")), flag)
		}
	}
	if s := v.Settings["cipher-suites"]; s.Known() {
		suites := append(tls.CipherSuites(), tls.InsecureCipherSuites()...)
		for _, name := range address.List(s.Value) {
			if !slices.ContainsFunc(suites, func(suite *tls.CipherSuite) bool {
				return suite.Name == name || strings.HasSuffix(name, "POLY1305") && suite.Name == name+"_SHA256"
			}) {
				v.refuse(diag.ConfigInvalid, fmt.Sprintf("etcd exits on the unknown cipher suite %q", name), "Use Go's names for cipher suites, which start with TLS_.", "cipher-suites")
				break
			}
		}
	}
}

func (v *validation) exclusions() {
	exclude := func(a, b string) {
		if v.Settings[a].Value != "" && v.Settings[b].Value != "" {
			v.refuse(diag.ConfigInvalid, fmt.Sprintf("etcd exits because --%s and --%s exclude each other", a, b), fmt.Sprintf("Delete --%s or --%s.", a, b), a, b)
		}
	}
	exclude("initial-cluster", v.usesDiscovery())
	exclude("peer-cert-allowed-cn", "peer-cert-allowed-hostname")
	for _, flag := range v.flags() {
		if renamed, ok := strings.CutPrefix(flag, "experimental-"); ok {
			exclude(flag, renamed)
		}
	}
	if v.Settings["tls-min-version"].Value == "TLS1.3" {
		exclude("tls-min-version", "cipher-suites")
		if v.Settings["tls-max-version"].Value == "TLS1.2" {
			exclude("tls-min-version", "tls-max-version")
		}
	}
}
