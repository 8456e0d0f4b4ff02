package kubeadm_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/kubeadm"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/readertest"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/text"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/yamlnode"
)

func Example() {
	roots, _ := yamlnode.Parse(text.NewDocument("kubeadm.yaml", `kind: ClusterConfiguration
etcd:
  external:
    endpoints: [https://a:2379, https://b:2379]
    caFile: /etc/etcd/ca.crt
`))
	for _, flag := range kubeadm.Read(roots).APIServer.Stated {
		fmt.Println(flag.Value.Source(), flag.Flag, flag.Value.Text)
	}
	// Output:
	// kubeadm.yaml:4 etcd-servers https://a:2379,https://b:2379
	// kubeadm.yaml:5 etcd-cafile /etc/etcd/ca.crt
}

func read(t *testing.T, lines ...string) kubeadm.Config {
	t.Helper()
	roots, refusal := yamlnode.Parse(readertest.Document(lines...))
	require.Nil(t, refusal)
	return kubeadm.Read(roots)
}

// cluster returns the two lines that start a ClusterConfiguration.
func cluster(version string) string {
	return "apiVersion: kubeadm.k8s.io/" + version + "\nkind: ClusterConfiguration"
}

func TestLocalEtcd(t *testing.T) {
	config := read(t,
		cluster("v1beta4"),
		"kubernetesVersion: stable-1.34",
		"certificatesDir: /pki",
		"etcd: {local: {extraArgs: [{name: max-wals, value: '9'}]}}",
		"---",
		"kind: InitConfiguration",
		"localAPIEndpoint: {advertiseAddress: '2001:db8::1'}")
	require.NotNil(t, config.Etcd)
	assert.Equal(t, "3.6", config.Etcd.Version)
	assert.Equal(t, []string{"--max-wals=9"}, readertest.Texts(config.Etcd.Args...))
	assert.Equal(t, "https://[2001:db8::1]:2380", config.Etcd.Generated["listen-peer-urls"])
	assert.Contains(t, config.Etcd.Generated["name"], text.RuntimeMark)
	assert.Equal(t, "https://[::1]:2379", config.APIServer.Generated["etcd-servers"])
	assert.Equal(t, "/pki/etcd/ca.crt", config.APIServer.Generated["etcd-cafile"])
}

func TestMountsForExternalCertificates(t *testing.T) {
	tests := map[string]bool{
		"/etc/etcd/ca.crt":                true,
		"/etc/kubernetes/pki/etcd/ca.crt": true,
		"/etc/kubernetes/pki-etcd/ca.crt": false, // kubeadm takes it to be inside pki
	}
	for caFile, want := range tests {
		config := read(t, "etcd: {external: {caFile: "+caFile+"}}")
		assert.Nil(t, config.Etcd)
		_, mounted := config.APIServer.HostPath(caFile)
		assert.Equal(t, want, mounted, caFile)
	}
}

func TestFaults(t *testing.T) {
	const external = "etcd:\n external:\n  endpoints: [https://a:1]\n"
	tests := []struct {
		name    string
		version string
		body    string
		want    string
		quotes  string
		flags   []string
	}{
		{
			name:    "a version that is no longer read",
			version: "v1beta2",
			body:    "kubernetesVersion: v1.27.0",
			want:    "config-invalid f:1",
			quotes:  "kubeadm.k8s.io/v1beta2",
		},
		{
			name:    "extraArgs of the other version",
			version: "v1beta3",
			body:    "apiServer:\n extraArgs: []",
			want:    "config-invalid f:4",
			quotes:  "extraArgs:",
		},
		{
			name:    "a value in extraArgs is not quoted, as it may be a secret",
			version: "v1beta3",
			body:    "apiServer:\n extraArgs:\n  token: 123456",
			want:    "config-invalid f:5",
			quotes:  "token:",
		},
		{
			name:    "an endpoint without a scheme, whatever it is called",
			version: "v1beta4",
			body:    "etcd:\n external:\n  endpoints:\n  - extraArgs:1",
			want:    "config-invalid f:6",
			quotes:  "- extraArgs:1",
		},
		{
			name:    "a certificate without its key",
			version: "v1beta4",
			body:    external + "  certFile: /c",
			want:    "config-invalid f:4",
			quotes:  "external:",
		},
		{
			name:    "a relative path",
			version: "v1beta4",
			body:    external + "  caFile: ca.crt",
			want:    "config-invalid f:6",
			quotes:  "ca.crt",
		},
		{
			name:    "a misspelt key",
			version: "v1beta4",
			body:    external + "  cafile: /ca",
			want:    "config-ignored f:6",
			quotes:  "cafile:",
			flags:   []string{"caFile"},
		},
		{
			name:    "a key that is one level too high",
			version: "v1beta4",
			body:    "etcd:\n endpoints: []",
			want:    "config-ignored f:4",
			quotes:  "endpoints:",
			flags:   []string{"endpoints"},
		},
		{
			name:    "etcd in another document",
			version: "v1beta4",
			body:    "---\nkind: InitConfiguration\netcd: {}",
			want:    "config-ignored f:5",
			quotes:  "etcd:",
			flags:   []string{"etcd"},
		},
		{
			name:    "lost indentation",
			version: "v1beta4",
			body:    "etcd:\nexternal:",
			want:    "config-syntax f:4",
			quotes:  "external:",
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			config := read(t, cluster(tt.version), tt.body)
			findings := config.Findings
			if config.APIServer != nil {
				findings = append(findings, config.APIServer.Findings...)
			}
			require.Equal(t, []string{tt.want}, readertest.Places(findings))
			assert.Equal(t, tt.quotes, findings[0].Evidence[0].Text)
			assert.Equal(t, tt.flags, findings[0].Flags)
		})
	}
}

func TestUnpinnedJoin(t *testing.T) {
	config := read(t,
		"kind: JoinConfiguration",
		"discovery: {bootstrapToken: {unsafeSkipCAVerification: true}}")
	require.NotNil(t, config.UnpinnedJoin)
	assert.Equal(t, "f:2", config.UnpinnedJoin.String())
	assert.Nil(t, config.APIServer)
}
