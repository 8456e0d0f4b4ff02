package probe

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/membership"
)

func fsyncHistogram(fast, total int) string {
	return fmt.Sprintf(`# TYPE etcd_disk_wal_fsync_duration_seconds histogram
etcd_disk_wal_fsync_duration_seconds_bucket{le="0.512"} %[1]d
etcd_disk_wal_fsync_duration_seconds_bucket{le="1.024"} %[2]d
etcd_disk_wal_fsync_duration_seconds_bucket{le="+Inf"} %[2]d
etcd_disk_wal_fsync_duration_seconds_count %[2]d
`, fast, total)
}

func TestParseMetrics(t *testing.T) {
	const churn = `# TYPE etcd_server_leader_changes_seen_total counter
etcd_server_leader_changes_seen_total 40
go_threads 9
# TYPE process_start_time_seconds gauge
process_start_time_seconds 1000
`
	const twoMembers = `# TYPE etcd_server_id gauge
etcd_server_id{server_id="a1"} 1
etcd_server_id{server_id="a2"} 1
`
	tests := []struct {
		name, page string
		want       Metrics
		wantErr    bool
	}{
		{name: "one slow fsync in a hundred", page: fsyncHistogram(990, 1000)},
		{name: "more than that", page: fsyncHistogram(989, 1000), want: Metrics{Fsync: 512 * time.Millisecond}},
		{name: "one of a few", page: fsyncHistogram(9, 10)},
		{name: "most of a few", page: fsyncHistogram(4, 10), want: Metrics{Fsync: 512 * time.Millisecond}},
		{name: "leader changes", page: churn, want: Metrics{LeaderChanges: 40, Uptime: time.Minute}},
		{name: "members that share a process", page: twoMembers, wantErr: true},
		{name: "another page", page: "<html>", wantErr: true},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			page, err := parseMetrics(strings.NewReader(tt.page), time.Unix(1060, 0))
			assert.Equal(t, tt.wantErr, err != nil, err)
			assert.Equal(t, tt.want, page.metrics)
		})
	}
}

func TestTheRestOfThePageIsReadOnlyForTheUptime(t *testing.T) {
	errRest := errors.New("the rest was read")
	for changes, want := range map[int]error{1: nil, 2: errRest} {
		start := fmt.Sprintf("%s %d\ngo_threads 9\n", leaderChangesSeries, changes)
		page := io.MultiReader(
			strings.NewReader("# TYPE "+leaderChangesSeries+" counter\n"+start),
			iotest.ErrReader(errRest),
		)
		_, err := parseMetrics(page, time.Time{})
		assert.Equal(t, want, err, changes)
	}
}

func TestMetricsOfAnotherMemberAreNotKept(t *testing.T) {
	result := Result{View: membership.View{ID: "a1"}}
	result.recordMetrics(metricsPage{id: "a2", clock: &Clock{}}, nil)
	assert.Nil(t, result.Metrics)
	assert.Nil(t, result.Clock)
	assert.Len(t, result.Unchecked, 1)
}

func TestAWriteIsSentOnlyWhereItCannotRaiseNoSpace(t *testing.T) {
	tests := []struct {
		view membership.View
		want bool
	}{
		{membership.View{Version: "3.6.4", DBSize: 100, Quota: 100}, false},
		{membership.View{Version: "3.4.16", DBSize: 10, Quota: 100}, false},
		{membership.View{Version: "3.4.16", DBSize: 95, Quota: 100}, true},
		{membership.View{Version: "3.4.16"}, true},
		{membership.View{Version: "3.4.16", Quota: -1}, false},
		{membership.View{Version: "3.5.6", DBSize: 100, Quota: 100}, true},
		{membership.View{Version: "3.5.7", DBSize: 100, Quota: 100}, false},
		{membership.View{}, true},
	}
	for _, tt := range tests {
		assert.Equal(t, tt.want, mayRaiseNoSpace(tt.view), tt.view)
	}
}

// The page has about as many other series as that of a real member.
func BenchmarkMetrics(b *testing.B) {
	page := fsyncHistogram(990, 1000) + "# TYPE grpc_server_handled_total counter\n"
	for i := range 1500 {
		page += fmt.Sprintf("grpc_server_handled_total"+
			"{grpc_code=\"OK\",grpc_method=\"M%d\",grpc_type=\"unary\"} 0\n", i)
	}
	b.Run("wanted lines", func(b *testing.B) {
		for b.Loop() {
			_, err := parseMetrics(strings.NewReader(page), time.Time{})
			require.NoError(b, err)
		}
	})
	b.Run("whole page", func(b *testing.B) {
		for b.Loop() {
			require.Len(b, decodeSeries(strings.NewReader(page)), 2)
		}
	})
}
