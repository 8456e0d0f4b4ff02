package configparse

import (
	"iter"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/internal/release"
)

type kind int

const (
	kindString kind = iota
	kindBool
	kindInt
	kindUint
	kindDuration
)

// flagInfo says what a flag takes and which release lines have it.
type flagInfo struct {
	kind kind
	// since is the first line with the flag, gone the first without. Zero means none.
	since, gone release.Version
}

func (f flagInfo) in(v release.Version) bool {
	return v.Line() >= f.since && (f.gone == 0 || v.Line() < f.gone)
}

// flagRow lists flags as name, name:bool, name:int, name:uint or name:duration.
type flagRow struct{ since, gone, flags string }

func flagTable(rows ...flagRow) map[string]flagInfo {
	kinds := map[string]kind{"bool": kindBool, "int": kindInt, "uint": kindUint, "duration": kindDuration}
	table := map[string]flagInfo{}
	for _, row := range rows {
		since, gone := release.Parse(row.since), release.Parse(row.gone)
		for entry := range strings.FieldsSeq(row.flags) {
			name, kindName, _ := strings.Cut(entry, ":")
			table[name] = flagInfo{kinds[kindName], since, gone}
		}
	}
	return table
}

// etcdFlags is from etcdmain/config.go and embed/config.go. A flag that a patch
// release added counts from the start of its line, which errs towards silence.
var etcdFlags = flagTable(
	flagRow{flags: `name data-dir wal-dir config-file listen-client-urls advertise-client-urls listen-peer-urls
		initial-advertise-peer-urls initial-cluster initial-cluster-state initial-cluster-token cors metrics
		cert-file key-file trusted-ca-file client-cert-auth:bool auto-tls:bool client-crl-file cipher-suites
		peer-cert-file peer-key-file peer-trusted-ca-file peer-client-cert-auth:bool peer-auto-tls:bool peer-crl-file
		peer-cert-allowed-cn discovery-srv discovery-fallback listen-metrics-urls auth-token version:bool
		heartbeat-interval:uint election-timeout:uint initial-election-tick-advance:bool snapshot-count:uint
		max-snapshots:uint max-wals:uint max-request-bytes:uint max-txn-ops:uint quota-backend-bytes:int
		auto-compaction-mode auto-compaction-retention enable-pprof:bool force-new-cluster:bool strict-reconfig-check:bool
		grpc-keepalive-interval:duration grpc-keepalive-min-time:duration grpc-keepalive-timeout:duration enable-grpc-gateway:bool
		cluster-active-size cluster-remove-delay cluster-sync-interval config force max-result-buffer max-retry-attempts
		peer-heartbeat-interval peer-election-timeout retry-interval snapshot v vv test.coverprofile test.outputdir`},
	flagRow{gone: "3.4", flags: `ca-file peer-ca-file`},
	flagRow{gone: "3.5", flags: `debug:bool log-output log-package-levels experimental-backend-bbolt-freelist-type next-cluster-version-compatible:bool`},
	flagRow{gone: "3.6", flags: `enable-v2:bool experimental-enable-v2v3 proxy proxy-dial-timeout:uint proxy-failure-wait:uint
		proxy-read-timeout:uint proxy-refresh-interval:uint proxy-write-timeout:uint`},
	flagRow{gone: "3.7", flags: `discovery discovery-proxy experimental-initial-corrupt-check:bool experimental-corrupt-check-time:duration
		experimental-peer-skip-client-san-verification:bool`},
	flagRow{since: "3.4", flags: `pre-vote:bool backend-batch-interval:duration backend-batch-limit:int discovery-srv-name logger log-level
		log-outputs auth-token-ttl:uint bcrypt-cost:uint client-cert-allowed-hostname peer-cert-allowed-hostname host-whitelist
		listen-client-http-urls max-concurrent-streams:uint tls-min-version tls-max-version unsafe-no-fsync:bool`},
	flagRow{since: "3.4", gone: "3.7", flags: `experimental-enable-lease-checkpoint:bool experimental-enable-lease-checkpoint-persist:bool
		experimental-warning-apply-duration:duration experimental-watch-progress-notify-interval:duration experimental-compaction-batch-limit:int`},
	flagRow{since: "3.5", flags: `backend-bbolt-freelist-type client-cert-file client-key-file peer-client-cert-file peer-client-key-file
		enable-log-rotation:bool log-rotation-config-json socket-reuse-address:bool socket-reuse-port:bool v2-deprecation
		raft-read-timeout:duration raft-write-timeout:duration self-signed-cert-validity:uint`},
	flagRow{since: "3.5", gone: "3.7", flags: `experimental-bootstrap-defrag-threshold-megabytes:uint experimental-compact-hash-check-enabled:bool
		experimental-compact-hash-check-time:duration experimental-compaction-sleep-interval:duration experimental-downgrade-check-time:duration
		experimental-distributed-tracing-address experimental-distributed-tracing-instance-id experimental-distributed-tracing-sampling-rate:int
		experimental-distributed-tracing-service-name experimental-enable-distributed-tracing:bool experimental-memory-mlock:bool
		experimental-snapshot-catchup-entries:uint experimental-stop-grpc-service-on-defrag:bool experimental-txn-mode-write-with-shared-buffer:bool`},
	flagRow{since: "3.6", gone: "3.7", flags: `experimental-warning-unary-request-duration:duration`},
	flagRow{since: "3.6", flags: `feature-gates log-format max-learners:int bootstrap-defrag-threshold-megabytes:uint compact-hash-check-time:duration
		compaction-batch-limit:int compaction-sleep-interval:duration corrupt-check-time:duration downgrade-check-time:duration
		distributed-tracing-address distributed-tracing-instance-id distributed-tracing-sampling-rate:int distributed-tracing-service-name
		enable-distributed-tracing:bool memory-mlock:bool peer-skip-client-san-verification:bool snapshot-catchup-entries:uint
		warning-apply-duration:duration warning-unary-request-duration:duration watch-progress-notify-interval:duration
		discovery-endpoints discovery-token discovery-cacert discovery-cert discovery-key discovery-user discovery-password
		discovery-insecure-skip-tls-verify:bool discovery-insecure-transport:bool discovery-dial-timeout:duration
		discovery-keepalive-time:duration discovery-keepalive-timeout:duration discovery-request-timeout:duration`},
)

var apiServerFlags = flagTable(
	flagRow{flags: `etcd-servers etcd-servers-overrides etcd-prefix etcd-cafile etcd-certfile etcd-keyfile storage-backend
		etcd-compaction-interval:duration etcd-count-metric-poll-period:duration etcd-db-metric-poll-interval:duration
		etcd-healthcheck-timeout:duration egress-selector-config-file cloud-config`},
	flagRow{since: "1.25", flags: `etcd-readycheck-timeout:duration`},
	flagRow{gone: "1.13", flags: `etcd-quorum-read`},
	flagRow{gone: "1.3", flags: `etcd-config`},
)

// featureGates replace these flags from 3.6 on.
var featureGates = map[string]string{
	"experimental-initial-corrupt-check":             "InitialCorruptCheck",
	"experimental-compact-hash-check-enabled":        "CompactHashCheck",
	"experimental-enable-lease-checkpoint":           "LeaseCheckpoint",
	"experimental-enable-lease-checkpoint-persist":   "LeaseCheckpointPersist",
	"experimental-stop-grpc-service-on-defrag":       "StopGRPCServiceOnDefrag",
	"experimental-txn-mode-write-with-shared-buffer": "TxnModeWriteWithSharedBuffer",
}

var renamedFlags = map[string]string{"ca-file": "trusted-ca-file", "peer-ca-file": "peer-trusted-ca-file", "log-output": "log-outputs"}

var etcdChoices = map[string][]string{
	"initial-cluster-state": {"new", "existing"},
	"auto-compaction-mode":  {"periodic", "revision"},
	"discovery-fallback":    {"exit", "proxy"},
	"tls-min-version":       {"TLS1.2", "TLS1.3"},
	"tls-max-version":       {"TLS1.2", "TLS1.3"},
}

var defaults = map[string]map[string]string{
	nameAPIServer: {"etcd-prefix": "/registry", "etcd-healthcheck-timeout": "2s", "etcd-readycheck-timeout": "2s"},
	nameEtcd: {
		"name": "default", "initial-cluster-state": "new", "initial-cluster-token": "etcd-cluster",
		"listen-client-urls": "http://localhost:2379", "advertise-client-urls": "http://localhost:2379",
		"listen-peer-urls": "http://localhost:2380", "initial-advertise-peer-urls": "http://localhost:2380",
		"heartbeat-interval": "100", "election-timeout": "1000", "max-learners": "1",
	},
}

func (p *Program) defaultOf(flag string) Setting {
	s := Setting{Value: defaults[p.Name][flag], Origin: OriginDefault, Unknown: p.Partial}
	s.File = p.Source.File
	if p.Name != nameEtcd {
		return s
	}
	switch flag {
	case "data-dir":
		name := p.Get("name")
		s.Value, s.Unknown = name.Value+".etcd", s.Unknown || name.Unknown
	case "initial-advertise-peer-urls":
		// etcd then advertises the address of the default route.
		s.Unknown = s.Unknown || strings.Contains(p.Get("listen-peer-urls").Value, "//0.0.0.0:")
	case "initial-cluster":
		if p.usesDiscovery() != "" {
			break
		}
		name, urls := p.Get("name"), p.Get("initial-advertise-peer-urls")
		if name.Value == "default" {
			urls.Value = defaults[nameEtcd]["initial-advertise-peer-urls"]
		}
		s.Value = name.Value + "=" + strings.Join(address.List(urls.Value), ","+name.Value+"=")
		s.Unknown = s.Unknown || name.Unknown || urls.Unknown
	}
	return s
}

// usesDiscovery returns the flag that turns discovery on, if one does.
func (p *Program) usesDiscovery() string {
	for _, flag := range []string{"discovery", "discovery-srv", "discovery-endpoints"} {
		if p.Settings[flag].Value != "" {
			return flag
		}
	}
	return ""
}

func flagOfVariable(name string) string {
	rest, ok := strings.CutPrefix(name, "ETCD_")
	if !ok || rest != strings.ToUpper(rest) {
		return ""
	}
	return strings.ToLower(strings.ReplaceAll(rest, "_", "-"))
}

func variableOfFlag(flag string) string {
	return "ETCD_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// nearest returns the name that a misspelt one most likely stands for, or nothing.
func nearest(name string, names iter.Seq[string]) string {
	name = strings.ToLower(strings.ReplaceAll(name, "_", "-"))
	best, bestDistance := "", min(3, len(name)/4+1)
	for _, candidate := range slices.Sorted(names) {
		if gap := len(candidate) - len(name); gap < 3 && gap > -3 {
			if d := distance(name, strings.ToLower(candidate)); d < bestDistance {
				best, bestDistance = candidate, d
			}
		}
	}
	return best
}

// distance is Levenshtein's.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			substitution := diagonal
			if a[i] != b[j] {
				substitution++
			}
			diagonal, row[j+1] = row[j+1], min(row[j]+1, row[j+1]+1, substitution)
		}
	}
	return row[len(b)]
}
