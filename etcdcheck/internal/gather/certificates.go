package gather

import (
	"bytes"
	"encoding/pem"
	"errors"
	"io/fs"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/sanitize"
	"github.com/etcdpreflight/etcdpreflight/internal/nodefs"
	"github.com/etcdpreflight/etcdpreflight/internal/redact"
	"github.com/etcdpreflight/etcdpreflight/tlsutil"
)

// tlsFlags names the settings of one side of a connection.
type tlsFlags struct {
	ca, cert, key string
	// prefix is what stands before a name where the user writes it.
	prefix string
}

var (
	apiFlags        = tlsFlags{"etcd-cafile", "etcd-certfile", "etcd-keyfile", "--"}
	serverFlags     = tlsFlags{"trusted-ca-file", "cert-file", "key-file", "--"}
	peerFlags       = tlsFlags{"peer-trusted-ca-file", "peer-cert-file", "peer-key-file", "--"}
	peerClientFlags = tlsFlags{"peer-trusted-ca-file", "peer-client-cert-file", "peer-client-key-file", "--"}
	cloudFlags      = tlsFlags{"ca-file", "cert-file", "key-file", ""}
)

// peerDiallerFlags returns the settings with which a member dials its peers.
func peerDiallerFlags(member *configparse.Program) tlsFlags {
	if member.Get(peerClientFlags.cert).Value != "" {
		return peerClientFlags
	}
	return peerFlags
}

// tlsFiles returns one side's files, to be read as the program would read them.
func (g *gatherer) tlsFiles(p *configparse.Program, flags tlsFlags) tlsutil.Files {
	ca := p.Get(flags.ca).Value
	return tlsutil.Files{
		CA:   ca,
		Cert: p.Get(flags.cert).Value,
		Key:  p.Get(flags.key).Value,
		ReadFile: func(name string) ([]byte, error) {
			data, err := g.readAs(p, name)
			if flags == cloudFlags && name == ca {
				data = onlyCertificates(data)
			}
			return data, err
		},
	}
}

// onlyCertificates drops other PEM blocks, as the cloud provider's loader does and etcd's does not.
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

// readParty returns the public part of one side's files, each with the setting that names it.
func (g *gatherer) readParty(name string, p *configparse.Program, flags tlsFlags) tlsutil.Party {
	party := tlsutil.Inspect(name, g.tlsFiles(p, flags))
	party.CA = withSetting(party.CA, flags.prefix+flags.ca, p.Get(flags.ca))
	party.Cert = withSetting(party.Cert, flags.prefix+flags.cert, p.Get(flags.cert))
	party.Key = withSetting(party.Key, flags.prefix+flags.key, p.Get(flags.key))
	if !p.Pending && (notAtHand(party.CA) || notAtHand(party.Cert) || notAtHand(party.Key)) {
		g.skip("certificates of "+name, "the files are not at hand")
	}
	return party
}

func withSetting(file tlsutil.File, flag string, setting configparse.Setting) tlsutil.File {
	file.Flag = flag
	file.Path = redact.Line(file.Path)
	file.Reason = redact.Line(file.Reason)
	file.Source = sanitize.Source(setting.At(""))
	if file.Path == "" {
		file.Source.Text = flag + " is not set"
	}
	return file
}

func notAtHand(file tlsutil.File) bool {
	hasContent := file.Certificates != nil || file.PublicKey != nil
	return file.Path != "" && file.Fault == "" && !hasContent
}

func (g *gatherer) readAPIServer() {
	api := g.cfg.APIServer
	if api == nil {
		return
	}
	g.node.API = g.readParty("the API server", api, apiFlags)
	_, err := tlsutil.ClientConfig(g.tlsFiles(api, apiFlags))
	checkIsBlind := errors.Is(err, nodefs.ErrDetached) || errors.Is(err, fs.ErrPermission)
	g.node.APIRefuses = err != nil && !checkIsBlind
}

func (g *gatherer) readCloud(cloud *configparse.Program) tlsutil.Party {
	party := g.readParty("the cloud provider", cloud, cloudFlags)
	party.SkipVerify = cloud.Get("tls-insecure").Value == "true"
	return party
}
