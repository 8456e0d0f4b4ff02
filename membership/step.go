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
}

// Command returns the step as a shell command. etcdctl takes its certificates
// from ETCDCTL_CACERT, ETCDCTL_CERT and ETCDCTL_KEY. A start shows only the
// flags that the plan decides.
func (s Step) Command() string {
	switch {
	case s.Action == ActionStart:
		return s.startCommand()
	case s.Action == ActionAdd:
		return s.addCommand()
	case s.ID == "":
		return s.memberCommand(string(s.Action)) + ` "$(` + s.lookUpID() + `)"`
	}
	return s.memberCommand(string(s.Action), string(s.ID))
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
	args := []string{"add", "--peer-urls=" + s.peerURLs()}
	if s.Learner {
		args = append(args, "--learner")
	}
	if strings.HasPrefix(s.Node.Name, "-") {
		args = append(args, "--") // or etcdctl takes the name for a flag
	}
	args = append(args, s.Node.Name)
	return s.memberCommand(args...)
}

// lookUpID returns a pipeline that prints the ID of the member with the node's first peer URL.
func (s Step) lookUpID() string {
	url, _, _ := strings.Cut(s.peerURLs(), ",")
	grep := redact.Command("grep", "-Fw", "--", url)
	return s.memberCommand("list") + " | " + grep + " | cut -d, -f1"
}

// memberCommand returns "etcdctl member" with these arguments.
func (s Step) memberCommand(args ...string) string {
	command := []string{"etcdctl"}
	if len(s.Endpoints) > 0 {
		command = append(command, "--endpoints="+strings.Join(s.Endpoints, ","))
	}
	command = append(command, "member")
	command = append(command, args...)
	return redact.Command(command...)
}

// updateCommand returns the command that registers other peer URLs for a member.
func updateCommand(id ID, peerURLs []string) string {
	flag := "--peer-urls=" + strings.Join(peerURLs, ",")
	return redact.Command("etcdctl", "member", "update", string(id), flag)
}
