// Package diag holds the vocabulary that all checks share: a [Finding], its
// [Code] and [Severity], and the [Source] lines that prove it. The [Catalogue]
// says what each code means.
//
// Codes and JSON field names are stable. The wording of summaries and fixes is not.
package diag

import (
	"fmt"
	"strings"
)

// Severity says how much a finding matters.
type Severity string

// The severities, from worst to mildest.
const (
	// Error stops the API server, an etcd member or the kubelet, now or at its next start.
	Error Severity = "error"
	// Warning works, but is degraded or about to fail.
	Warning Severity = "warning"
	// Info is a choice worth knowing about.
	Info Severity = "info"
)

// Link is a kind of TLS connection.
type Link string

// The links that a finding can be about.
const (
	// LinkAPIServer goes from the API server to etcd.
	LinkAPIServer Link = "apiserver"
	// LinkPeer goes from one etcd member to another.
	LinkPeer Link = "peer"
	// LinkCloud goes from the node to the cloud's identity service.
	LinkCloud Link = "cloud"
)

// Source is a place in a file, or an observed fact when File is empty.
type Source struct {
	// Node names the host, in reports that cover several.
	Node string `json:"node,omitempty"`
	// File is the path as the node sees it.
	File string `json:"file,omitempty"`
	// Line counts from 1. Zero means the whole file.
	Line int `json:"line,omitempty"`
	// Text is what stands there, or what was observed.
	Text string `json:"text,omitempty"`
}

// String returns the place as "file:line", without the text.
func (s Source) String() string {
	place := s.File
	if s.Line > 0 {
		place = fmt.Sprintf("%s:%d", place, s.Line)
	}
	if s.Node != "" {
		place = strings.TrimSuffix(s.Node+":"+place, ":")
	}
	return place
}

// Finding is one cause, with its proof and its remedy.
type Finding struct {
	Code     Code     `json:"code"`
	Severity Severity `json:"severity"`
	// Subject is the URL, file, flag or member that the finding is about.
	Subject string `json:"subject"`
	// Summary states both sides with their values, on one line.
	Summary string `json:"summary"`
	// Evidence lists the lines on each side, then the symptoms.
	Evidence []Source `json:"evidence"`
	// Fix starts with a verb. Commands stand on lines of their own.
	Fix string `json:"fix"`
	// Edits carry out the fix. There are none when the right value is uncertain.
	Edits []Edit `json:"edits,omitempty"`
	// Cluster is "main", or the resources of an override such as "/events".
	Cluster string `json:"cluster,omitempty"`
	// Node names the host, in reports that cover several.
	Node string `json:"node,omitempty"`
	// Link says which connection a finding about TLS concerns, if it concerns just one.
	Link Link `json:"link,omitempty"`
	// Flags are, for [ConfigIgnored], the settings that have no effect, under
	// upstream's flag names. A misspelt name stands as the one that was meant.
	Flags []string `json:"flags,omitempty"`
}

// String returns the severity, code and summary on one line.
func (f Finding) String() string {
	return fmt.Sprintf("%s %s: %s", f.Severity, f.Code, f.Summary)
}

// Skip records a check that could not run. It never counts as passed.
type Skip struct {
	Check  string `json:"check"`
	Reason string `json:"reason"`
}
