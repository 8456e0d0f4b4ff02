package probe

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc/backoff"

	"github.com/etcdpreflight/etcdpreflight/membership"
)

var noRedial = backoff.Config{BaseDelay: time.Hour, MaxDelay: time.Hour, Multiplier: 1}

func listView(list *clientv3.MemberListResponse) membership.View {
	view := membership.View{ID: membership.FormatID(list.Header.GetMemberId()), ClusterID: membership.FormatID(list.Header.GetClusterId())}
	for _, m := range list.Members {
		view.Members = append(view.Members, member(m.ID, m.Name, m.PeerURLs, m.ClientURLs, m.IsLearner))
	}
	return view
}

// record joins the answers. With auth on, any one of them may be all there is.
func (s *Session) record(read *pb.ResponseHeader, status *clientv3.StatusResponse, statusErr error, list *clientv3.MemberListResponse, listErr error) {
	if !s.answered.Load() {
		s.Metrics, s.Clock, s.Unchecked = nil, nil, nil
		return
	}
	view, header := &s.View, read
	switch {
	case list == nil && denied(listErr):
		s.Unchecked = append(s.Unchecked, "member list: etcd's auth denies it")
	case list == nil && !mentions(listErr, "learner"):
		s.Unchecked = append(s.Unchecked, "member list: "+clean(listErr.Error(), 200))
	case list == nil:
	case len(list.Members) > maxMembers:
		s.Unchecked = append(s.Unchecked, fmt.Sprintf("member list: it has more than the limit of %d members", maxMembers))
	default:
		view.Members, header = listView(list).Members, cmp.Or(header, list.Header)
	}
	if status != nil {
		header = cmp.Or(header, status.Header)
		view.Version, view.Learner, view.RaftIndex = clean(status.Version, 32), status.IsLearner, status.RaftIndex
		view.DBSize, view.Quota = status.DbSize, status.DbSizeQuota
		s.alarm(strings.Join(status.Errors, " "))
	} else {
		s.Unchecked = append(s.Unchecked, "status: "+clean(statusErr.Error(), 200))
	}
	view.ID, view.ClusterID = membership.FormatID(header.GetMemberId()), membership.FormatID(header.GetClusterId())
	if read != nil {
		view.Health, s.Revision = membership.Healthy, read.Revision
	}
	// A load balancer may have sent the second connection to another member.
	if m := s.Metrics; m != nil && m.id != "" && view.ID != "" && m.id != string(view.ID) {
		s.Metrics, s.Clock = nil, nil
	}
	if m := s.Metrics; m != nil {
		view.Version, view.DBSize, view.Quota = cmp.Or(view.Version, m.version), cmp.Or(view.DBSize, m.dbSize), cmp.Or(view.Quota, m.quota)
	} else {
		s.Unchecked = append(s.Unchecked, "disk and peer latency: no metrics of this member alone are served")
	}
}

// alarm notes the alarms that text names.
func (s *Session) alarm(text string) {
	for _, alarm := range []string{"CORRUPT", "NOSPACE"} {
		if strings.Contains(text, alarm) && !slices.Contains(s.View.Alarms, alarm) {
			s.View.Alarms = append(s.View.Alarms, alarm)
		}
	}
}

// alarmsElsewhere is for when Status is denied, or too old to tell. No auth guards /health.
func (s *Session) alarmsElsewhere(ctx context.Context, t Target) {
	ctx, cancel := context.WithTimeout(ctx, sideWait+4*(s.Connect+s.Read))
	defer cancel()
	if list, err := s.maintenance.AlarmList(ctx); err == nil {
		for _, alarm := range list.Alarms {
			s.alarm(alarm.Alarm.String())
		}
	} else if health, answered := cmp.Or(s.MetricsAt, &t).text(ctx, "/health"); answered {
		s.alarm(health)
	} else {
		s.Unchecked = append(s.Unchecked, "alarms: "+clean(err.Error(), 200))
	}
}
