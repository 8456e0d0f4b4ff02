package probe

import (
	"context"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/etcdpreflight/etcdpreflight/internal/alarm"
	"github.com/etcdpreflight/etcdpreflight/internal/release"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

// compactionKey is the one key that the API server writes outside its prefix.
const compactionKey = "compact_rev_key"

// write proves a raft commit, and the permission to write, without changing anything.
func (e *exchange) write(ctx context.Context) error {
	if mayRaiseNoSpace(e.result.View) {
		e.result.skip("write permission",
			"before etcd 3.5, any transaction on a full database raises NOSPACE, "+
				"and this one is not known to have room")
		return nil
	}
	err := e.pretendToDelete(ctx, e.target.Key, compactionKey)
	if isDenial(err) {
		err = e.pretendToDelete(ctx, e.target.Key)
		e.result.CompactionDenied = err == nil
	}
	switch {
	case isCorruption(err):
		e.result.addAlarms(alarm.Corrupt)
	case isOverQuota(err):
		e.result.addAlarms(alarm.NoSpace)
	default:
		return err
	}
	return nil
}

func mayRaiseNoSpace(view membership.View) bool {
	guarded := release.Parse(view.Version) >= release.New(3, 5, 0)
	hasRoom := view.DBSize < view.Quota*9/10
	return !guarded && !hasRoom
}

// pretendToDelete commits a transaction whose condition is never true. etcd
// checks the permission for each operation, even in a branch that is not taken.
// The operations are deletes, since a put could raise NOSPACE.
func (e *exchange) pretendToDelete(ctx context.Context, keys ...string) error {
	never := clientv3.Compare(clientv3.Version(e.target.Key), "<", 0)
	var deletes []clientv3.Op
	for _, key := range keys {
		deletes = append(deletes, clientv3.OpDelete(key))
	}
	_, err := throughElection(ctx, e.target.FailFast, func(ctx context.Context) (*clientv3.TxnResponse, error) {
		return e.kv.Txn(ctx).If(never).Then(deletes...).Commit()
	})
	return err
}
