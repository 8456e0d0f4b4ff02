package transcript

// This file makes records of lines. It joins those that span several, and parts those that share one.

import (
	"bytes"

	"github.com/etcdpreflight/etcdpreflight/internal/lazy"
	"github.com/etcdpreflight/etcdpreflight/internal/paste"
)

// record is one entry of a log, or one line of a command's output, without its prefixes.
type record struct {
	// program is the one that a prefix names, or empty.
	program, text []byte
}

// span is a kind of record that has several lines.
type span int

const (
	noSpan span = iota
	// spanJSON is a value that jq has spread out, and spanBraces a text record that holds one, as gRPC's does.
	spanJSON
	spanBraces
	// spanValue is a value of klog's between "=<" and ">".
	spanValue
	// spanCrash is a Go panic, with its stack.
	spanCrash
)

// joiner collects the lines of a record.
type joiner struct {
	record
	span span
	line int
	// depth counts the brackets that are open.
	depth int
	// hasKey says that the first key of a JSON value has shown it to be of interest.
	hasKey bool
}

// spanOf sees every line of a log, so it looks at the ends first.
func spanOf(text []byte) span {
	switch {
	case len(text) == 0:
		return noSpan
	case isCrash(text):
		return spanCrash
	case bytes.HasSuffix(text, []byte("=<")):
		return spanValue
	case text[len(text)-1] != '{' && text[len(text)-1] != '[':
		return noSpan
	case paste.IsLogRecord(text):
		return spanBraces
	case len(bytes.Trim(text, "[{ ")) == 0:
		return spanJSON
	}
	return noSpan
}

func isCrash(text []byte) bool {
	return bytes.HasPrefix(text, []byte("panic: ")) || bytes.HasPrefix(text, []byte("fatal error: "))
}

var (
	// wantedJSON matches the first key of a log's record, and of etcdctl's output.
	wantedJSON = lazy.Compile(`^[\[{\s]*($|"(level|ts|` + etcdctlKeys + `)"\s*:)`)
	// stackLine matches the lines of a Go stack, once their indentation is off.
	stackLine = lazy.Compile(`^($|goroutine \d|created by |\[signal |panic: |\S+\(.*\)$|\S+\.(go|s|c):\d)`)
)

// takes reports whether a line goes on the record that is open.
func (j *joiner) takes(text []byte) bool {
	if paste.IsLogRecord(text) || len(j.text) > maxRecord {
		return false
	}
	switch j.span {
	case spanJSON:
		return continuesJSON(text) && (j.hasKey || wantedJSON.Match(text))
	case spanBraces:
		return continuesJSON(text)
	case spanCrash:
		// Only the first goroutine is at fault.
		isAnother := bytes.HasPrefix(text, []byte("goroutine ")) && bytes.Contains(j.text, []byte("\ngoroutine "))
		return stackLine.Match(text) && !isAnother
	default:
		return true
	}
}

func continuesJSON(text []byte) bool { return len(text) == 0 || bytes.ContainsAny(text[:1], `"{}[]`) }

// add appends a line, and reports whether it was the last.
func (j *joiner) add(text []byte) (complete bool) {
	switch j.span {
	case spanJSON, spanBraces:
		j.text = append(j.text, bytes.Replace(text, []byte(`": `), []byte(`":`), 1)...)
		j.depth += bytes.Count(text, []byte("{")) - bytes.Count(text, []byte("}"))
		if j.span == spanJSON {
			j.hasKey = j.hasKey || bytes.Contains(text, []byte(`"`))
			j.depth += bytes.Count(text, []byte("[")) - bytes.Count(text, []byte("]"))
		}
		return j.depth <= 0
	case spanCrash:
		j.text = append(append(j.text, text...), '\n')
		return false
	default:
		j.text = append(append(j.text, text...), ' ')
		return bytes.HasPrefix(text, []byte(">"))
	}
}

// join takes a line, and passes on each record that is complete.
func (r *reader) join(line record) {
	if r.joiner.span != noSpan && !r.joiner.takes(line.text) {
		r.endRecord()
	}
	if r.joiner.span == noSpan {
		span := spanOf(line.text)
		if span == noSpan {
			r.separate(line)
			return
		}
		r.joiner = joiner{span: span, line: r.line, record: record{program: bytes.Clone(line.program)}}
	}
	// Whoever copies a log may start in the middle of its first line.
	if len(r.joiner.program) == 0 {
		r.joiner.program = bytes.Clone(line.program)
	}
	if complete := r.joiner.add(line.text); complete {
		r.endRecord()
	}
}

// endRecord passes on the record that is open, under the number of its first line.
func (r *reader) endRecord() {
	if r.joiner.span == noSpan {
		return
	}
	present := r.line
	r.line = r.joiner.line
	r.takeRecord(r.joiner.record, knownNeedles().find(r.joiner.text))
	r.line, r.joiner = present, joiner{}
}

// separate takes a line that is no part of a longer record, and passes on each record that it holds.
func (r *reader) separate(line record) {
	if isTaskResult(line.text) {
		r.takeTaskResult(string(line.text))
		return
	}
	needles := knownNeedles().find(line.text)
	// Where nothing is known, it does not matter how many records there are.
	if len(needles) == 0 {
		r.takeRecord(line, nil)
		return
	}
	first, rest := paste.CutRecord(line.text)
	if len(rest) == 0 {
		r.takeRecord(line, needles)
		return
	}
	for len(first) > 0 {
		r.takeRecord(record{line.program, first}, knownNeedles().find(first))
		line.program, rest = paste.Peel(rest)
		first, rest = paste.CutRecord(rest)
	}
}
