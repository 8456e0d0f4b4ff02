// Package etcdpreflight is the overview of a library that tells whether
// kube-apiserver can use its etcd and, if not, the root cause, the file and
// line that hold it, and the fix. It exports nothing itself.
//
// Most programs need two calls:
//
//	cfg, err := configparse.Discover("/")
//	report, err := etcdcheck.Run(ctx, cfg, etcdcheck.Options{})
//
// and then report.Err(). The packages are:
//
//   - configparse: a node's files to effective settings, each with its line.
//   - tlsutil: the API server's tls.Config, and why a handshake fails.
//   - membership: compares views of a cluster and plans changes to it.
//   - etcdcheck: gathers facts, judges them and writes the report.
//   - etcdcheck/probe: asks one endpoint or all members, and says where it stopped.
//   - etcdcheck/diag: findings, and the catalogue of their codes.
//   - etcdcheck/transcript: pasted etcdctl output and logs, as evidence.
//   - etcdcheck/checktest: assertions, throwaway certificates and a fake cluster.
//   - etcdcheck/etcdtest: real embedded etcd clusters with faults.
//
// The library changes no key, member, lease, alarm or file. It never logs,
// prints or exits, and leaves no goroutine behind.
package etcdpreflight
