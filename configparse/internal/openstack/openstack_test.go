package openstack_test

import (
	"encoding/base64"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/openstack"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/readertest"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/text"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/yamlnode"
)

func Example() {
	doc, _ := text.Decode("cloud.conf", []byte(`[Global]
Auth-URL = "https://keystone.example.test/v3"
password = never-held
ca-file = /etc/kubernetes/ca.pem
`))
	config, _ := openstack.Read(doc)
	for _, setting := range config.Settings {
		fmt.Println(setting.Value.Source(), setting.Flag, setting.Value.Text)
	}
	// Output:
	// cloud.conf:2 auth-url https://keystone.example.test/v3
	// cloud.conf:4 ca-file /etc/kubernetes/ca.pem
}

func TestNeedsCloudsYAML(t *testing.T) {
	tests := map[string]bool{
		"auth-url=https://k":                               false,
		"use-clouds=true\nauth-url=https://k":              true,
		"use-clouds=true\nauth-url=https://k\nca-file=/ca": false,
	}
	for content, want := range tests {
		config, refusal := openstack.Read(readertest.Document("[Global]", content))
		require.Nil(t, refusal)
		assert.Equal(t, want, config.NeedsCloudsYAML, content)
	}
}

func TestRefusalsQuoteNothing(t *testing.T) {
	tests := []struct {
		mention string
		content string
		want    string
	}{
		{mention: "underscore", content: "[Global]\nca_file=hidden", want: "config-syntax f:2"},
		{mention: "valid INI", content: "[Global]\n\npassword=\"hidden", want: "config-syntax f:3"},
		{mention: "BOM", content: "\ufeff[Global]\npassword=hidden", want: "config-syntax f:1"},
	}
	for _, tt := range tests {
		t.Run(tt.mention, func(t *testing.T) {
			_, refusal := openstack.Read(readertest.Document(tt.content))
			require.Equal(t, tt.want, readertest.Place(refusal))
			assert.Contains(t, refusal.Summary, tt.mention)
			assert.NotContains(t, fmt.Sprintf("%#v", *refusal), "hidden")
		})
	}
}

func TestReadSecret(t *testing.T) {
	encode := func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
	roots, _ := yamlnode.Parse(readertest.Document(
		"data:",
		"  cloud.conf: "+encode("[Global]"),
		"  ca.cert: "+encode("certificate"),
		"---",
		"data: {cloud.conf: not base64}"))

	secret, refusal := openstack.ReadSecret(roots[0])
	require.Nil(t, refusal)
	assert.Equal(t, "[Global]", secret.Config.Text)
	assert.Equal(t, "f:2", secret.Source.String())
	assert.Equal(t, "certificate", string(secret.CA))

	_, refusal = openstack.ReadSecret(roots[1])
	assert.Equal(t, "config-syntax f:5", readertest.Place(refusal))
}
