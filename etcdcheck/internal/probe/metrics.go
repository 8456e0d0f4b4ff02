package probe

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
)

// Metrics are the few of a member's own measurements that tell slowness.
// Durations are the least that the 99th percentile since its start can be.
type Metrics struct {
	Fsync         time.Duration `json:"fsync_ns,omitempty"`
	Commit        time.Duration `json:"commit_ns,omitempty"`
	PeerRoundTrip time.Duration `json:"peer_round_trip_ns,omitempty"`
	LeaderChanges int           `json:"leader_changes,omitempty"`
	Uptime        time.Duration `json:"uptime_ns,omitempty"`

	id, version   string
	dbSize, quota int64
}

// Clock is how far a server's clock is ahead of this node's, give or take Margin.
type Clock struct {
	Offset time.Duration `json:"offset_ns"`
	Margin time.Duration `json:"margin_ns"`
}

const (
	// minSamples keeps one slow write at start-up from being the 99th percentile.
	minSamples    = 100
	maxKeptMetric = 256 << 10
)

var wantedMetrics = [][]byte{
	[]byte("etcd_disk_wal_fsync_duration_seconds"), []byte("etcd_disk_backend_commit_duration_seconds"),
	[]byte("etcd_network_peer_round_trip_time_seconds"), []byte("etcd_server_leader_changes_seen_total"),
	[]byte("etcd_server_quota_backend_bytes"), []byte("etcd_mvcc_db_total_size_in_bytes"),
	[]byte("etcd_server_id"), []byte("etcd_server_version"), []byte("process_start_time_seconds"),
}

// metrics reads /metrics. The answer's Date header gives the server's clock.
func (t Target) metrics(ctx context.Context, fewChanges int) (metrics *Metrics, clock *Clock) {
	t.Dialled, t.Opened = nil, nil
	if t.TLS != nil {
		// This page needs no post-quantum key exchange, which is the dearest part of a handshake.
		t.TLS = t.TLS.Clone()
		t.TLS.CurvePreferences = []tls.CurveID{tls.X25519, tls.CurveP256, tls.CurveP384}
	}
	start := time.Now()
	t.get(ctx, &Result{}, "/metrics", maxMetrics, func(response *http.Response) error {
		date, err := http.ParseTime(response.Header.Get("Date"))
		if err == nil {
			// The header drops fractions of a second, and was stamped at some time during the request.
			margin := (time.Second + time.Since(start)) / 2
			clock = &Clock{Offset: date.Add(margin).Sub(t.Now()), Margin: margin}
		}
		metrics, err = parseMetrics(response, date, fewChanges)
		return err
	})
	return metrics, clock
}

func parseMetrics(response *http.Response, date time.Time, fewChanges int) (*Metrics, error) {
	// Nine tenths of the page are gRPC counters, and parsing them would take longer than the rest of the check.
	var kept bytes.Buffer
	var changes int
	lines := bufio.NewScanner(response.Body)
	lines.Buffer(make([]byte, 32<<10), bufio.MaxScanTokenSize)
	for lines.Scan() && kept.Len() < maxKeptMetric {
		name := bytes.TrimPrefix(lines.Bytes(), []byte("# TYPE "))
		if count, ok := bytes.CutPrefix(name, []byte("etcd_server_leader_changes_seen_total ")); ok {
			changes, _ = strconv.Atoi(string(count)) // the type line is no number
		}
		// The page is sorted. After etcd's own metrics comes only the uptime, which matters only for many leader changes.
		if bytes.HasPrefix(name, []byte("go_")) && kept.Len() > 0 && changes <= fewChanges {
			break
		}
		if slices.ContainsFunc(wantedMetrics, func(prefix []byte) bool { return bytes.HasPrefix(name, prefix) }) {
			kept.Write(lines.Bytes())
			kept.WriteByte('\n')
		}
	}
	families := map[string][]*dto.Metric{}
	decoder := expfmt.NewDecoder(&kept, expfmt.NewFormat(expfmt.TypeTextPlain))
	for family := new(dto.MetricFamily); decoder.Decode(family) == nil; family = new(dto.MetricFamily) {
		families[family.GetName()] = family.GetMetric()
	}
	// Members that are embedded in one process share their metrics.
	if lines.Err() != nil || len(families) == 0 || len(families["etcd_server_id"]) > 1 {
		return nil, errors.New("no metrics of one member")
	}
	value := func(name string) float64 {
		for _, m := range families[name] {
			return m.GetGauge().GetValue() + m.GetCounter().GetValue()
		}
		return 0
	}
	label := func(name string) string {
		if series := families[name]; len(series) > 0 && len(series[0].GetLabel()) > 0 {
			return clean(series[0].GetLabel()[0].GetValue(), 32)
		}
		return ""
	}
	m := &Metrics{
		Fsync:         percentile99(families["etcd_disk_wal_fsync_duration_seconds"]),
		Commit:        percentile99(families["etcd_disk_backend_commit_duration_seconds"]),
		PeerRoundTrip: percentile99(families["etcd_network_peer_round_trip_time_seconds"]),
		LeaderChanges: int(value("etcd_server_leader_changes_seen_total")),
		id:            label("etcd_server_id"), version: label("etcd_server_version"),
		dbSize: int64(value("etcd_mvcc_db_total_size_in_bytes")), quota: int64(value("etcd_server_quota_backend_bytes")),
	}
	if started := value("process_start_time_seconds"); started > 0 && !date.IsZero() {
		m.Uptime = max(date.Sub(time.Unix(int64(started), 0)), time.Second)
	}
	return m, nil
}

// percentile99 returns the highest bucket bound that more than 1% of the samples exceed.
// With few samples, half of them must.
func percentile99(series []*dto.Metric) time.Duration {
	var worst float64
	for _, metric := range series {
		histogram := metric.GetHistogram()
		count, share := float64(histogram.GetSampleCount()), 0.99
		if count < minSamples {
			share = 0.5
		}
		for _, bucket := range histogram.GetBucket() {
			if count >= 5 && float64(bucket.GetCumulativeCount()) < share*count && !math.IsInf(bucket.GetUpperBound(), 0) {
				worst = max(worst, bucket.GetUpperBound())
			}
		}
	}
	return time.Duration(min(worst, 3600) * float64(time.Second))
}
