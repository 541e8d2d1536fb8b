package source

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// removedVersions asks the types of k8s.io/api which release removes the versions through
// which an object was written.
func removedVersions(o metav1.Object, kind, resource string) []cluster.APIUse {
	var uses []cluster.APIUse
	for _, entry := range o.GetManagedFields() {
		gvk := schema.FromAPIVersionAndKind(entry.APIVersion, kind)
		typed, _ := scheme.Scheme.New(gvk) // An unknown version has no type, and so no release.
		if lifecycle, ends := typed.(interface{ APILifecycleRemoved() (major, minor int) }); ends {
			major, minor := lifecycle.APILifecycleRemoved()
			uses = append(uses, cluster.APIUse{
				API: resource + "." + gvk.Version + "." + gvk.Group, RemovedIn: fmt.Sprintf("%d.%d", major, minor), Users: []string{entry.Manager},
			})
		}
	}
	return uses
}

// convertMachineConfigPool returns no record for a pool that is well.
func convertMachineConfigPool(meta cluster.Meta, data []byte) (cluster.Record, error) {
	var pool struct {
		Status struct {
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	if err := json.Unmarshal(data, &pool); err != nil {
		return nil, err
	}
	var record *cluster.MachineConfigPool
	for _, c := range pool.Status.Conditions {
		// Of Degraded, NodeDegraded and RenderDegraded, only the last two say why.
		if strings.HasSuffix(c.Type, "Degraded") && c.Status == metav1.ConditionTrue && (record == nil || c.Message != "") {
			why := strings.TrimSuffix("condition "+c.Type+" is True: "+cmp.Or(c.Message, c.Reason), ": ")
			record = &cluster.MachineConfigPool{Meta: meta, Degraded: why, Since: c.LastTransitionTime.UTC()}
		}
	}
	if record == nil {
		return nil, nil
	}
	return record, nil
}

// convertAPIRequestCount keeps no count, and no record of an API that stays or that nobody uses.
func convertAPIRequestCount(meta cluster.Meta, data []byte) (cluster.Record, error) {
	type hour struct {
		ByNode []struct {
			ByUser []struct {
				Username string `json:"username"`
			} `json:"byUser"`
		} `json:"byNode"`
	}
	var count struct {
		Status struct {
			RemovedInRelease string `json:"removedInRelease"`
			CurrentHour      hour   `json:"currentHour"`
			Last24h          []hour `json:"last24h"`
		} `json:"status"`
	}
	if err := json.Unmarshal(data, &count); err != nil {
		return nil, err
	}
	var users []string
	for _, h := range append(count.Status.Last24h, count.Status.CurrentHour) {
		for _, node := range h.ByNode {
			for _, user := range node.ByUser {
				users = append(users, user.Username)
			}
		}
	}
	if count.Status.RemovedInRelease == "" || users == nil {
		return nil, nil
	}
	slices.Sort(users)
	return &cluster.APIRequestCount{Meta: meta, APIUse: cluster.APIUse{API: meta.Name, RemovedIn: count.Status.RemovedInRelease, Users: slices.Compact(users)}}, nil
}
