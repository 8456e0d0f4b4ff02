package rules

import (
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/model"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/internal/topology"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/probe"
	"github.com/etcdpreflight/etcdpreflight/internal/address"
	"github.com/etcdpreflight/etcdpreflight/internal/words"
	"github.com/etcdpreflight/etcdpreflight/tlsutil"
)

var cloudIdentity = Rule{
	Name:     "cloud-identity",
	Doc:      "The OpenStack provider verifies its identity service. A fault has no bearing on the verdict.",
	Upstream: "cloud-provider-openstack pkg/client/client.go, NewOpenStackClient",
	Check:    checkCloudIdentity,
}

func checkCloudIdentity(node *model.Node, out *Output) {
	for _, cloud := range node.Clouds {
		for _, f := range slices.Concat(cloud.Validate(), cloud.TLS.Check()) {
			out.Add(standalone(f))
		}
		service, known := topology.IdentityService(cloud.Program)
		check := "certificate of the identity service in " + cloud.Source.File
		switch p := cloud.Probe; {
		case known && (cloud.TLS.SkipVerify || !service.Secure()):
			out.Add(standalone(unverifiedCloud(cloud, service)))
		case p == nil:
			out.Skip(check, "it was not dialled")
		case p.Handshake == nil, p.Failure != "" && p.Failure != probe.TLS:
			out.Skip(check, "it gave no certificate: "+p.Error)
		default:
			for _, f := range cloudHandshakeFaults(node, cloud) {
				out.Add(standalone(f))
			}
		}
	}
}

func unverifiedCloud(cloud model.Cloud, service address.Address) diag.Finding {
	severity := diag.Warning
	if service.Loopback() {
		severity = diag.Info
	}
	authURL := cloud.Get("auth-url")
	return diag.Finding{
		Code:     diag.TLSInsecure,
		Severity: severity,
		Subject:  authURL.Value,
		Link:     diag.LinkCloud,
		Summary:  words.LinkCloud + ": the cloud's password is sent to a server that is not verified",
		Evidence: []diag.Source{authURL.At("")},
		Fix:      "Use an https auth-url, set ca-file to its CA, and delete tls-insecure.",
	}
}

func cloudHandshakeFaults(node *model.Node, cloud model.Cloud) []diag.Finding {
	link := tlsutil.Link{
		URL:       cloud.Probe.URL,
		Source:    cloud.Get("auth-url").At(""),
		Client:    cloud.TLS,
		Handshake: cloud.Probe.Handshake,
	}
	findings := explain(node, diag.LinkCloud, link)
	for i, f := range findings {
		if f.Code != diag.TLSServerUntrusted {
			continue
		}
		if ca, found := matchingCA(node, link, cloud.Program); found {
			f.Edits = setCloudCA(cloud, ca)
		}
		findings[i] = withUnpinnedJoin(node, f)
	}
	return findings
}

// setCloudCA changes ca-file, or adds it below auth-url.
func setCloudCA(cloud model.Cloud, path string) []diag.Edit {
	if caFile := cloud.Get("ca-file"); caFile.Value != "" {
		return caFile.Replace(caFile.Value, path)
	}
	authURL := cloud.Get("auth-url")
	if authURL.Text == "" || strings.ContainsAny(path, `"\`) {
		return nil
	}
	return []diag.Edit{{
		File: authURL.File,
		Line: authURL.Line,
		Old:  authURL.Text,
		New:  authURL.Text + "\nca-file=\"" + path + "\"",
	}}
}

// withUnpinnedJoin answers the setting that people try first when the cloud's CA is not trusted.
func withUnpinnedJoin(node *model.Node, f diag.Finding) diag.Finding {
	if at := node.Facts.Config.UnpinnedJoin; at != nil {
		f.Fix += " unsafeSkipCAVerification has no bearing on this: " +
			"it only lets kubeadm join without pinning the cluster's CA."
		f.Evidence = append(slices.Clone(f.Evidence), *at)
	}
	return f
}
