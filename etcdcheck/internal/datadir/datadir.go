// Package datadir reads a member's IDs from its data dir. It takes no lock and
// writes nothing, so it is safe while etcd runs or starts.
package datadir

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/etcdpreflight/etcdpreflight/internal/nodefs"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

const (
	// headSize is far more than the two records that start every segment.
	headSize       = 4096
	metadataRecord = 1
	crcRecord      = 4
)

var (
	segmentName = regexp.MustCompile(`/[0-9a-f]{16}-[0-9a-f]{16}\.wal$`)
	errCutShort = errors.New("is cut short")
	errNotWAL   = errors.New("is damaged, or is not etcd's")
)

// Read describes dir. An error means that it could not be looked at.
func Read(tree nodefs.FS, dir, walDir string) (*membership.DataDir, error) {
	data := &membership.DataDir{Path: dir}
	if walDir == "" {
		walDir = path.Join(dir, "member/wal")
	}
	names, err := tree.List(walDir)
	if err != nil && !nodefs.Absent(err) {
		return nil, err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !segmentName.MatchString(name) })
	if len(names) == 0 {
		return data, nil
	}
	newest := names[len(names)-1]
	head, err := readHead(tree, newest)
	if errors.Is(err, fs.ErrPermission) {
		return nil, err
	}
	var member, cluster uint64
	if err == nil {
		member, cluster, err = ids(head)
	}
	if err != nil {
		data.Damage = fmt.Sprintf("its WAL segment %s %v", path.Base(newest), err)
		return data, nil
	}
	data.ID, data.ClusterID = membership.FormatID(member), membership.FormatID(cluster)
	if _, err := tree.Stat(path.Join(dir, "member/snap/db")); nodefs.Absent(err) {
		data.Damage = "it has a WAL, but member/snap/db is missing"
	}
	return data, nil
}

func readHead(tree nodefs.FS, name string) ([]byte, error) {
	file, err := tree.Open(name)
	if err != nil {
		return nil, fmt.Errorf("cannot be opened: %w", err)
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, headSize))
}

// ids reads the CRC record and the metadata record that follows it.
func ids(head []byte) (member, cluster uint64, err error) {
	seed, rest, err := record(head)
	if err != nil {
		return 0, 0, err
	}
	metadata, _, err := record(rest)
	if err != nil {
		return 0, 0, err
	}
	sum := crc32.Update(uint32(seed.numbers[2]), crc32.MakeTable(crc32.Castagnoli), metadata.data)
	if seed.numbers[1] != crcRecord || metadata.numbers[1] != metadataRecord || uint64(sum) != metadata.numbers[2] {
		return 0, 0, errNotWAL
	}
	fields, err := decode(metadata.data)
	if err != nil || fields.numbers[1] == 0 {
		return 0, 0, errNotWAL
	}
	return fields.numbers[1], fields.numbers[2], nil
}

// message holds fields 1 and 2 as varints, and field 3 as bytes.
type message struct {
	numbers [3]uint64
	data    []byte
}

// record reads one frame: 56 bits of length, and in the top byte the padding.
func record(buf []byte) (m message, rest []byte, err error) {
	if len(buf) < 8 {
		return m, nil, errCutShort
	}
	frame, buf := binary.LittleEndian.Uint64(buf), buf[8:]
	length, padding := frame&(1<<56-1), uint64(0)
	if frame>>63 == 1 {
		padding = frame >> 56 & 7
	}
	if length == 0 || length > headSize {
		return m, nil, errNotWAL
	}
	if length+padding > uint64(len(buf)) {
		return m, nil, errCutShort
	}
	m, err = decode(buf[:length])
	return m, buf[length+padding:], err
}

func decode(buf []byte) (m message, err error) {
	for len(buf) > 0 {
		number, kind, size := protowire.ConsumeField(buf)
		if size < 0 {
			return m, errNotWAL
		}
		_, _, tag := protowire.ConsumeTag(buf)
		if kind == protowire.VarintType && number <= 2 {
			m.numbers[number], _ = protowire.ConsumeVarint(buf[tag:])
		} else if kind == protowire.BytesType && number == 3 {
			m.data, _ = protowire.ConsumeBytes(buf[tag:])
		}
		buf = buf[size:]
	}
	return m, nil
}
