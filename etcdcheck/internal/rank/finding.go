package rank

import (
	"strconv"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
)

// Finding is what a rule reports, and how that relates to what other rules may
// report. A rule never sees another's findings: it declares the relation here.
// With only the diag.Finding set, it is a fault that stands alone.
type Finding struct {
	diag.Finding

	// Explains lists what is out of order because of this fault.
	Explains []Topic
	// SymptomOf lists topics whose fault would show this way. If a finding
	// with an earlier code in the catalogue explains one of them, this one becomes its evidence.
	SymptomOf []Topic

	// Stops lists what cannot work while the fault lasts: the API server, a
	// cluster or a member. It counts towards the verdict.
	Stops []Topic
	// ObscuresAPIServer says that what was read of the API server may not be what runs.
	// The verdict is then at best unknown.
	ObscuresAPIServer bool

	// Endpoint is the one endpoint that the finding concerns. An error there
	// becomes a warning if the API server can go round it.
	Endpoint *model.Endpoint
	// WrongAddress says that the API server does not reach the intended server at
	// Endpoint. Findings there that rank later would be about the wrong one, and are dropped.
	WrongAddress bool
	// AtAnyAddress keeps the finding even so, since it would hold at the right address too.
	AtAnyAddress bool

	// MayCause lists codes that this finding, harmless in itself, can lead to.
	// If one of them is found in its cluster, it takes on that one's severity.
	MayCause []diag.Code
	// LastResortFor drops the finding if another explains this topic, or is a symptom of it.
	LastResortFor Topic
	// FromLog makes it mere evidence of a finding with the same cause from another source.
	FromLog bool
	// Order can put it later than its code's rank would.
	Order Order
}

// Order says where a finding stands in the report.
type Order int

// The orders.
const (
	// ByCode goes by severity, and then by the code's rank in the catalogue.
	ByCode Order = iota
	// AfterOtherFaults comes after the faults of its severity that break something.
	AfterOtherFaults
	// AmongWarnings does too, and counts as a warning there even if it is an error.
	AmongWarnings
)

// Skip is a check that could not run.
type Skip struct {
	diag.Skip
	// Endpoint, if set, drops the skip when that endpoint has a wrong address.
	Endpoint *model.Endpoint
}

// Topic is something that can be out of order. Topics are compared within one node.
type Topic struct{ kind, name string }

// APIServer is the topic of the node's API server.
func APIServer() Topic { return Topic{kind: "API server"} }

// Cluster is the topic of a whole cluster.
func Cluster(c *model.Cluster) Topic { return Topic{"cluster", c.Name} }

// Member is the topic of a local member.
func Member(m *model.Member) Topic { return Topic{"member", strconv.Itoa(m.Index)} }

// Setting is the topic of one flag of a local member.
func Setting(m *model.Member, flag string) Topic {
	return Topic{"setting " + flag, strconv.Itoa(m.Index)}
}

// Address is the topic of a host and port, whatever the URL's scheme.
func Address(url string) Topic { return Topic{"address", address.Of(url).HostPort()} }

// Logs is the topic of whatever it is that made a client log its waiting.
func Logs() Topic { return Topic{kind: "logs"} }

// Logged is the topic of a fault that a log or pasted output names.
func Logged(code diag.Code) Topic { return Topic{"logged", string(code)} }

func (f Finding) isLastResort() bool { return f.LastResortFor != Topic{} }
