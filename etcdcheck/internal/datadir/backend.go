package datadir

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"

	"github.com/etcdpreflight/etcdpreflight/internal/nodefs"
)

// backendReader follows the buckets of etcd's server/storage/schema.
type backendReader struct {
	Backend
	members memberList
	// running leaves out the buckets that are large, and that etcd is busy with.
	running bool
	// bytesInUse is the size of the pages that were read.
	bytesInUse uint64
}

func readBackend(ctx context.Context, tree nodefs.FS, name string, running bool) *backendReader {
	r := &backendReader{running: running}
	err := r.open(ctx, tree, name)
	r.File = name
	r.Damage, r.Unread = explain(err)
	return r
}

func (r *backendReader) open(ctx context.Context, tree nodefs.FS, name string) error {
	file, size, err := open(tree, name)
	if nodefs.Absent(err) {
		r.Absent = true
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close()
	if r.running {
		return r.readBetweenCommits(ctx, file, size)
	}
	if err := r.read(ctx, file, size); err != nil || r.Absent {
		return err
	}
	// bbolt grows its file by a hole, so the length says nothing about the room in it.
	if stored, known := bytesOnDisk(file); known {
		unused := stored - min(r.bytesInUse, stored)
		r.Unused = &unused
	}
	return nil
}

func (r *backendReader) read(ctx context.Context, file io.ReaderAt, size int64) error {
	if size == 0 {
		r.Absent = true
		return nil
	}
	header, bothSound, err := readHeaders(file, size)
	if err != nil {
		return err
	}
	r.LostHeader = !bothSound
	t, err := newTree(file, size, header)
	if err != nil {
		return err
	}

	// The small buckets tell who the peers are, which matters most if another is damaged.
	var damaged error
	err = t.walkRoot(ctx, func(bucket element) error {
		err := r.readBucket(ctx, t, bucket)
		if isDamage(err) && string(bucket.key) == keyBucket {
			damaged, err = err, nil
		}
		return err
	})
	r.members.whole = err == nil
	r.bytesInUse = t.bytesInUse()
	return cmp.Or(damaged, err)
}

// readBetweenCommits trusts only what it read while the header stood still. A commit
// frees the pages of the one before, and the next commit may write over them.
func (r *backendReader) readBetweenCommits(ctx context.Context, file io.ReaderAt, size int64) error {
	const tries = 5
	for range tries {
		before, _, _ := readHeaders(file, size) // read meets the same error
		attempt := backendReader{running: true}
		err := attempt.read(ctx, file, size)
		after, _, _ := readHeaders(file, size)
		if err == nil && before == after {
			*r = attempt
			r.Absent, r.LostHeader = false, false
			return nil
		}
	}
	return errors.New("it kept changing")
}

const keyBucket = "key"

func (r *backendReader) readBucket(ctx context.Context, t *tree, bucket element) error {
	name := string(bucket.key)
	read, isSmall := map[string]func(key string, value []byte){
		"meta":    r.readMeta,
		"cluster": r.readCluster,
		"members": r.readMember,
	}[name]
	switch {
	case !bucket.isBucket, r.running && !isSmall:
		return nil
	case name == keyBucket:
		return t.walkBucket(ctx, bucket, checkRevision)
	case !isSmall:
		return t.walkBucket(ctx, bucket, func(element) error { return nil })
	}
	return t.walkBucket(ctx, bucket, func(e element) error {
		value, err := e.value()
		read(string(e.key), value)
		return err
	})
}

// checkRevision decodes a revision of a key, as etcd does with each to build its index.
// The pages that a large value overflows into have no header, so damage there shows only this way.
func checkRevision(e element) error {
	const undecodable = damage("has a revision of a key that does not decode")
	// The key is two numbers of eight bytes with an underscore between them.
	if len(e.key) < 17 || e.key[8] != '_' {
		return undecodable
	}
	for offset := 0; offset < e.valueSize; {
		// A field starts with its tag, and its value or length. The rest of it is passed over.
		rest, err := e.valueFrom(offset, 2*binary.MaxVarintLen64)
		if err != nil {
			return err
		}
		f, ok := nextField(rest)
		if !ok {
			return undecodable
		}
		offset += f.size
	}
	return nil
}

func (r *backendReader) readMeta(key string, value []byte) {
	switch {
	case key == "consistent_index" && len(value) == 8:
		r.ConsistentIndex = binary.BigEndian.Uint64(value)
	case key == "storageVersion":
		r.StorageVersion = releaseLine(string(value))
	}
}

func (r *backendReader) readCluster(key string, value []byte) {
	switch key {
	case "clusterVersion":
		r.ClusterVersion = releaseLine(string(value))
	case "downgrade":
		var downgrade struct {
			Target  string `json:"target-version"`
			Enabled bool   `json:"enabled"`
		}
		if json.Unmarshal(value, &downgrade) == nil && downgrade.Enabled {
			r.DowngradeTarget = releaseLine(downgrade.Target)
		}
	}
}

func (r *backendReader) readMember(_ string, value []byte) {
	if m, ok := decodeMember(value); ok {
		r.members.set(m)
	}
}
