package probe

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/etcdpreflight/etcdpreflight/internal/redact"
	"github.com/etcdpreflight/etcdpreflight/membership"
)

// askPeer reads /members, which a peer port serves without quorum and without etcd's auth.
func askPeer(ctx context.Context, r route, result *Result) {
	r.get(ctx, result, "/members", maxAnswerSize, func(response *http.Response) error {
		var listed []struct {
			ID         uint64
			Name       string
			PeerURLs   []string
			ClientURLs []string
			IsLearner  bool
		}
		if err := json.NewDecoder(response.Body).Decode(&listed); err != nil {
			return err
		}
		clusterID := response.Header.Get("X-Etcd-Cluster-ID")
		if clusterID == "" || len(listed) > maxMembers {
			return errors.New("no member list")
		}
		for _, m := range listed {
			if max(len(m.PeerURLs), len(m.ClientURLs)) > maxURLsPerMember {
				return fmt.Errorf("a member has more than the limit of %d URLs", maxURLsPerMember)
			}
		}
		view := &result.View
		view.ClusterID = membership.ID(redact.Outside(clusterID, maxIDLength))
		for _, m := range listed {
			view.Members = append(view.Members, newMember(m.ID, m.Name, m.PeerURLs, m.ClientURLs, m.IsLearner))
		}
		return nil
	})
	if result.Failure == Closed || result.Failure == NotEtcd {
		r.tryOtherScheme(ctx, result)
	}
}
