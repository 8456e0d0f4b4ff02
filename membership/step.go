package membership

import (
	"strings"

	"github.com/etcdpreflight/etcdpreflight/internal/redact"
)

// Action is what a step does.
type Action string

// The actions of a plan.
const (
	// ActionAdd registers Node with the cluster. etcd refuses this for five
	// seconds after a member has connected, so retry.
	ActionAdd Action = "add"
	// ActionStart starts etcd on Node, with an empty data dir, InitialCluster,
	// and initial-cluster-state=existing.
	ActionStart Action = "start"
	// ActionPromote makes the learner a voter. Retry until it has caught up.
	ActionPromote Action = "promote"
	// ActionRemove removes the member, which then stops by itself.
	ActionRemove Action = "remove"
)

// Step is one step of a [Plan].
type Step struct {
	Action Action `json:"action"`
	Node   Node   `json:"node"`
	// ID is empty when promoting a member that the plan itself adds: take it from the answer to the add.
	ID ID `json:"id,omitempty"`
	// Learner says that the node is added as a learner.
	Learner        bool   `json:"learner,omitempty"`
	InitialCluster string `json:"initial_cluster,omitempty"`
	// Endpoints are the client URLs of running voters, to send the request to.
	Endpoints []string `json:"endpoints,omitempty"`
}

// Command returns the step as a shell command. etcdctl takes its certificates
// from ETCDCTL_CACERT, ETCDCTL_CERT and ETCDCTL_KEY. A start shows only the
// flags that the plan decides.
func (s Step) Command() string {
	ctl := func(args ...string) string {
		command := []string{"etcdctl"}
		if len(s.Endpoints) > 0 {
			command = append(command, "--endpoints="+strings.Join(s.Endpoints, ","))
		}
		return redact.Command(append(append(command, "member"), args...)...)
	}
	urls := strings.Join(s.Node.PeerURLs, ",")
	switch {
	case s.Action == ActionStart:
		return redact.Command("etcd", "--name="+s.Node.Name, "--initial-advertise-peer-urls="+urls, "--initial-cluster="+s.InitialCluster, "--initial-cluster-state=existing")
	case s.Action == ActionAdd:
		args := []string{"add", "--peer-urls=" + urls}
		if s.Learner {
			args = append(args, "--learner")
		}
		if strings.HasPrefix(s.Node.Name, "-") {
			args = append(args, "--")
		}
		return ctl(append(args, s.Node.Name)...)
	case s.ID == "":
		first, _, _ := strings.Cut(urls, ",")
		return ctl(string(s.Action)) + ` "$(` + ctl("list") + " | " + redact.Command("grep", "-Fw", "--", first) + ` | cut -d, -f1)"`
	}
	return ctl(string(s.Action), string(s.ID))
}
