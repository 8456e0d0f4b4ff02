package transcript

import (
	"bytes"
	"io"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/internal/lazy"
	"github.com/etcdpreflight/etcdpreflight/internal/paste"
)

// logLine matches the start of a line in the formats that logs come in.
var logLine = lazy.Compile(`^(` + strings.Join([]string{
	// The journal, and its heading.
	`[A-Z][a-z]{2} +\d+ \d\d:\d\d:\d\d`,
	`-- (Logs begin|Journal begins)`,
	// etcd before 3.5, its raft library, and container runtimes.
	`\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d`,
	`raft\d{4}/`,
	// etcd before 3.5, with the time cut off.
	`(etcdmain|etcdserver(/[\w/]+)?|rafthttp|raft|embed|(pkg/)?flags|wal|mvcc): `,
	// klog.
	`[IWEF]\d{4} \d\d:\d\d:\d\d`,
	// JSON records.
	`\{.*"(level|msg|log|MESSAGE)":`,
	`"level": ?"(info|warn|error|fatal|panic)",`,
	// k3s and RKE2.
	`time="\d{4}-`,
}, "|") + `)`)

// Detect reports whether the first bytes of a file look like a log, like etcdctl's
// output or like a ticket, and not like a file of a node's.
func Detect(head []byte) bool {
	// The head may end in half a character, which does not matter.
	decoded, _ := io.ReadAll(paste.Decode(bytes.NewReader(head)))
	plain := paste.Plain(bytes.ReplaceAll(bytes.ReplaceAll(decoded, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n")))
	if paste.IsTicket(plain) {
		return true
	}
	for line := range bytes.Lines(plain) {
		line = bytes.TrimSpace(line)
		program, text := paste.Peel(line)
		text = paste.CutFences(text)
		switch {
		case marksConfig(string(line)):
			return false
		case bytes.HasPrefix(line, []byte("#")):
			// A config's comment may quote a log.
		case program != nil, logLine.Match(line), logLine.Match(text), isEtcdctlOutput(string(text)), holdsMessage(text):
			return true
		}
	}
	return false
}

// marksConfig reports whether a line belongs to a script, a unit or a manifest.
func marksConfig(line string) bool {
	return strings.HasPrefix(line, "#!") ||
		strings.HasPrefix(line, "[Service]") ||
		strings.HasPrefix(line, "apiVersion:")
}

func isEtcdctlOutput(line string) bool {
	_, isText := parseOutput(strings.TrimSpace(line))
	return isText || jsonKey.MatchString(line)
}

func holdsMessage(line []byte) bool {
	_, found := findRow(line, knownNeedles().find(line))
	return found || isTaskResult(line) || isCrash(line)
}
