package etcdcheck

import (
	"bytes"
	"cmp"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/datadir"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/internal/nodefs"
	"github.com/etcdpreflight/etcdpreflight/internal/redact"
	"github.com/etcdpreflight/etcdpreflight/tlsutil"
)

// tlsFlags names the settings of one side: its CA, certificate and key.
type tlsFlags [3]string

var (
	apiFlags    = tlsFlags{"etcd-cafile", "etcd-certfile", "etcd-keyfile"}
	serverFlags = tlsFlags{"trusted-ca-file", "cert-file", "key-file"}
	peerFlags   = tlsFlags{"peer-trusted-ca-file", "peer-cert-file", "peer-key-file"}
	cloudFlags  = tlsFlags{"ca-file", "cert-file", "key-file"}

	nearbyDirs = []string{"/etc/kubernetes", "/etc/kubernetes/pki", "/etc/kubernetes/pki/etcd", "/etc/kubernetes/ssl", "/usr/local/share/ca-certificates", "/etc/pki/ca-trust/source/anchors"}
)

const maxNearby = 64

func peerClientFlags(p *configparse.Program) tlsFlags {
	if p.Get("peer-client-cert-file").Value != "" {
		return tlsFlags{peerFlags[0], "peer-client-cert-file", "peer-client-key-file"}
	}
	return peerFlags
}

// files reads paths as the program would see them, through its mounts.
func (g *gatherer) files(p *configparse.Program, flags tlsFlags) tlsutil.Files {
	type key struct {
		program *configparse.Program
		name    string
	}
	return tlsutil.Files{CA: p.Get(flags[0]).Value, Cert: p.Get(flags[1]).Value, Key: p.Get(flags[2]).Value, ReadFile: func(name string) ([]byte, error) {
		read, _ := g.contents.LoadOrStore(key{p, name}, sync.OnceValues(func() ([]byte, error) { return g.readAs(p, name) }))
		return read.(func() ([]byte, error))()
	}}
}

func (g *gatherer) readAs(p *configparse.Program, name string) ([]byte, error) {
	hostPath, mounted := p.HostPath(name)
	if _, inMemory := g.tree.Memory[name]; inMemory || hostPath == "" && p.Source.File == "" && g.tree.Whole() {
		hostPath, mounted = name, true
	}
	for _, s := range p.Settings {
		if s.Unknown && s.Value == name {
			hostPath = ""
		}
	}
	switch {
	case hostPath == "":
		return nil, nodefs.ErrDetached
	case !mounted:
		return nil, fmt.Errorf("it is outside the mounts in %s", p.Source.File)
	}
	data, err := g.tree.ReadFile(hostPath)
	if nodefs.Absent(err) && p.Pending {
		return nil, nodefs.ErrDetached
	}
	if err != nil {
		return nil, err
	}
	if reason := cmp.Or(g.symlinkLeavesMounts(p, name), g.account(p).CannotRead(hostPath)); reason != "" {
		return nil, errors.New(reason)
	}
	if slices.Contains(g.cfg.Cloud, p) && name == p.Get("ca-file").Value {
		data = onlyCertificates(data)
	}
	return data, nil
}

// account is the user that a program on the host runs as. A container's users are not the node's.
func (g *gatherer) account(p *configparse.Program) datadir.Account {
	if p.Container != nil {
		return datadir.Account{}
	}
	return datadir.Lookup(g.tree, p.User)
}

// symlinkLeavesMounts catches a link that works on the host and dangles in the container.
func (g *gatherer) symlinkLeavesMounts(p *configparse.Program, name string) string {
	if p.Container == nil {
		return ""
	}
	hostPath, _ := p.HostPath(name)
	target, err := g.tree.Readlink(hostPath)
	if _, mountedItself := p.Container.Mounts[name]; err != nil || mountedItself {
		return ""
	}
	if !path.IsAbs(target) {
		target = path.Join(path.Dir(name), target)
	}
	if _, mounted := p.HostPath(target); mounted {
		return ""
	}
	return fmt.Sprintf("it links to %s, which is outside the mounts in %s", target, p.Source.File)
}

// onlyCertificates drops other PEM blocks, as the cloud provider's loader does.
func onlyCertificates(data []byte) []byte {
	var kept bytes.Buffer
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			kept.Write(pem.EncodeToMemory(block))
		}
	}
	if kept.Len() == 0 {
		return data
	}
	return kept.Bytes()
}

func (g *gatherer) party(name string, p *configparse.Program, flags tlsFlags) tlsutil.Party {
	party := tlsutil.Inspect(name, g.files(p, flags))
	for i, file := range []*tlsutil.File{&party.CA, &party.Cert, &party.Key} {
		file.Flag = "--" + flags[i]
		if flags == cloudFlags {
			file.Flag = flags[i]
		}
		file.Path, file.Reason, file.Source = redact.Line(file.Path), redact.Line(file.Reason), cleanSource(p.Get(flags[i]).At(""))
		if file.Path == "" {
			file.Source.Text = file.Flag + " is not set"
		} else if file.Fault == "" && file.Certificates == nil && file.PublicKey == nil && !p.Pending {
			g.skip("certificates of "+name, "the files are not at hand")
		}
	}
	return party
}

func anySecure(lists ...[]string) bool {
	return slices.ContainsFunc(slices.Concat(lists...), func(url string) bool { return address.Of(url).Secure() })
}

func (g *gatherer) readFiles() {
	if api := g.cfg.APIServer; api != nil {
		g.facts.API = g.party("the API server", api, apiFlags)
		_, err := tlsutil.ClientConfig(g.files(api, apiFlags))
		g.facts.APIRefuses = err != nil && !errors.Is(err, nodefs.ErrDetached) && !errors.Is(err, fs.ErrPermission)
	}
	for _, p := range g.cfg.Etcd {
		g.facts.Members = append(g.facts.Members, g.readMember(p))
	}
	for _, p := range g.cfg.Cloud {
		party := g.party("the cloud provider", p, cloudFlags)
		party.SkipVerify = p.Get("tls-insecure").Value == "true"
		g.facts.Cloud = append(g.facts.Cloud, party)
	}
}

func (g *gatherer) readMember(p *configparse.Program) memberFacts {
	var m memberFacts
	// On a plaintext client port, etcd never opens these files.
	if anySecure(urls(p, "listen-client-urls"), urls(p, "listen-metrics-urls")) {
		m.Server = g.party("etcd", p, serverFlags)
		m.Server.RequireCert, m.Server.AllowedHosts = p.Enabled("client-cert-auth"), urls(p, "client-cert-allowed-hostname")
	}
	m.Peer = g.party("etcd", p, peerFlags)
	m.Peer.RequireCert, m.Peer.SkipVerify = p.Enabled("peer-client-cert-auth"), p.Enabled("peer-auto-tls") && m.Peer.Cert.Path == ""
	m.Peer.AllowedCNs, m.Peer.AllowedHosts = urls(p, "peer-cert-allowed-cn"), urls(p, "peer-cert-allowed-hostname")
	if flags := peerClientFlags(p); flags != peerFlags {
		m.PeerClient = g.party("etcd", p, flags)
	}

	dir := p.Get("data-dir")
	hostDir, mounted := p.HostPath(dir.Value)
	var walDir string
	if wal := p.Get("wal-dir"); wal.Value != "" {
		walDir, _ = p.HostPath(wal.Value)
		mounted = mounted && walDir != "" && wal.Known()
	}
	switch {
	case p.Pending:
	case g.tree.Detached || !dir.Known() || hostDir == "" || !mounted:
		g.skip("data dir of "+p.Get("name").Value, "it is not at hand")
	default:
		var err error
		if m.Data, err = datadir.Read(g.tree, hostDir, walDir); err != nil {
			m.DataError = err.Error()
		}
		if g.opts.Dial != nil && g.tree.Whole() && m.Data != nil && m.Data.ID == "" {
			m.Data = nil // behind a tunnel, this machine's disk may not be the node's
		}
		m.Unwritable = redact.Line(g.account(p).CannotWrite(hostDir))
		_, err = g.tree.Stat(path.Dir(hostDir))
		m.DataElsewhere = nodefs.Absent(err) && !g.tree.Whole()
	}
	return m
}

// readHost learns which listen addresses are the node's. Binding a UDP socket
// asks the kernel as etcd will, and accepts no connection.
func (g *gatherer) readHost() {
	if len(g.cfg.Etcd) == 0 {
		return
	}
	if g.opts.Dial != nil {
		g.skip("listen addresses", "with a dialer of the caller's, this machine may not be the node")
		return
	}
	addrs, _ := net.InterfaceAddrs() // without the list, no address is taken for a standby's
	for _, addr := range addrs {
		if prefix, ok := addr.(*net.IPNet); ok {
			g.facts.Addresses = append(g.facts.Addresses, prefix.IP.String())
		}
	}
	for i, p := range g.cfg.Etcd {
		if p.Pending || p.Container != nil && p.Container.OwnNetwork {
			continue
		}
		m := &g.facts.Members[i]
		for _, flag := range listenFlags {
			for _, url := range urls(p, flag) {
				host := address.Of(url).Host
				if ip := net.ParseIP(host); ip != nil && !slices.Contains(g.facts.Addresses, host) && !ip.IsUnspecified() && !slices.Contains(m.Unbindable, host) {
					if socket, err := net.ListenUDP("udp", &net.UDPAddr{IP: ip}); errors.Is(err, syscall.EADDRNOTAVAIL) {
						m.Unbindable = append(m.Unbindable, host)
					} else if err == nil {
						_ = socket.Close() // it was never used
					}
				}
			}
		}
	}
}

var listenFlags = []string{"listen-peer-urls", "listen-client-urls", "listen-client-http-urls", "listen-metrics-urls"}

// readNearby collects the node's other CA files, only when some chain does not verify.
func (g *gatherer) readNearby() {
	if g.tree.Detached || !g.hasTrustFault() {
		return
	}
	dirs := slices.Clone(nearbyDirs)
	parties := []tlsutil.Party{g.facts.API}
	for _, m := range g.facts.Members {
		parties = append(parties, m.Server, m.Peer)
	}
	for _, party := range append(parties, g.facts.Cloud...) {
		for _, file := range []tlsutil.File{party.CA, party.Cert} {
			if path.IsAbs(file.Path) && !slices.Contains(dirs, path.Dir(file.Path)) && path.Dir(file.Path) != "/etc/ssl/certs" {
				dirs = append(dirs, path.Dir(file.Path))
			}
		}
	}
	for _, dir := range dirs {
		names, _ := g.tree.List(dir) // a hint is all that is lost
		for _, name := range names {
			if !slices.Contains([]string{".pem", ".crt", ".cer"}, path.Ext(name)) || strings.HasSuffix(name, "key.pem") || len(g.facts.Nearby) == maxNearby {
				continue
			}
			file := tlsutil.Inspect("", tlsutil.Files{CA: name, ReadFile: g.tree.ReadFile}).CA
			if n := len(file.Certificates); n > 0 && n <= 8 {
				g.facts.Nearby = append(g.facts.Nearby, tlsutil.File{Path: redact.Line(name), Certificates: file.Certificates})
			}
		}
	}
}

func (g *gatherer) hasTrustFault() bool {
	for _, p := range g.facts.Probes {
		if p.Handshake != nil && p.Handshake.Error != "" && len(p.Handshake.Chain) > 0 {
			return true
		}
	}
	// Live, a handshake would have shown it. This keeps a healthy run from reading directories.
	return g.Offline && len(g.facts.Members) > 0 && g.facts.API.CA.Path != ""
}
