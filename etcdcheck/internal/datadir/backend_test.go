package datadir

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"go.etcd.io/bbolt"

	"github.com/etcdpreflight/etcdpreflight/internal/nodefs"
)

// backendOf writes a backend with so many revisions. Their sizes are spread around the given one.
func backendOf(tb testing.TB, pageSize, revisions, valueSize int) string {
	tb.Helper()
	name := filepath.Join(tb.TempDir(), "db")
	db, err := bbolt.Open(name, 0o600, &bbolt.Options{PageSize: pageSize, NoSync: true, NoFreelistSync: true})
	require.NoError(tb, err)
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // it must be the same each time

	const perCommit = 2000
	for first := 0; first < revisions; first += perCommit {
		require.NoError(tb, db.Update(func(tx *bbolt.Tx) error {
			keys, keysErr := tx.CreateBucketIfNotExists([]byte(keyBucket))
			members, membersErr := tx.CreateBucketIfNotExists([]byte("members"))
			require.NoError(tb, errors.Join(keysErr, membersErr))
			keys.FillPercent = 0.9 // as in etcd
			for n := first; n < min(first+perCommit, revisions); n++ {
				revision := binary.BigEndian.AppendUint64(nil, uint64(n)) //nolint:gosec // it is not negative
				value := encode("/registry/a", n, n, 1, string(make([]byte, random.IntN(2*valueSize))))
				require.NoError(tb, keys.Put(append(revision, "_00000000"...), []byte(value)))
			}
			return members.Put([]byte("a1"), []byte(`{"id":161}`))
		}))
	}
	require.NoError(tb, db.Close())
	return name
}

func TestEveryPageSize(t *testing.T) {
	for _, size := range []int{1 << 10, 4 << 10, 16 << 10, 64 << 10} {
		name := backendOf(t, size, 5000, 500)
		r := readBackend(t.Context(), nodefs.FS{}, name, false)
		require.Equal(t, Backend{File: name, Unused: r.Unused}, r.Backend, size)
		require.Len(t, r.members.byID, 1)
	}
}

// Most of such a value is never read.
func TestDamageBetweenLargeValues(t *testing.T) {
	f := files{TB: t}
	name := backendOf(t, pageSize, 20, 100_000)
	require.Empty(t, readBackend(t.Context(), nodefs.FS{}, name, false).Damage)

	f.overwrite(name, bytes.LastIndex(f.read(name), []byte("/registry/a"))-2, make([]byte, 8))
	require.Contains(t, readBackend(t.Context(), nodefs.FS{}, name, false).Damage, "does not decode")
}

func FuzzBackend(f *testing.F) {
	sound, err := os.ReadFile(backendOf(f, smallestPage, 16, 1200))
	require.NoError(f, err)
	sound = append(bytes.TrimRight(sound, "\x00"), make([]byte, 2*smallestPage)...)
	f.Add(uint16(0), uint16(0), []byte{0xff}, uint16(0))

	// Bytes at two places of a sound file reach further than bytes alone, which seldom make a header.
	f.Fuzz(func(t *testing.T, first, second uint16, patch []byte, cut uint16) {
		content := bytes.Clone(sound)
		copy(content[int(first)%len(content):], patch[:len(patch)/2])
		copy(content[int(second)%len(content):], patch[len(patch)/2:])
		content = content[:len(content)-int(cut)%len(content)]

		err := (&backendReader{}).read(t.Context(), bytes.NewReader(content), int64(len(content)))
		require.True(t, err == nil || isDamage(err), err)
	})
}

// BenchmarkBackend reads a backend of over 1 GiB, beside what the command "bbolt check" does.
func BenchmarkBackend(b *testing.B) {
	for _, valueSize := range []int{500, 3000, 100_000} {
		b.Run(fmt.Sprint("values of ", valueSize), func(b *testing.B) {
			benchmarkBackend(b, backendOf(b, pageSize, (1<<30)/valueSize, valueSize))
		})
	}
}

func benchmarkBackend(b *testing.B, name string) {
	b.Run("datadir", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			require.Equal(b, Backend{File: name}, readBackend(b.Context(), nodefs.FS{}, name, false).Backend)
		}
	})
	b.Run("bbolt", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			db, err := bbolt.Open(name, 0o600, &bbolt.Options{ReadOnly: true, PreLoadFreelist: true})
			require.NoError(b, err)
			require.NoError(b, db.View(func(tx *bbolt.Tx) error { return <-tx.Check() }))
			require.NoError(b, db.Close())
		}
	})
}
