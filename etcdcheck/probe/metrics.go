package probe

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"net/http"
	"slices"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"

	"github.com/etcdpreflight/etcdpreflight/internal/redact"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

// Metrics are the few of a member's own measurements that tell slowness.
type Metrics struct {
	// Fsync, Commit and PeerRoundTrip are the least that the 99th percentile
	// since the member's start can be, going by its histograms' buckets.
	Fsync         time.Duration `json:"fsync_ns,omitempty"`
	Commit        time.Duration `json:"commit_ns,omitempty"`
	PeerRoundTrip time.Duration `json:"peer_round_trip_ns,omitempty"`
	// LeaderChanges counts those that the member has seen since it started. Its first leader is one.
	LeaderChanges int `json:"leader_changes,omitempty"`
	// Uptime is read only if LeaderChanges is above one. It is zero otherwise, and if unknown.
	Uptime time.Duration `json:"uptime_ns,omitempty"`
}

// Clock is how far a server's clock is ahead of this node's, give or take Margin.
type Clock struct {
	Offset time.Duration `json:"offset_ns"`
	Margin time.Duration `json:"margin_ns"`
}

// The series that are read.
const (
	fsyncSeries         = "etcd_disk_wal_fsync_duration_seconds"
	commitSeries        = "etcd_disk_backend_commit_duration_seconds"
	roundTripSeries     = "etcd_network_peer_round_trip_time_seconds"
	leaderChangesSeries = "etcd_server_leader_changes_seen_total"
	quotaSeries         = "etcd_server_quota_backend_bytes"
	dbSizeSeries        = "etcd_mvcc_db_total_size_in_bytes"
	idSeries            = "etcd_server_id"
	versionSeries       = "etcd_server_version"
	startTimeSeries     = "process_start_time_seconds"
)

// The page is sorted by name, so a series with one of these prefixes shows that a part of it has ended.
const (
	afterEtcdsSeries = "go_"
	afterStartTime   = "promhttp_"
)

var wantedSeries = []string{
	fsyncSeries, commitSeries, roundTripSeries, leaderChangesSeries,
	quotaSeries, dbSizeSeries, idSeries, versionSeries, startTimeSeries,
}

var errNoMetrics = errors.New("no metrics of this member alone are served")

// metricsPage is what a member's /metrics tells.
type metricsPage struct {
	metrics Metrics
	// clock comes from the Date header, and may be set when the page is of no use.
	clock   *Clock
	id      membership.ID
	version string
	dbSize  int64
	quota   int64
}

func (e *exchange) metricsRoute() route {
	other := e.target
	other.URL = e.target.MetricsURL
	other.Proxy = nil
	if r, err := newRoute(other); err == nil {
		return r
	}
	return e.route
}

func (e *exchange) metrics(ctx context.Context) (page metricsPage, err error) {
	err = errNoMetrics
	if !e.target.Metrics {
		return page, err
	}
	start := time.Now()
	e.metricsRoute().get(ctx, &Result{}, "/metrics", maxMetricsSize, func(response *http.Response) error {
		serverTime, dateErr := http.ParseTime(response.Header.Get("Date"))
		var clock *Clock
		if dateErr == nil {
			clock = e.route.compareClock(serverTime, time.Since(start))
		}
		page, err = parseMetrics(response.Body, serverTime)
		page.clock = clock
		return err
	})
	return page, err
}

// compareClock allows for a Date header that drops fractions of a second, and
// was stamped at some time during the request.
func (r route) compareClock(serverTime time.Time, took time.Duration) *Clock {
	now := time.Now
	if r.now != nil {
		now = r.now
	}
	margin := (time.Second + took) / 2
	return &Clock{Offset: serverTime.Add(margin).Sub(now()), Margin: margin}
}

func (r *Result) recordMetrics(page metricsPage, err error) {
	// A load balancer may have sent the second connection to another member.
	ofAnotherMember := page.id != "" && r.View.ID != "" && page.id != r.View.ID
	if !ofAnotherMember {
		r.Clock = page.clock
	}
	if err != nil || ofAnotherMember {
		r.skip("disk and peer latency", errNoMetrics.Error())
		return
	}
	r.Metrics = &page.metrics
	r.View.Version = cmp.Or(r.View.Version, page.version)
	r.View.DBSize = cmp.Or(r.View.DBSize, page.dbSize)
	r.View.Quota = cmp.Or(r.View.Quota, page.quota)
}

// parseMetrics reads no further than it must, since most of the page is gRPC's counters.
// etcd's own series come before those, and the process's start time after them.
func parseMetrics(body io.Reader, serverTime time.Time) (metricsPage, error) {
	lines := bufio.NewScanner(body)
	series := decodeSeries(wantedLines(lines, afterEtcdsSeries))
	if err := lines.Err(); err != nil {
		return metricsPage{}, err
	}
	// Members that are embedded in one process share their metrics.
	if len(series) == 0 || len(series[idSeries]) > 1 {
		return metricsPage{}, errNoMetrics
	}
	page := metricsPage{
		metrics: Metrics{
			Fsync:         percentile99(series[fsyncSeries]),
			Commit:        percentile99(series[commitSeries]),
			PeerRoundTrip: percentile99(series[roundTripSeries]),
			LeaderChanges: int(firstValue(series[leaderChangesSeries])),
		},
		id:      membership.ID(firstLabel(series[idSeries])),
		version: firstLabel(series[versionSeries]),
		dbSize:  int64(firstValue(series[dbSizeSeries])),
		quota:   int64(firstValue(series[quotaSeries])),
	}
	// The uptime only turns the count into a rate, and the first leader counts as a change.
	if page.metrics.LeaderChanges > 1 {
		page.metrics.Uptime = readUptime(lines, serverTime)
	}
	return page, lines.Err()
}

func readUptime(lines *bufio.Scanner, serverTime time.Time) time.Duration {
	started := firstValue(decodeSeries(wantedLines(lines, afterStartTime))[startTimeSeries])
	if started <= 0 || serverTime.IsZero() {
		return 0
	}
	return max(serverTime.Sub(time.Unix(int64(started), 0)), time.Second)
}

// wantedLines reads up to the series whose name starts with end, and keeps only
// those that are used. BenchmarkMetrics shows what decoding all would cost.
func wantedLines(lines *bufio.Scanner, end string) io.Reader {
	const maxWantedSize = 256 << 10
	var kept bytes.Buffer
	for lines.Scan() && kept.Len() < maxWantedSize {
		name := bytes.TrimPrefix(lines.Bytes(), []byte("# TYPE "))
		isOf := func(series string) bool { return bytes.HasPrefix(name, []byte(series)) }
		if isOf(end) {
			break
		}
		if slices.ContainsFunc(wantedSeries, isOf) {
			kept.Write(lines.Bytes())
			kept.WriteByte('\n')
		}
	}
	return &kept
}

func decodeSeries(text io.Reader) map[string][]*dto.Metric {
	series := map[string][]*dto.Metric{}
	decoder := expfmt.NewDecoder(text, expfmt.NewFormat(expfmt.TypeTextPlain))
	for {
		var family dto.MetricFamily
		if decoder.Decode(&family) != nil {
			return series
		}
		series[family.GetName()] = family.GetMetric()
	}
}

func firstValue(series []*dto.Metric) float64 {
	if len(series) == 0 {
		return 0
	}
	return cmp.Or(series[0].GetGauge().GetValue(), series[0].GetCounter().GetValue())
}

func firstLabel(series []*dto.Metric) string {
	if len(series) == 0 || len(series[0].GetLabel()) == 0 {
		return ""
	}
	return redact.Outside(series[0].GetLabel()[0].GetValue(), maxVersionLength)
}

// percentile99 returns the highest bucket bound that more than 1% of the samples exceed.
// With few samples half of them must, so that one slow write at the start does not count.
func percentile99(series []*dto.Metric) time.Duration {
	const (
		tooFewSamples = 5
		fewSamples    = 100
	)
	var worst float64
	for _, metric := range series {
		histogram := metric.GetHistogram()
		samples := float64(histogram.GetSampleCount())
		share := 0.99
		switch {
		case samples < tooFewSamples:
			continue
		case samples < fewSamples:
			share = 0.5
		}
		for _, bucket := range histogram.GetBucket() {
			exceeded := float64(bucket.GetCumulativeCount()) < share*samples
			if exceeded && !math.IsInf(bucket.GetUpperBound(), 0) {
				worst = max(worst, bucket.GetUpperBound())
			}
		}
	}
	return time.Duration(min(worst, time.Hour.Seconds()) * float64(time.Second))
}
