package datadir

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/bits"
)

const (
	bucketHeaderSize = 16

	// A tree of a thousand million keys is less than ten pages deep.
	maxDepth = 32
	// maxBuffered bounds the pages that are held at once. A leaf holds up to four values of any size.
	maxBuffered = 48 << 20
)

// tree walks the B+trees of a bbolt file. It checks what bbolt does when etcd opens the
// file, which is to visit every page that can be reached, in order to find the free ones.
type tree struct {
	file   io.ReaderAt
	header boltHeader
	// pages is the number that the file holds in full.
	pages uint64
	// reached has a bit for each page.
	reached []byte
	// path has the pages on the way from the root to the current one. Their memory is used again.
	path  [maxDepth]page
	depth int
}

// keyRange is the keys that a page may hold. A nil bound is none.
type keyRange struct{ from, below []byte }

// visitor is given each element of a bucket. The element's memory is used again once it returns.
type visitor func(element) error

func newTree(file io.ReaderAt, size int64, header boltHeader) (*tree, error) {
	pages := uint64(size / header.pageSize) //nolint:gosec // neither is negative
	if pages > maxPages {
		return nil, fmt.Errorf("it has more than the limit of %d pages", maxPages)
	}
	return &tree{file: file, header: header, pages: pages, reached: make([]byte, pages/8+1)}, nil
}

// walkRoot visits the top-level buckets.
func (t *tree) walkRoot(ctx context.Context, visit visitor) error {
	return t.walkPage(ctx, t.header.root, keyRange{}, visit)
}

// walkBucket visits the elements of a bucket. A small one has its only page within its value.
func (t *tree) walkBucket(ctx context.Context, bucket element, visit visitor) error {
	value, err := bucket.value()
	if err != nil {
		return err
	}
	if len(value) < bucketHeaderSize {
		return damage("has a bucket that is cut short")
	}
	if root := native.Uint64(value); root != 0 {
		return t.walkPage(ctx, root, keyRange{}, visit)
	}
	inline := &page{data: value[bucketHeaderSize:]}
	if len(inline.data) < pageHeaderSize || inline.kind() != leafPage {
		return damage("has a bucket whose page is overwritten")
	}
	return t.walkElements(ctx, inline, keyRange{}, visit)
}

func (t *tree) walkPage(ctx context.Context, id uint64, keys keyRange, visit visitor) error {
	if ctx.Err() != nil {
		return errOutOfTime
	}
	if t.depth == maxDepth {
		return damagef("has a tree that is more than %d pages deep", maxDepth)
	}
	p, err := t.read(id)
	if err != nil {
		return err
	}
	t.depth++
	defer func() { t.depth-- }()
	return t.walkElements(ctx, p, keys, visit)
}

func (t *tree) walkElements(ctx context.Context, p *page, keys keyRange, visit visitor) error {
	var previous []byte
	for i := range p.count() {
		e, err := p.element(i)
		if err != nil {
			return err
		}
		ascends := i == 0 || bytes.Compare(previous, e.key) < 0
		if !ascends || !keys.holds(e.key) {
			return damagef("has keys out of order in page %d", p.id())
		}
		previous = e.key

		if p.kind() == leafPage {
			err = visit(e)
		} else {
			err = t.walkPage(ctx, e.child, p.keysOfChild(i, e.key, keys), visit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r keyRange) holds(key []byte) bool {
	return bytes.Compare(r.from, key) <= 0 && (r.below == nil || bytes.Compare(key, r.below) < 0)
}

// read returns a page with room for those that it overflows into.
func (t *tree) read(id uint64) (*page, error) {
	if err := t.reach(id, 1); err != nil {
		return nil, err
	}
	p := &t.path[t.depth]
	if err := p.readFirst(t.file, id, t.header.pageSize); err != nil {
		return nil, err
	}
	if p.id() != id || p.kind() != branchPage && p.kind() != leafPage {
		return nil, damagef("has page %d overwritten, which is in use", id)
	}
	if err := t.reach(id+1, p.overflow()); err != nil {
		return nil, err
	}
	if !t.hasRoomFor(p) {
		return nil, errors.New("it has a page that is larger than the limit of 48 MiB")
	}
	return p, p.extend()
}

// hasRoomFor reports whether all pages stay within the limit once this one has its whole size.
func (t *tree) hasRoomFor(p *page) bool {
	total := (1 + p.overflow()) * uint64(p.size) //nolint:gosec // a size is not negative
	if total <= uint64(cap(p.data)) {
		return true
	}
	for i := range t.path {
		if other := &t.path[i]; other != p {
			total += uint64(cap(other.data))
		}
	}
	return total <= maxBuffered
}

// reach marks pages as in use.
func (t *tree) reach(first, count uint64) error {
	for id := first; id-first < count; id++ {
		switch bit := byte(1) << (id % 8); {
		case id >= t.header.highWater:
			return damagef("refers to page %d, and has only %d", id, t.header.highWater)
		case id >= t.pages:
			return damagef("is cut short: it ends before page %d, which is in use", id)
		case t.reached[id/8]&bit != 0:
			return damagef("uses page %d twice", id)
		default:
			t.reached[id/8] |= bit
		}
	}
	return nil
}

// bytesInUse is the size of the two header pages and of all that were reached.
func (t *tree) bytesInUse() uint64 {
	pages := 2
	for _, eightPages := range t.reached {
		pages += bits.OnesCount8(eightPages)
	}
	return uint64(pages) * uint64(t.header.pageSize) //nolint:gosec // a size is not negative
}
