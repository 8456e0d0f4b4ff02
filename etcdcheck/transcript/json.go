package transcript

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/membership"
)

const maxJSON = 1 << 20

var jsonKey = regexp.MustCompile(`^[\[{\s]*"(header|Endpoint|endpoint|members)"\s*:`)

// jsonBuffer collects output that jq has spread over many lines.
type jsonBuffer struct {
	text  []byte
	depth int
}

// jsonID is a decimal number too large for a float, or with --hex a string.
type jsonID membership.ID

func (id *jsonID) UnmarshalJSON(data []byte) error {
	if text := strings.Trim(string(data), `"`); text != string(data) && wholeID.MatchString(text) {
		*id = jsonID(toID(text))
	} else if n, err := strconv.ParseUint(text, 10, 64); err == nil {
		*id = jsonID(membership.FormatID(n))
	}
	return nil
}

type jsonHeader struct {
	ClusterID jsonID `json:"cluster_id"`
	MemberID  jsonID `json:"member_id"`
}

type jsonList struct {
	Header  jsonHeader
	Members []struct {
		ID                   jsonID
		Name                 string
		PeerURLs, ClientURLs []string
		IsLearner            bool
	}
}

type jsonEndpoint struct {
	Endpoint string
	Health   *bool
	Error    string
	Status   *struct {
		Header              jsonHeader
		Version             string
		DBSize, DBSizeQuota int64
		RaftIndex           uint64
		IsLearner           bool
		Errors              []string
	}
}

// jsonOutput takes a line of -w json output, and reports whether it was one.
func (r *reader) jsonOutput(line string) bool {
	buffer := &r.json
	if len(buffer.text) == 0 && line != "{" && line != "[" && line != "[{" && !jsonKey.MatchString(line) {
		return false
	}
	buffer.text = append(buffer.text, line...)
	buffer.depth += strings.Count(line, "{") + strings.Count(line, "[") - strings.Count(line, "}") - strings.Count(line, "]")
	// Anything but JSON's own lines ends a value that was cut short.
	if buffer.depth > 0 && len(buffer.text) < maxJSON && (line == "" || strings.ContainsAny(line[:1], `"{}[]`)) {
		return true
	}
	text := buffer.text
	r.json = jsonBuffer{}
	var list jsonList
	var endpoints []jsonEndpoint
	if json.Unmarshal(text, &list) == nil {
		r.endList()
		for _, m := range list.Members {
			r.member(membership.Member{
				ID: membership.ID(m.ID), Name: clean(m.Name), Learner: m.IsLearner,
				PeerURLs: urls(strings.Join(m.PeerURLs, ",")), ClientURLs: urls(strings.Join(m.ClientURLs, ",")),
			})
		}
		r.endListOf(membership.ID(list.Header.ClusterID))
	} else if json.Unmarshal(text, &endpoints) != nil {
		return false
	}
	for _, e := range endpoints[:min(len(endpoints), maxViews)] {
		if s := e.Status; s != nil {
			r.status(membership.View{
				URL: clean(e.Endpoint), ID: membership.ID(s.Header.MemberID), ClusterID: membership.ID(s.Header.ClusterID),
				Version: clean(s.Version), DBSize: s.DBSize, Quota: s.DBSizeQuota, RaftIndex: s.RaftIndex, Learner: s.IsLearner,
			}, false, strings.Join(s.Errors, " "))
		} else if e.Health != nil {
			r.health(e.Endpoint, *e.Health, e.Error)
		}
	}
	return true
}
