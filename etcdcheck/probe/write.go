package probe

import (
	"context"
	"path"
	"strings"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/etcdpreflight/etcdpreflight/internal/alarm"
	"github.com/etcdpreflight/etcdpreflight/internal/release"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

const (
	// compactionKey is the one key that the API server writes outside its prefix. It holds no object.
	compactionKey = "compact_rev_key"
	// impossibleName is that of no object, since Kubernetes allows no "%" in a name.
	impossibleName = "%etcdpreflight%"
	// writePadding brings a write to about 768 bytes. With no more allowed, the API server does not start.
	writePadding = 640
)

// usualResources are spread over the alphabet, as permissions go by ranges of keys.
// Events and leases are left out, because they are often stored in another cluster.
var usualResources = []string{
	"apiregistration.k8s.io",
	"clusterroles",
	"configmaps",
	"masterleases",
	"minions",
	"namespaces",
	"pods",
	"ranges",
	"secrets",
	"services",
	"validatingwebhookconfigurations",
}

// impossibleKeys returns a key in each resource's directory.
func (e *exchange) impossibleKeys() []string {
	resources := e.target.Resources
	if len(resources) == 0 {
		resources = usualResources
	}
	var keys []string
	for _, resource := range resources {
		keys = append(keys, path.Join(path.Dir(e.target.Key), resource, impossibleName))
	}
	return keys
}

// proveWrite proves a raft commit, and the permission to write, without changing anything.
// It returns only an error that shows a fault: a denial, a missing leader, or a broken connection.
func (e *exchange) proveWrite(ctx context.Context) error {
	const check = "write permission"
	if mayRaiseNoSpace(e.result.View) {
		e.result.skip(check, "before etcd 3.5.7, any transaction on a full database raises NOSPACE, "+
			"and this one is not known to have room")
		return nil
	}
	keys := e.impossibleKeys()
	err := e.pretendToDelete(ctx, append([]string{compactionKey}, keys...))
	if isDenial(err) {
		err = e.pretendToDelete(ctx, keys)
		e.result.CompactionDenied = err == nil
	}
	switch {
	case err == nil:
		e.result.Proven.Write = true
	case isCorruption(err):
		e.result.addAlarms(alarm.Corrupt)
	case isOverQuota(err):
		e.result.addAlarms(alarm.NoSpace)
	case isTooLarge(err):
		e.result.fail(WriteTooLarge, err)
	case isDenial(err), isNoLeader(err):
		return err
	case ranOutOfTime(ctx, err), isDuringElection(err):
		e.result.skip(check, "it served a read, and then no write in time")
	case e.stillServes(ctx):
		// A server such as kine knows only the transactions that the API server sends.
		e.result.skip(check, "the server refuses the probe's transaction: "+err.Error())
	default:
		return err
	}
	return nil
}

// mayRaiseNoSpace reports whether even a transaction without puts could. etcd 3.5.7 ended that.
func mayRaiseNoSpace(view membership.View) bool {
	guarded := release.Parse(view.Version) >= release.New(3, 5, 7)
	hasNoQuota := view.Quota < 0
	hasRoom := view.DBSize < view.Quota*9/10
	return !guarded && !hasNoQuota && !hasRoom
}

// pretendToDelete commits a transaction whose condition is never true. etcd
// checks the permission for each operation, even in a branch that is not taken.
// The operations are deletes, since a put could raise NOSPACE.
func (e *exchange) pretendToDelete(ctx context.Context, keys []string) error {
	paddedKey := e.impossibleKeys()[0] + strings.Repeat("%", writePadding)
	never := clientv3.Compare(clientv3.Version(paddedKey), "<", 0)
	var deletes []clientv3.Op
	for _, key := range keys {
		// Asking for the previous value needs the permission to read as well.
		deletes = append(deletes, clientv3.OpDelete(key, clientv3.WithPrevKV()))
	}
	_, err := throughElection(ctx, e.target.FailFast, func(ctx context.Context) (*clientv3.TxnResponse, error) {
		return e.kv.Txn(ctx).If(never).Then(deletes...).Commit()
	})
	overLimit := hasTooManyOperations(err) || isTooLarge(err)
	if !overLimit || len(keys) == 1 {
		return err
	}
	// The API server writes one key at a time, so the limits need allow no more.
	half := len(keys) / 2
	if err := e.pretendToDelete(ctx, keys[:half]); err != nil {
		return err
	}
	return e.pretendToDelete(ctx, keys[half:])
}
