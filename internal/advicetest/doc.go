// Package advicetest runs the fixes that the library prints, as printed, against real etcd
// with TLS. It is a module of its own, so that the library does not depend on etcdctl.
package advicetest
