package transcript

// This file takes a command's output out of the JSON in which Ansible reports a task.
// That is often cut, so it is not parsed.

import (
	"bytes"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/internal/lazy"
	"github.com/etcdpreflight/etcdpreflight/internal/paste"
)

var (
	// taskOutput matches the keys that hold what a command printed.
	taskOutput  = lazy.Compile(`"(stdout|stderr|msg)(_lines)?": `)
	taskCommand = lazy.Compile(`"cmd": (\[[^\]]*|"[^"]*)`)
	// taskBreak matches the end of a line within a value, and the ends of a value.
	taskBreak = lazy.Compile(`(\\r)?\\n|", "|": \[?"|"\]?[,}]?$`)
)

func isTaskResult(text []byte) bool {
	return !paste.IsLogRecord(text) && bytes.Contains(text, []byte(`": `)) && taskOutput.Match(text)
}

func (r *reader) takeTaskResult(line string) {
	if command := taskCommand.FindString(line); command != "" {
		r.endCommand()
		r.part.tool = toolIn(command)
		defer r.endCommand()
	}
	for _, piece := range taskBreak.Split(line, -1) {
		program, text := paste.Peel([]byte(unescape(strings.ReplaceAll(piece, `\t`, " "))))
		text = bytes.TrimSpace(text)
		r.takeRecord(record{program, text}, knownNeedles().find(text))
	}
}
