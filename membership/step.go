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
	// ID is empty when promoting a member that the plan itself adds: take it
	// from the answer to the add.
	ID ID `json:"id,omitempty"`
	// Learner says that the node is added as a learner.
	Learner        bool   `json:"learner,omitempty"`
	InitialCluster string `json:"initial_cluster,omitempty"`
	// Endpoints are the client URLs of running voters, to send the request to.
	Endpoints []string `json:"endpoints,omitempty"`
	// Etcdctl is how [Step.Command] calls etcdctl.
	Etcdctl Etcdctl `json:"etcdctl,omitzero"`
}

// Command returns the step as a shell command. Where the step has no certificates,
// etcdctl takes them from ETCDCTL_CACERT, ETCDCTL_CERT and ETCDCTL_KEY. A start
// shows only the flags that the plan decides: put them in the node's own file.
func (s Step) Command() string {
	switch s.Action {
	case ActionStart:
		return s.startCommand()
	case ActionAdd:
		return s.addCommand()
	default:
		return s.memberCommand(string(s.Action)) + " " + s.Etcdctl.idArgument(s.Endpoints, s.ID, s.Node.PeerURLs)
	}
}

func (s Step) peerURLs() string { return strings.Join(s.Node.PeerURLs, ",") }

func (s Step) startCommand() string {
	return redact.Command(
		"etcd",
		"--name="+s.Node.Name,
		"--initial-advertise-peer-urls="+s.peerURLs(),
		"--initial-cluster="+s.InitialCluster,
		"--initial-cluster-state=existing",
	)
}

func (s Step) addCommand() string {
	peerURLs := s.Etcdctl.peerURLsArgument(s.Node.PeerURLs)
	args := []string{"add"}
	if !s.Etcdctl.v2() {
		args = append(args, peerURLs)
	}
	if s.Learner {
		args = append(args, "--learner")
	}
	if strings.HasPrefix(s.Node.Name, "-") {
		args = append(args, "--") // or etcdctl takes the name for a flag
	}
	args = append(args, s.Node.Name)
	if s.Etcdctl.v2() {
		args = append(args, peerURLs)
	}
	return s.memberCommand(args...)
}

// memberCommand returns "etcdctl member" with these arguments.
func (s Step) memberCommand(args ...string) string {
	return s.Etcdctl.command(s.Endpoints, append([]string{"member"}, args...)...)
}
