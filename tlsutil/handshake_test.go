package tlsutil_test

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/tlsutil"
)

func TestConnectKeepsTheCallersChecks(t *testing.T) {
	server := httptest.NewUnstartedServer(nil)
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())

	refuses := func(tls.ConnectionState) error { return errors.New("not the pinned key") }
	tests := map[string]struct {
		config    *tls.Config
		host      string
		wantError string
	}{
		"the host":             {&tls.Config{}, "127.0.0.1", ""},
		"a ServerName":         {&tls.Config{ServerName: "example.com"}, "", ""},
		"a wrong ServerName":   {&tls.Config{ServerName: "etcd.test"}, "", "not etcd.test"},
		"no name at all":       {&tls.Config{}, "", "no name"},
		"its VerifyConnection": {&tls.Config{VerifyConnection: refuses}, "127.0.0.1", "not the pinned key"},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			raw, err := (&net.Dialer{}).DialContext(t.Context(), "tcp", server.Listener.Addr().String())
			require.NoError(t, err)
			defer raw.Close()
			tt.config.RootCAs = roots
			_, err = tlsutil.Connect(t.Context(), raw, tt.config, tt.host)
			if tt.wantError == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, tt.wantError)
			}
		})
	}
}
