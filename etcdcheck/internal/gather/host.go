package gather

import (
	"errors"
	"net"
	"slices"
	"syscall"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/topology"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
)

// readHost learns the node's addresses, and which of the members' listen addresses it lacks.
func (g *gatherer) readHost() {
	if len(g.cfg.Etcd) == 0 {
		return
	}
	if !g.opts.onNode() {
		g.skip("listen addresses", "with a dialer or prober of the caller's, this machine may not be the node")
		return
	}
	addrs, _ := net.InterfaceAddrs() // without the list, no address is taken for a standby's
	for _, addr := range addrs {
		if prefix, isIP := addr.(*net.IPNet); isIP {
			g.node.Addresses = append(g.node.Addresses, prefix.IP.String())
		}
	}
	for i, member := range g.cfg.Etcd {
		if !member.Pending && !topology.HasOwnNetwork(member) {
			g.node.Members[i].Unbindable = unbindableHosts(member)
		}
	}
}

func unbindableHosts(member *configparse.Program) []string {
	var hosts []string
	for _, flag := range topology.ListenFlags {
		for _, url := range topology.List(member, flag) {
			host := address.Of(url).Host
			if !slices.Contains(hosts, host) && isUnbindable(host) {
				hosts = append(hosts, host)
			}
		}
	}
	return hosts
}

// isUnbindable asks the kernel, as etcd will. The list of interfaces is not
// enough, since a host may be set to bind any address. A UDP socket accepts no connection.
func isUnbindable(host string) bool {
	ip := net.ParseIP(host)
	if ip == nil || ip.IsUnspecified() {
		return false
	}
	socket, err := net.ListenUDP("udp", &net.UDPAddr{IP: ip})
	if err == nil {
		_ = socket.Close() // it was never used
	}
	return errors.Is(err, syscall.EADDRNOTAVAIL)
}
