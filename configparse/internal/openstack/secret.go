package openstack

import (
	"encoding/base64"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/finding"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/text"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/yamlnode"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
)

// Secret is kubespray's Secret for the external cloud provider.
type Secret struct {
	// Config is the decoded cloud.conf. It is nil if the Secret has none.
	Config *text.Document
	// Source is the line that holds the encoded cloud.conf.
	Source diag.Source
	// CA is the decoded ca.cert, which the provider's pod mounts as its ca-file.
	CA []byte
}

// ReadSecret decodes a YAML document of kind Secret, or else says why it cannot.
func ReadSecret(root yamlnode.Node) (secret Secret, refusal *diag.Finding) {
	entry := root.Get("data", "cloud.conf")
	if !entry.Present() {
		return Secret{}, nil
	}
	doc, err := decodeDocument(entry)
	if err != nil {
		f := finding.Error(diag.ConfigSyntax, entry.Source(),
			"cloud.conf in "+root.File()+" is not text in base64",
			"Encode the cloud config again.")
		return Secret{}, &f
	}
	secret = Secret{Config: doc, Source: diag.Source{File: root.File(), Line: entry.Source().Line}}
	ca, err := base64.StdEncoding.DecodeString(root.Get("data", "ca.cert").Text())
	if err == nil {
		secret.CA = ca
	}
	return secret, nil
}

func decodeDocument(entry yamlnode.Node) (*text.Document, error) {
	raw, err := base64.StdEncoding.DecodeString(entry.Text())
	if err != nil {
		return nil, err
	}
	return text.Decode(entry.File(), raw)
}
