package configparse

import (
	"crypto/tls"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/flags"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/internal/release"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
)

// etcd's bounds on --election-timeout.
const (
	minHeartbeatsPerElection = 5
	maxElectionMilliseconds  = 50_000
)

// checkEtcd follows etcdmain's parse and embed.Config.Validate.
func (v *validation) checkEtcd() {
	// A release newer than the table may have flags that it lacks.
	tableIsComplete := v.version.Line() <= release.NewestEtcd
	for _, flag := range v.flagNames() {
		if tableIsComplete || v.table.Has(flag) {
			v.checkFlag(flag)
		}
	}
	v.checkMalformedKeys()
	v.dropUnreadSettings()

	v.checkShadowedVariables()
	v.checkURLs()
	v.checkAdvertised()
	v.checkSharedPorts()
	v.checkListenerTLS("", clientListenFlags)
	v.checkListenerTLS("peer-", peerListenFlags)
	v.checkElectionTimeout()
	v.checkRetention()
	v.checkChoices()
	v.checkDiscoveryFallback()
	v.checkCipherSuites()
	v.checkExclusions()
	v.checkForceNewCluster()
}

// isMalformedKey recognizes what reading found about a key of the config file that only some versions have.
func isMalformedKey(f diag.Finding) bool {
	return f.Code == diag.ConfigInvalid && len(f.Flags) == 1 && len(f.Evidence) > 0 && flags.Etcd.Has(f.Flags[0])
}

// checkMalformedKeys passes on those that this version reads. It ignores the others, whatever their value.
func (v *validation) checkMalformedKeys() {
	for _, f := range v.Findings {
		if isMalformedKey(f) && v.table.HasIn(f.Flags[0], v.version) {
			f.Flags = nil
			v.add(f)
		}
	}
}

// dropUnreadSettings goes on with a copy of the program that has only the
// settings which its version reads.
func (v *validation) dropUnreadSettings() {
	program := *v.Program
	program.Settings = maps.Clone(v.Settings)
	maps.DeleteFunc(program.Settings, func(flag string, _ Setting) bool {
		return !v.table.HasIn(flag, v.version)
	})
	v.Program = &program
}

// checkShadowedVariables looks for a flag that is set along with its variable.
// Before 3.4 the flag wins, and from then on etcd exits.
func (v *validation) checkShadowedVariables() {
	for _, name := range slices.Sorted(maps.Keys(v.Env)) {
		flag := flags.OfVariable(name)
		if !v.has(flag) {
			continue
		}
		flagWins := v.version.Before(3, 4, 0)
		s, variable := v.Settings[flag], v.Env[name]
		mayAgree := s.Value == variable.Value || s.Unknown || variable.Unknown
		switch {
		case !flagWins:
			v.add(v.conflictingVariable(name, flag))
		case !mayAgree:
			v.add(v.ignoredVariable(name, flag))
		}
	}
}

func (v *validation) conflictingVariable(name, flag string) diag.Finding {
	summary := fmt.Sprintf("--%s and %s are both set, and %s exits on that even when they agree",
		flag, name, v.label)
	f := v.shadowError(diag.ConfigConflict, summary, name, flag)
	s, variable := v.Settings[flag], v.Env[name]
	if v.Generated && s.Origin == OriginDefault {
		f.Fix = fmt.Sprintf("Move the value from extraEnvs to extraArgs, as %s: kubeadm always writes that flag.", flag)
		slices.Reverse(f.Evidence) // only the variable has a line of its own
	}
	isRedundant := s.Value == variable.Value && !variable.Unknown && s.Source != variable.Source
	if isRedundant && s.Alone {
		f.Edits = s.Replace(s.Value, "")
	}
	return f
}

func (v *validation) ignoredVariable(name, flag string) diag.Finding {
	summary := fmt.Sprintf("%s has no effect, because --%s is set too", name, flag)
	f := v.shadowError(diag.ConfigIgnored, summary, name, flag)
	f.Severity = diag.Warning
	f.Flags = []string{flag}
	return f
}

// shadowError returns an error with the places of a flag and of its variable.
func (v *validation) shadowError(code diag.Code, summary, name, flag string) diag.Finding {
	variable := v.Env[name]
	fix := fmt.Sprintf("Delete either the flag%s or the variable%s.",
		words.In(v.Source.File), words.In(variable.File))
	f := v.flagError(code, summary, fix, flag)
	// With --name=${ETCD_NAME}, the flag's value leads to the variable's line.
	if v.Settings[flag].Source == variable.Source {
		f.Evidence[0] = diag.Source{File: v.Source.File, Line: v.Source.Line, Text: "--" + flag}
	}
	f.Evidence = append(f.Evidence, variable.At(""))
	return f
}

func (v *validation) checkElectionTimeout() {
	heartbeat, heartbeatErr := strconv.ParseUint(v.Get("heartbeat-interval").Value, 0, 32)
	election, electionErr := strconv.ParseUint(v.Get("election-timeout").Value, 0, 32)
	isUnknown := v.Get("heartbeat-interval").Unknown || v.Get("election-timeout").Unknown
	if heartbeatErr != nil || electionErr != nil || isUnknown {
		return
	}
	tooShort := election < minHeartbeatsPerElection*heartbeat
	tooLong := election > maxElectionMilliseconds
	if heartbeat == 0 || tooShort || tooLong {
		v.refuse(
			fmt.Sprintf("etcd exits on --election-timeout=%d with --heartbeat-interval=%d",
				election, heartbeat),
			"Set a heartbeat above 0, and an election timeout of at least five heartbeats and at most 50000.",
			"election-timeout", "heartbeat-interval")
	}
}

func (v *validation) checkRetention() {
	s := v.Settings["auto-compaction-retention"]
	_, numberErr := strconv.ParseUint(s.Value, 10, 63)
	_, durationErr := time.ParseDuration(s.Value)
	if s.Known() && numberErr != nil && durationErr != nil {
		v.refuse(
			fmt.Sprintf("etcd exits because --auto-compaction-retention is %q", s.Value),
			"Set it to a number of hours, or a duration such as 30m.",
			"auto-compaction-retention")
	}
}

func (v *validation) checkChoices() {
	for _, flag := range v.flagNames() {
		s := v.Settings[flag]
		choices := flags.Choices(flag)
		if len(choices) > 0 && s.Known() && !slices.Contains(choices, s.Value) {
			v.refuse(
				fmt.Sprintf("etcd exits because --%s is %q", flag, s.Value),
				fmt.Sprintf("Set --%s to %s.", flag, strings.Join(choices, " or ")),
				flag)
		}
	}
}

// checkDiscoveryFallback follows a rule that etcd applies only to flags and variables.
func (v *validation) checkDiscoveryFallback() {
	s := v.Settings["discovery-fallback"]
	asksForProxy := s.Known() && s.Value == "proxy" && s.Origin != OriginFile
	if asksForProxy && !v.version.Before(3, 6, 0) {
		v.refuse(
			fmt.Sprintf("%s exits on --discovery-fallback=proxy, as the v2 proxy was removed in 3.6", v.label),
			"Delete the setting.",
			"discovery-fallback")
	}
}

func (v *validation) checkCipherSuites() {
	s := v.Settings["cipher-suites"]
	if !s.Known() {
		return
	}
	for _, name := range address.List(s.Value) {
		if !isCipherSuite(name) {
			v.refuse(
				fmt.Sprintf("etcd exits on the unknown cipher suite %q", name),
				"Use Go's names for cipher suites, which start with TLS_.",
				"cipher-suites")
			return
		}
	}
}

func isCipherSuite(name string) bool {
	// etcd still accepts Go's earlier names for the ChaCha20 suites.
	if strings.HasSuffix(name, "POLY1305") {
		name += "_SHA256"
	}
	suites := slices.Concat(tls.CipherSuites(), tls.InsecureCipherSuites())
	return slices.ContainsFunc(suites, func(suite *tls.CipherSuite) bool { return suite.Name == name })
}

func (v *validation) checkExclusions() {
	v.refuseBoth("initial-cluster", v.discoveryFlag())
	v.refuseBoth("peer-cert-allowed-cn", "peer-cert-allowed-hostname")
	for _, flag := range v.flagNames() {
		if stable, isExperimental := strings.CutPrefix(flag, "experimental-"); isExperimental {
			v.refuseBoth(flag, stable)
			v.refuseBesideGate(flag)
		}
	}
	if v.Settings["tls-min-version"].Value != "TLS1.3" {
		return
	}
	v.refuseBoth("tls-min-version", "cipher-suites") // the suites of TLS 1.3 cannot be chosen
	if v.Settings["tls-max-version"].Value == "TLS1.2" {
		v.refuseBoth("tls-min-version", "tls-max-version")
	}
}

// refuseBoth reports two flags that exclude each other, if both are set.
func (v *validation) refuseBoth(a, b string) {
	if !v.states(a) || !v.states(b) {
		return
	}
	fix := fmt.Sprintf("Delete --%s or --%s.", a, b)
	if v.Generated && v.Settings[b].Origin == OriginDefault {
		fix = fmt.Sprintf("Delete --%s: kubeadm writes --%s itself.", a, b)
	}
	v.refuse(fmt.Sprintf("etcd exits because --%s and --%s exclude each other", a, b), fix, a, b)
}

// refuseBesideGate reports a flag that is set along with the feature gate that replaces it.
func (v *validation) refuseBesideGate(flag string) {
	gate := flags.FeatureGate(flag)
	setsGate := gate != "" && strings.Contains(","+v.Settings["feature-gates"].Value, ","+gate+"=")
	if setsGate && v.states(flag) && v.states("feature-gates") {
		v.refuse(
			fmt.Sprintf("etcd exits because both --%s and the feature gate %s are set", flag, gate),
			fmt.Sprintf("Delete --%s.", flag),
			flag, "feature-gates")
	}
}

func (v *validation) checkForceNewCluster() {
	if !v.states("force-new-cluster") || !v.Enabled("force-new-cluster") {
		return
	}
	f := v.flagError(diag.ConfigConflict,
		"--force-new-cluster is set, so each start of etcd drops all other members from the cluster",
		"Delete --force-new-cluster once the recovery is over.",
		"force-new-cluster")
	f.Severity = diag.Warning
	v.add(f)
}
