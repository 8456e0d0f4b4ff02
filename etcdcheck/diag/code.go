package diag

// Code names a cause. docs/findings.md gives each one's meaning and fix.
type Code string

// Settings that a program refuses, ignores or cannot use.
const (
	ConfigUnreadable      Code = "config-unreadable"
	ConfigSyntax          Code = "config-syntax"
	ConfigUnresolved      Code = "config-unresolved"
	ConfigConflict        Code = "config-conflict"
	ConfigIgnored         Code = "config-ignored"
	ConfigFlagUnsupported Code = "config-flag-unsupported"
	ConfigInvalid         Code = "config-invalid"
	ConfigAddressNotLocal Code = "config-address-not-local"
	ConfigRelativePath    Code = "config-relative-path"
	ConfigPortInUse       Code = "config-port-in-use"
)

// Addresses that the API server dials.
const (
	EndpointInvalid        Code = "endpoint-invalid"
	EndpointNotServed      Code = "endpoint-not-served"
	EndpointSchemeMismatch Code = "endpoint-scheme-mismatch"
	EndpointWrongPort      Code = "endpoint-wrong-port"
	EndpointDNS            Code = "endpoint-dns"
	EndpointRefused        Code = "endpoint-refused"
	EndpointUnreachable    Code = "endpoint-unreachable"
	EndpointTimeout        Code = "endpoint-timeout"
	EndpointNotEtcd        Code = "endpoint-not-etcd"
	EndpointProxied        Code = "endpoint-proxied"
	EndpointSlow           Code = "endpoint-slow"
	EndpointLearner        Code = "endpoint-learner"
)

// Certificates and handshakes: API server to etcd, peer to peer, and node to cloud.
const (
	TLSFileUnreadable   Code = "tls-file-unreadable"
	TLSFileInvalid      Code = "tls-file-invalid"
	TLSKeyMismatch      Code = "tls-key-mismatch"
	TLSServerUntrusted  Code = "tls-server-untrusted"
	TLSChainIncomplete  Code = "tls-chain-incomplete"
	TLSNameMismatch     Code = "tls-name-mismatch"
	TLSKeyUsage         Code = "tls-key-usage"
	TLSClientMissing    Code = "tls-client-missing"
	TLSClientUntrusted  Code = "tls-client-untrusted"
	TLSClientNameDenied Code = "tls-client-name-denied"
	TLSExpired          Code = "tls-expired"
	TLSNotYetValid      Code = "tls-not-yet-valid"
	TLSExpiring         Code = "tls-expiring"
	TLSWeakSignature    Code = "tls-weak-signature"
	TLSProtocolMismatch Code = "tls-protocol-mismatch"
	TLSInsecure         Code = "tls-insecure"
)

// The state of a whole cluster.
const (
	ClusterNoQuorum           Code = "cluster-no-quorum"
	ClusterSplit              Code = "cluster-split"
	ClusterFragile            Code = "cluster-fragile"
	ClusterNoSpace            Code = "cluster-nospace"
	ClusterCorrupt            Code = "cluster-corrupt"
	ClusterVersionUnsupported Code = "cluster-version-unsupported"
	ClusterVersionSkew        Code = "cluster-version-skew"
	ClusterAuthDenied         Code = "cluster-auth-denied"
	ClusterSlow               Code = "cluster-slow"
	ClusterClockSkew          Code = "cluster-clock-skew"
)

// Single members.
const (
	MemberUnstarted       Code = "member-unstarted"
	MemberUnreachable     Code = "member-unreachable"
	MemberIDMismatch      Code = "member-id-mismatch"
	MemberNoClientURL     Code = "member-no-client-url"
	MemberStaleData       Code = "member-stale-data"
	MemberDataLost        Code = "member-data-lost"
	MemberDataUnwritable  Code = "member-data-unwritable"
	MemberRemoved         Code = "member-removed"
	MemberNotAdded        Code = "member-not-added"
	MemberPeerURLMismatch Code = "member-peer-url-mismatch"
	MemberCountMismatch   Code = "member-count-mismatch"
	MemberLearnerStuck    Code = "member-learner-stuck"
)
