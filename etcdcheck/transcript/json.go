package transcript

// This file reads the output of "etcdctl -w json".

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/membership"
)

// jsonKey matches the first key of etcdctl's JSON.
var jsonKey = regexp.MustCompile(`^[\[{\s]*"(header|Endpoint|endpoint|members)"\s*:`)

// takeJSON reads a line of JSON output, and reports whether it was one.
func (r *reader) takeJSON(line string) bool {
	if !r.json.open() && !startsJSON(line) {
		return false
	}
	r.json.add(line)
	// Anything but JSON's own lines ends a value that was cut short.
	if r.json.wantsMore() && continuesJSON(line) {
		return true
	}
	value := r.json.text
	r.json = jsonBuffer{}

	var list jsonList
	if err := json.Unmarshal(value, &list); err == nil {
		r.addList(membership.ID(list.Header.ClusterID), list.members(), r.source())
		return true
	}
	var endpoints []jsonEndpoint
	if err := json.Unmarshal(value, &endpoints); err != nil {
		return false
	}
	for _, endpoint := range endpoints[:min(len(endpoints), maxViews+1)] {
		r.addOutput(endpoint.output())
	}
	return true
}

func startsJSON(line string) bool {
	return line == "{" || line == "[" || line == "[{" || jsonKey.MatchString(line)
}

func continuesJSON(line string) bool {
	return line == "" || strings.ContainsAny(line[:1], `"{}[]`)
}

// jsonBuffer collects a value that jq has spread over many lines.
type jsonBuffer struct {
	text []byte
	// depth counts the brackets that are still open.
	depth int
}

func (b *jsonBuffer) open() bool      { return len(b.text) > 0 }
func (b *jsonBuffer) wantsMore() bool { return b.depth > 0 && len(b.text) < maxJSON }

func (b *jsonBuffer) add(line string) {
	b.text = append(b.text, line...)
	b.depth += strings.Count(line, "{") + strings.Count(line, "[")
	b.depth -= strings.Count(line, "}") + strings.Count(line, "]")
}

// jsonID is a decimal number too large for a float or, with --hex, a string.
type jsonID membership.ID

// UnmarshalJSON leaves an unreadable ID empty, so that the rest of the value still counts.
func (id *jsonID) UnmarshalJSON(data []byte) error {
	text := strings.Trim(string(data), `"`)
	quoted := len(text) < len(data)
	if quoted && wholeID.MatchString(text) {
		*id = jsonID(toID(text))
		return nil
	}
	if number, err := strconv.ParseUint(text, 10, 64); err == nil {
		*id = jsonID(membership.FormatID(number))
	}
	return nil
}

type jsonHeader struct {
	ClusterID jsonID `json:"cluster_id"`
	MemberID  jsonID `json:"member_id"`
}

// jsonList is the output of "member list".
type jsonList struct {
	Header  jsonHeader
	Members []struct {
		ID         jsonID
		Name       string
		PeerURLs   []string
		ClientURLs []string
		IsLearner  bool
	}
}

func (l jsonList) members() []membership.Member {
	var members []membership.Member
	for _, m := range l.Members {
		members = append(members, membership.Member{
			ID:         membership.ID(m.ID),
			Name:       clean(m.Name),
			PeerURLs:   urls(strings.Join(m.PeerURLs, ",")),
			ClientURLs: urls(strings.Join(m.ClientURLs, ",")),
			Learner:    m.IsLearner,
		})
	}
	return members
}

// jsonEndpoint is an item of "endpoint health" or of "endpoint status".
type jsonEndpoint struct {
	Endpoint string
	Health   *bool
	Error    string
	Status   *struct {
		Header      jsonHeader
		Version     string
		DBSize      int64
		DBSizeQuota int64
		RaftIndex   uint64
		IsLearner   bool
		Errors      []string
	}
}

func (e jsonEndpoint) output() output {
	switch {
	case e.Status != nil:
		// Who leads does not matter here: the cluster's ID shows a split.
		return output{status: withStatusErrors(e.statusView(), strings.Join(e.Status.Errors, " "))}
	case e.Health != nil:
		return healthOutput(e.Endpoint, *e.Health, e.Error)
	}
	return output{}
}

func (e jsonEndpoint) statusView() membership.View {
	return membership.View{
		URL:       clean(e.Endpoint),
		ID:        membership.ID(e.Status.Header.MemberID),
		ClusterID: membership.ID(e.Status.Header.ClusterID),
		Version:   clean(e.Status.Version),
		DBSize:    e.Status.DBSize,
		Quota:     e.Status.DBSizeQuota,
		RaftIndex: e.Status.RaftIndex,
		Learner:   e.Status.IsLearner,
	}
}
