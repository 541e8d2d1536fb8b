// Package longhorn reads what decides whether Longhorn lets a node be drained.
package longhorn

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// ConvertReplica follows Longhorn's own test of a healthy replica.
func ConvertReplica(meta cluster.Meta, object []byte) (cluster.Record, error) {
	var replica struct {
		Spec struct {
			NodeID     string `json:"nodeID"`
			VolumeName string `json:"volumeName"`
			HealthyAt  string `json:"healthyAt"`
			FailedAt   string `json:"failedAt"`
		} `json:"spec"`
	}
	if err := json.Unmarshal(object, &replica); err != nil {
		return nil, err
	}
	spec := replica.Spec
	return &cluster.VolumeCopy{Meta: meta, Volume: spec.VolumeName, Node: spec.NodeID, Healthy: spec.HealthyAt != "" && spec.FailedAt == ""}, nil
}

// ConvertSetting returns no record for any setting but the drain policy, as others hold addresses and credentials.
func ConvertSetting(meta cluster.Meta, object []byte) (cluster.Record, error) {
	if meta.Name != "node-drain-policy" {
		return nil, nil
	}
	var setting struct {
		Value string `json:"value"`
	}
	if err := json.Unmarshal(object, &setting); err != nil {
		return nil, err
	}
	letsGo := strings.Contains(setting.Value, "allow") || strings.HasPrefix(setting.Value, "block-for-eviction")
	return &cluster.LastCopyPolicy{Meta: meta, LetsGo: letsGo}, nil
}
