package membership

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// ID is a member's or a cluster's ID in hex, as etcdctl prints it. It may be
// masked with asterisks, as in "9d***4c".
type ID string

// maskCharacters are what people put in the place of digits before they paste an ID.
const maskCharacters = "*xX."

// FormatID returns the ID of a number from etcd's API. Zero gives the empty ID.
func FormatID(id uint64) ID {
	if id == 0 {
		return ""
	}
	return ID(strconv.FormatUint(id, 16))
}

// Uint64 returns the number that etcd's API takes, as in clientv3's MemberRemove.
// It fails for an ID that is empty, masked or malformed.
func (id ID) Uint64() (uint64, error) {
	switch {
	case id == "":
		return 0, errors.New("the ID is empty")
	case strings.HasPrefix(string(id), "0x"):
		return 0, fmt.Errorf("the ID %q is malformed: write it without 0x", id)
	case id.masked():
		return 0, fmt.Errorf("the ID %q is masked, and all its digits are needed", id)
	}
	number, err := strconv.ParseUint(string(id), 16, 64)
	if err != nil {
		return 0, fmt.Errorf("the ID %q is malformed: want at most 16 hexadecimal digits", id)
	}
	return number, nil
}

// is reports whether both IDs are known, and agree as far as their masks show.
func (id ID) is(other ID) bool {
	return id != "" && other != "" && !id.differs(other)
}

// differs reports whether two IDs are known to be different.
func (id ID) differs(other ID) bool {
	if id == "" || other == "" || id == other {
		return false
	}
	if !id.masked() && !other.masked() {
		return true
	}
	head, tail := id.visible()
	otherHead, otherTail := other.visible()
	headsAgree := strings.HasPrefix(head, otherHead) || strings.HasPrefix(otherHead, head)
	tailsAgree := strings.HasSuffix(tail, otherTail) || strings.HasSuffix(otherTail, tail)
	return !headsAgree || !tailsAgree
}

func (id ID) masked() bool { return strings.ContainsAny(string(id), maskCharacters) }

// blank reports whether the ID shows no digit at all.
func (id ID) blank() bool { return strings.Trim(string(id), maskCharacters) == "" }

// visible returns the digits before and after the mask. Without a mask, both are the whole ID.
func (id ID) visible() (head, tail string) {
	text := string(id)
	if !id.masked() {
		return text, text
	}
	first := strings.IndexAny(text, maskCharacters)
	last := strings.LastIndexAny(text, maskCharacters)
	return text[:first], text[last+1:]
}
