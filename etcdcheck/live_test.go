package etcdcheck_test

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/checktest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/etcdtest"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/transcript"
)

// lab is a healthy cluster and the node of its first member, which each case breaks in one way.
type lab struct {
	*testing.T
	*etcdtest.Cluster
	first *etcdtest.Member
	cfg   *configparse.Config
	opts  etcdcheck.Options
}

func (l *lab) dial(urls ...string) {
	l.cfg = l.first.Config("--etcd-servers=" + strings.Join(urls, ","))
}

func (l *lab) must(err error) { require.NoError(l, err) }

func ok[T any](l *lab) func(T, error) T {
	return func(value T, err error) T {
		l.must(err)
		return value
	}
}

// failDialling makes the network fail for one host, which is then never dialled.
func (l *lab) failDialling(host string, err error) {
	l.opts.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		if strings.HasPrefix(address, host+":") {
			return nil, err
		}
		return (&net.Dialer{}).DialContext(ctx, network, address)
	}
}

// auth turns auth on, with this permission for the API server's user on keys from start.
func (l *lab) auth(permission clientv3.PermissionType, start, end string) {
	const user = "kube-apiserver-etcd-client"
	client, ctx := admin(l.T, l.Cluster), l.Context()
	check := func(_ any, err error) { l.must(err) }
	check(client.UserAddWithOptions(ctx, "root", "", &clientv3.UserAddOptions{NoPassword: true}))
	check(client.UserGrantRole(ctx, "root", "root"))
	if start != "" {
		check(client.UserAddWithOptions(ctx, user, "", &clientv3.UserAddOptions{NoPassword: true}))
		check(client.RoleAdd(ctx, "api"))
		check(client.RoleGrantPermission(ctx, "api", start, end, permission))
		check(client.UserGrantRole(ctx, user, "api"))
	}
	check(client.AuthEnable(ctx))
}

func (l *lab) number(m *etcdtest.Member) uint64 {
	return ok[uint64](l)(strconv.ParseUint(string(m.ID), 16, 64))
}

func (l *lab) httpServer(pages map[string]string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, pages[r.URL.Path]) }))
	l.Cleanup(server.Close)
	return server.URL
}

func TestLiveFaults(t *testing.T) {
	t.Parallel()
	const usable, unusable, unknown = etcdcheck.Usable, etcdcheck.Unusable, etcdcheck.Unknown
	type codes = []diag.Code
	one, three, plain := etcdtest.Options{TLS: true}, etcdtest.Options{Members: 3, TLS: true}, etcdtest.Options{}
	readWrite := clientv3.PermissionType(clientv3.PermReadWrite)
	tests := []struct {
		name    string
		cluster etcdtest.Options
		change  func(*lab)
		verdict etcdcheck.Verdict
		want    codes
	}{
		{"healthy", three, func(*lab) {}, usable, nil},
		{"healthy in plaintext", plain, func(*lab) {}, usable, nil},
		{"healthy, with etcd on other hosts", three, func(l *lab) { l.cfg = l.Config() }, usable, nil},
		{"a host with etcd alone", three, func(l *lab) { l.cfg.APIServer = nil }, unknown, nil},
		{"behind a load balancer", one, func(l *lab) { l.dial("https://" + serve(l.T, anyPort, forwardTo(l.first.ClientURL, 0))) }, usable, nil},
		{"certificates in memory", one, func(l *lab) {
			l.cfg = l.Config("--etcd-cafile=/ca", "--etcd-certfile=/crt", "--etcd-keyfile=/key")
			read := ok[[]byte](l)
			l.cfg.Files = map[string][]byte{"/ca": read(os.ReadFile(l.CAFile)), "/crt": read(os.ReadFile(l.CertFile)), "/key": read(os.ReadFile(l.KeyFile))}
		}, usable, nil},
		{"through a tunnel", plain, func(l *lab) {
			l.cfg = apiServer("--etcd-servers=http://localhost:1")
			l.opts.Dial = func(ctx context.Context, network, _ string) (net.Conn, error) {
				return (&net.Dialer{}).DialContext(ctx, network, hostPort(l.first.ClientURL))
			}
		}, usable, nil},

		{"stopped", one, func(l *lab) { l.first.Stop() }, unusable, codes{diag.EndpointRefused}},
		{"stopped, on a host with etcd alone", one, func(l *lab) { l.first.Stop(); l.cfg.APIServer = nil }, unknown, codes{diag.EndpointRefused}},
		{"a port that no member serves", one, func(l *lab) { l.dial("https://127.0.0.1:1") }, unusable, codes{diag.EndpointNotServed}},
		{"a declared load balancer that is down", one, func(l *lab) {
			l.dial("https://127.0.0.1:1")
			l.opts.LoadBalancers = []string{"127.0.0.1:1"}
		}, unusable, codes{diag.EndpointRefused}},
		{"a load balancer whose member is stopped", one, func(l *lab) {
			l.first.Stop()
			l.dial("https://" + serve(l.T, anyPort, forwardTo(l.first.ClientURL, 0)))
		}, unusable, codes{diag.EndpointRefused}},
		{"no port", one, func(l *lab) { l.dial("https://127.0.0.1") }, unusable, codes{diag.EndpointInvalid}},
		{"the peer port", one, func(l *lab) { l.dial(l.first.PeerURL) }, unusable, codes{diag.EndpointWrongPort}},
		{"the peer port of another host", plain, func(l *lab) { l.cfg = l.Config("--etcd-servers=" + l.first.PeerURL) }, unusable, codes{diag.EndpointWrongPort}},
		{"http against TLS", one, func(l *lab) { l.cfg = l.Config("--etcd-servers=http://" + hostPort(l.first.ClientURL)) }, unusable, codes{diag.EndpointSchemeMismatch}},
		{"https against plaintext", plain, func(l *lab) { l.cfg = l.Config("--etcd-servers=https://" + hostPort(l.first.ClientURL)) }, unusable, codes{diag.EndpointSchemeMismatch}},
		{"a name that does not resolve", one, func(l *lab) {
			l.dial("https://etcd.invalid:2379")
			l.failDialling("etcd.invalid", &net.DNSError{Err: "no such host", IsNotFound: true})
		}, unusable, codes{diag.EndpointDNS}},
		{"no route", one, func(l *lab) {
			l.cfg = l.Config("--etcd-servers=https://etcd.invalid:2379")
			l.failDialling("etcd.invalid", syscall.EHOSTUNREACH)
		}, unusable, codes{diag.EndpointUnreachable}},
		{"silence", one, func(l *lab) {
			l.cfg, l.opts.Timeout = l.Config("--etcd-servers=https://"+serve(l.T, anyPort, silence)), 300*time.Millisecond
		}, unusable, codes{diag.EndpointTimeout}},
		{"a web server", plain, func(l *lab) { l.dial(l.httpServer(nil)) }, unusable, codes{diag.EndpointNotEtcd}},
		{"a v2-only server", plain, func(l *lab) {
			l.dial(l.httpServer(map[string]string{"/version": `{"etcdserver":"2.3.8"}`}))
		}, unusable, codes{diag.ClusterVersionUnsupported}},
		{"a proxy that is down", plain, func(l *lab) {
			l.cfg = apiServer("--etcd-servers=https://etcd.invalid:2379")
			l.cfg.APIServer.Env = map[string]configparse.Setting{"https_proxy": {Value: "http://127.0.0.1:1"}}
		}, unusable, codes{diag.EndpointProxied}},
		{"a slow path", one, func(l *lab) {
			l.dial("https://" + serve(l.T, anyPort, forwardTo(l.first.ClientURL, 30*time.Millisecond)))
			l.cfg.APIServer.Settings["etcd-readycheck-timeout"], l.opts.Thresholds.Read = configparse.Setting{Value: "1m"}, 20*time.Millisecond
		}, usable, codes{diag.EndpointSlow}},
		{"another program on etcd's port", plain, func(l *lab) {
			l.first.Stop()
			serve(l.T, hostPort(l.first.ClientURL), func(_ context.Context, conn net.Conn) { _, _ = io.WriteString(conn, "SSH-2.0-OpenSSH\r\n") })
		}, unusable, codes{diag.ConfigPortInUse}},

		{"server expired", one, func(l *lab) { l.must(l.first.BreakCert(etcdtest.Expired)) }, unusable, codes{diag.TLSExpired}},
		{"server name", one, func(l *lab) { l.must(l.first.BreakCert(etcdtest.WrongName)) }, unusable, codes{diag.TLSNameMismatch}},
		{"server CA, on one of three", three, func(l *lab) { l.must(l.Members[2].BreakCert(etcdtest.WrongCA)) }, usable, codes{diag.TLSServerUntrusted}},
		{"client usage", three, func(l *lab) { l.must(l.BreakCert(etcdtest.WrongUsage)) }, unusable, codes{diag.TLSKeyUsage}},
		{"client CA, from the handshake alone", one, func(l *lab) { l.must(l.BreakCert(etcdtest.WrongCA)); l.cfg = l.Config() }, unusable, codes{diag.TLSClientUntrusted}},
		{"no client certificate", one, func(l *lab) { l.cfg = l.Config("--etcd-certfile=", "--etcd-keyfile=") }, unusable, codes{diag.TLSClientMissing}},
		{"another key", one, func(l *lab) { l.cfg = l.first.Config("--etcd-keyfile=" + l.first.KeyFile) }, unusable, codes{diag.TLSKeyMismatch}},
		{"a missing CA breaks plaintext too", plain, func(l *lab) { l.cfg = l.Config("--etcd-cafile=" + filepath.Join(l.TempDir(), "gone")) }, unusable, codes{diag.TLSFileUnreadable}},
		{"eleven months on", one, func(l *lab) {
			l.opts.Now, l.opts.Ignore = func() time.Time { return time.Now().AddDate(1, 0, -7) }, codes{diag.ClusterClockSkew}
		}, usable, codes{diag.TLSExpiring}},
		{"peer certificates that no peer accepts", three, func(l *lab) {
			for _, m := range l.Members {
				m.Stop()
				l.must(m.BreakCert(etcdtest.WrongUsage))
			}
			for flag, file := range map[string]string{"peer-cert-file": l.first.CertFile, "peer-key-file": l.first.KeyFile} {
				l.cfg.Etcd[0].Settings[flag] = configparse.Setting{Value: file}
			}
		}, unusable, codes{diag.TLSKeyUsage}},

		{"one of three down", three, func(l *lab) { l.Members[2].Stop() }, usable, codes{diag.MemberUnreachable}},
		{"two of three down", three, func(l *lab) { l.Members[1].Stop(); l.Members[2].Stop() }, unusable, codes{diag.ClusterNoQuorum}},
		{"restarted without quorum", three, func(l *lab) {
			l.Members[1].Stop()
			l.Members[2].Stop()
			l.must(l.first.Restart())
		}, unusable, codes{diag.ClusterNoQuorum}},
		{"a stranger among the endpoints", three, func(l *lab) { l.must(l.Members[2].StartStranger()) }, unusable, codes{diag.ClusterSplit}},
		{"a stranger that is not dialled", three, func(l *lab) { l.must(l.Members[2].StartStranger()); l.dial(l.first.ClientURL) }, usable, codes{diag.MemberIDMismatch}},
		{"added and never started", three, func(l *lab) { ok[*etcdtest.Member](l)(l.AddUnstarted(false)) }, usable, codes{diag.MemberUnstarted}},
		{"a learner that never started", one, func(l *lab) { ok[*etcdtest.Member](l)(l.AddUnstarted(true)) }, usable, codes{diag.MemberLearnerStuck}},
		{"a learner as the endpoint", one, func(l *lab) {
			learner := ok[*etcdtest.Member](l)(l.AddUnstarted(true))
			l.must(learner.Start())
			l.cfg = learner.Config("--etcd-servers=" + learner.ClientURL)
		}, unusable, codes{diag.EndpointLearner}},
		{"set to join, and not added", three, func(l *lab) { l.cfg = ok[*etcdtest.Member](l)(l.NewMember()).Config() }, usable, codes{diag.MemberNotAdded}},
		{"wiped", three, func(l *lab) { l.must(l.first.Wipe()) }, usable, codes{diag.MemberDataLost}},
		{"a truncated WAL", three, func(l *lab) {
			l.first.Stop()
			l.must(os.Truncate(ok[[]string](l)(filepath.Glob(l.first.DataDir + "/member/wal/*.wal"))[0], 20))
		}, usable, codes{diag.MemberDataLost}},
		{"the data of another cluster", three, func(l *lab) { l.must(l.first.StartStranger()); l.first.Stop() }, usable, codes{diag.MemberStaleData}},
		{"removed", three, func(l *lab) {
			gone := l.Members[2]
			gone.Stop()
			ok[*clientv3.MemberRemoveResponse](l)(admin(l.T, l.Cluster).MemberRemove(l.Context(), l.number(gone)))
			l.cfg = gone.Config()
		}, usable, codes{diag.MemberRemoved}},
		{"an events cluster that is down", one, func(l *lab) {
			l.cfg = l.first.Config("--etcd-servers-overrides=/events#https://127.0.0.1:1")
		}, unusable, codes{diag.EndpointRefused}},
		{"quota", one, func(l *lab) { l.must(l.FillQuota()) }, unusable, codes{diag.ClusterNoSpace}},
		{"CORRUPT", one, func(l *lab) {
			request := &pb.AlarmRequest{Action: pb.AlarmRequest_ACTIVATE, MemberID: l.number(l.first), Alarm: pb.AlarmType_CORRUPT}
			ok[*pb.AlarmResponse](l)(pb.NewMaintenanceClient(admin(l.T, l.Cluster).ActiveConnection()).Alarm(l.Context(), request))
		}, unusable, codes{diag.ClusterCorrupt}},
		{"auth with all rights", one, func(l *lab) { l.auth(readWrite, "\x00", "\x00") }, usable, nil},
		{"auth without the user", one, func(l *lab) { l.auth(readWrite, "", "") }, unusable, codes{diag.ClusterAuthDenied}},
		{"auth for reading only", one, func(l *lab) { l.auth(clientv3.PermissionType(clientv3.PermRead), "\x00", "\x00") }, unusable, codes{diag.ClusterAuthDenied}},
		{"auth for the prefix only", one, func(l *lab) { l.auth(readWrite, "/registry/", "/registry0") }, usable, codes{diag.ClusterAuthDenied}},
		{"a slow disk", one, func(l *lab) { l.metrics(slowMetrics) }, usable, codes{diag.ClusterSlow}},
		{"leader churn", one, func(l *lab) { l.metrics(churn(time.Minute)) }, usable, codes{diag.ClusterSlow}},
		{"as many leader changes over a year", one, func(l *lab) { l.metrics(churn(365 * 24 * time.Hour)) }, usable, nil},
		{"a clock that is an hour off", one, func(l *lab) { l.opts.Now = func() time.Time { return time.Now().Add(time.Hour) } }, usable, codes{diag.ClusterClockSkew}},
		{"an old log", one, func(l *lab) {
			l.opts.Transcripts = []*transcript.Transcript{ok[*transcript.Transcript](l)(transcript.Read("log", strings.NewReader("etcdserver: mvcc: database space exceeded")))}
		}, usable, nil},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			c := etcdtest.New(t, tt.cluster)
			l := &lab{T: t, Cluster: c, first: c.Members[0], cfg: c.Members[0].Config(), opts: patient}
			tt.change(l)
			report := checktest.Finds(t, l.cfg, l.opts, tt.want...)
			assert.Equal(t, tt.verdict, report.Verdict, report)
			if tt.verdict == unusable {
				require.Error(t, report.Err(), report)
			}
			for _, f := range report.Findings {
				assert.NotEmpty(t, f.Evidence, f)
				assert.Regexp(t, `^[A-Z][a-z]+ `, f.Fix)
			}
		})
	}
}

func (l *lab) metrics(page string) {
	l.cfg.Etcd[0].Settings["listen-metrics-urls"] = configparse.Setting{Value: l.httpServer(map[string]string{"/metrics": page})}
}

func churn(uptime time.Duration) string {
	return fmt.Sprintf(`# TYPE etcd_server_leader_changes_seen_total counter
etcd_server_leader_changes_seen_total 40
go_threads 9
# TYPE process_start_time_seconds gauge
process_start_time_seconds %d
`, time.Now().Add(-uptime).Unix())
}

// etcd cannot be made to have a slow disk.
const slowMetrics = `# TYPE etcd_disk_wal_fsync_duration_seconds histogram
etcd_disk_wal_fsync_duration_seconds_bucket{le="0.512"} 950
etcd_disk_wal_fsync_duration_seconds_bucket{le="1.024"} 1000
etcd_disk_wal_fsync_duration_seconds_bucket{le="+Inf"} 1000
etcd_disk_wal_fsync_duration_seconds_sum 60
etcd_disk_wal_fsync_duration_seconds_count 1000
`

func TestListenAddressThatTheHostLacks(t *testing.T) {
	t.Parallel()
	if allowed, _ := os.ReadFile("/proc/sys/net/ipv4/ip_nonlocal_bind"); strings.TrimSpace(string(allowed)) != "0" {
		t.Skip("this host may bind any address")
	}
	// Only the HTTP listener has the foreign address, since that one is tried with bind and never dialled.
	cfg := &configparse.Config{Etcd: []*configparse.Program{configparse.NewEtcd(
		"--data-dir="+t.TempDir(), "--listen-client-urls=http://127.0.0.1:1", "--advertise-client-urls=http://127.0.0.1:1",
		"--listen-peer-urls=http://127.0.0.1:2", "--listen-client-http-urls=http://192.0.2.7:2382")}}
	checktest.Finds(t, cfg, patient, diag.ConfigAddressNotLocal)
}

func TestCloudCA(t *testing.T) {
	t.Parallel()
	ca := checktest.NewCA(t, "cloud-ca")
	issued := ca.Issue(t, checktest.Spec{Name: "keystone", Hosts: []string{"127.0.0.1"}})
	pair, err := tls.X509KeyPair(issued.Cert, issued.Key)
	require.NoError(t, err)
	address := serve(t, anyPort, func(_ context.Context, conn net.Conn) {
		sent, _ := io.ReadAll(tls.Server(conn, &tls.Config{Certificates: []tls.Certificate{pair}}))
		assert.Empty(t, sent, "the identity service is sent nothing")
	})
	root := files{
		"/etc/kubernetes/cloud_config":        fmt.Sprintf("[Global]\r\nauth-url=\"https://%s/v3\"\r\npassword=hunter2\r\n", address),
		"/etc/kubernetes/ssl/cloud.pem":       string(ca.Cert),
		"/etc/kubernetes/kubeadm-client.conf": "apiVersion: kubeadm.k8s.io/v1beta3\nkind: JoinConfiguration\ndiscovery: {bootstrapToken: {unsafeSkipCAVerification: true}}",
	}.tree(t)

	report := checktest.Finds(t, discover(t, root), patient, diag.TLSServerUntrusted)
	assert.Contains(t, report.Findings[0].Fix, "Set ca-file in /etc/kubernetes/cloud_config to /etc/kubernetes/ssl/cloud.pem")
	assert.Contains(t, report.Findings[0].Fix, "unsafeSkipCAVerification has no bearing")
	assert.NotContains(t, applyDiff(t, report, root), "hunter2")
	checktest.Finds(t, discover(t, root), patient)
}

func TestWaitReady(t *testing.T) {
	t.Parallel()
	t.Run("until the member starts", func(t *testing.T) {
		c := etcdtest.New(t, etcdtest.Options{TLS: true})
		c.Members[0].Stop()
		var seen []diag.Code
		report, err := etcdcheck.WaitReady(t.Context(), c.Members[0].Config(), patient, func(r *etcdcheck.Report) {
			if seen = append(seen, r.Findings[0].Code); len(seen) == 3 {
				require.NoError(t, c.Members[0].Start())
			}
		})
		require.NoError(t, err)
		assert.Equal(t, etcdcheck.Usable, report.Verdict)
		assert.Equal(t, []diag.Code{diag.EndpointRefused, diag.EndpointRefused, diag.EndpointRefused}, seen)
	})
	t.Run("not for what waiting cannot cure", func(t *testing.T) {
		c := etcdtest.New(t, etcdtest.Options{TLS: true})
		_, err := etcdcheck.WaitReady(t.Context(), c.Config("--etcd-keyfile="+c.Members[0].KeyFile), patient, nil)
		var failure *etcdcheck.Error
		require.ErrorAs(t, err, &failure)
		assert.Equal(t, diag.TLSKeyMismatch, failure.Findings[0].Code)
	})
	t.Run("with the last diagnosis when time runs out", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		report, err := etcdcheck.WaitReady(ctx, apiServer("--etcd-servers=http://127.0.0.1:1"), patient, func(*etcdcheck.Report) { cancel() })
		require.ErrorIs(t, err, context.Canceled)
		require.ErrorAs(t, err, new(*etcdcheck.Error))
		assert.Equal(t, diag.EndpointRefused, report.Findings[0].Code)
	})
}

func BenchmarkRun(b *testing.B) {
	cfg := etcdtest.New(b, etcdtest.Options{Members: 3, TLS: true}).Members[0].Config()
	for b.Loop() {
		report, err := etcdcheck.Run(b.Context(), cfg, etcdcheck.Options{})
		require.NoError(b, err)
		require.Equal(b, etcdcheck.Usable, report.Verdict)
	}
}
