// Package transcript reads what people paste into tickets: the output of
// etcdctl, and the logs of etcd, kube-apiserver and the kubelet. Input is
// streamed in constant memory, and no secret or control character is kept.
package transcript

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/paste"
	"github.com/etcdpreflight/etcdpreflight/internal/redact"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

const (
	// maxLine is how much of a line is looked at.
	maxLine  = 64 << 10
	maxViews = 256
	// Web pages put these in the place of spaces.
	nonBreakingSpace = "\u00a0"
)

// Transcript is the evidence in one file.
type Transcript struct {
	File string `json:"file"`
	// Views are what etcdctl's output or a log says of the cluster.
	Views []membership.View `json:"views,omitempty"`
	// Etcd holds the settings and version that a log states for its last start, or is nil.
	Etcd *configparse.Program `json:"etcd,omitempty"`
	// Findings has one entry for each known message, however often it was repeated.
	Findings []diag.Finding `json:"findings,omitempty"`
}

var (
	logLine = regexp.MustCompile(`^(` +
		`[A-Z][a-z]{2} +\d+ \d\d:\d\d:\d\d|` + // journal
		`\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d|raft\d{4}/|` + // etcd before 3.5, container runtimes
		`[IWEF]\d{4} \d\d:\d\d:\d\d|` + // klog
		`\{.*"(level|msg|log|MESSAGE)":|` +
		`(etcdmain|etcdserver(/[\w/]+)?|rafthttp|raft|embed|(pkg/)?flags|wal|mvcc): |` +
		`-- (Logs begin|Journal begins))`)
	colour = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)
)

// Detect reports whether the first bytes of a file look like a log or like etcdctl's output.
func Detect(head []byte) bool {
	text, _ := io.ReadAll(paste.Decode(bytes.NewReader(head))) // a character cut in half does not matter
	for line := range strings.Lines(strings.NewReplacer("\r", "\n", nonBreakingSpace, " ").Replace(string(text))) {
		line = strings.TrimSpace(colour.ReplaceAllString(line, ""))
		if strings.HasPrefix(line, "#!") || strings.HasPrefix(line, "[Service]") || strings.HasPrefix(line, "apiVersion:") {
			return false
		}
		if strings.HasPrefix(line, "#") {
			continue
		}
		r := reader{}
		if logLine.MatchString(line) || jsonKey.MatchString(line) || r.etcdctl(line) || findMessage([]byte(line), findNeedles(nil, []byte(line))) != nil {
			return true
		}
	}
	return false
}

// Read reads a whole file. Name is what findings call it. Lines that mean
// nothing are passed over; the only errors are those of r.
func Read(name string, r io.Reader) (*Transcript, error) {
	state := reader{Transcript: Transcript{File: redact.Line(name)}, hits: map[*message]*hit{}}
	lines := bufio.NewReaderSize(paste.Decode(r), maxLine)
	for {
		line, more, err := lines.ReadLine()
		if err == nil {
			for part := range bytes.SplitSeq(line, []byte("\r")) {
				state.line++
				state.take(part)
			}
		}
		for more && err == nil {
			_, more, err = lines.ReadLine()
		}
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, fmt.Errorf("read %s after line %d: %w", name, state.line, err)
		}
	}
	state.endList()
	state.endStatus()
	state.logFindings()
	return &state.Transcript, nil
}

type reader struct {
	Transcript
	line int
	// list is the member list that is being read, and leaders those who claim to lead in one status.
	list    []membership.Member
	leaders []membership.View
	json    jsonBuffer
	hits    map[*message]*hit
	// restarted is the cluster of the data dir that etcd last started from.
	restarted string
}

func (r *reader) take(line []byte) {
	if bytes.Contains(line, []byte(nonBreakingSpace)) {
		line = bytes.ReplaceAll(line, []byte(nonBreakingSpace), []byte(" "))
	}
	if len(r.json.text) == 0 && r.logged(line) {
		return
	}
	// Most of a log is of no interest, and is not worth a copy or a pattern.
	if len(r.json.text) == 0 && isPlainLog(line) {
		return
	}
	text := string(line)
	if strings.Contains(text, "\x1b") {
		text = colour.ReplaceAllString(text, "")
	}
	text = strings.TrimSpace(text)
	if _, isPrompt := paste.CutPrompt(text); isPrompt {
		r.json = jsonBuffer{}
		r.endList()
		r.endStatus()
		return
	}
	if !r.jsonOutput(text) {
		r.etcdctl(text)
	}
}

// isPlainLog recognises a time of day or a JSON log record at the start of a line.
func isPlainLog(line []byte) bool {
	for i := 3; i+3 < min(len(line), 32); i++ {
		if line[i] == ':' && line[i+3] == ':' && (line[i-3] == ' ' || line[i-3] == 'T') {
			return true
		}
	}
	return bytes.HasPrefix(line, []byte(`{"level"`))
}

func (r *reader) source() diag.Source { return diag.Source{File: r.File, Line: r.line} }

func clean(text string) string { return words.Clip(redact.Line(strings.TrimSpace(text)), 400) }
