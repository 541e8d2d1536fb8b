// Package pravega reads the ZookeeperCluster of pravega/zookeeper-operator,
// and knows the conventions by which that operator runs an ensemble.
package pravega

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

const (
	// Kind is the kind that Convert reads.
	Kind cluster.Kind = "ZookeeperCluster." + group
	// Resource is the name to give kubectl. Other operators use the same kind.
	Resource = plural + "." + group
	// Container runs ZooKeeper in each pod.
	Container = "zookeeper"
	// DefaultClientPort is the client port unless the resource names another.
	DefaultClientPort = 2181
	// ParentZnode holds the metadata znode.
	ParentZnode = "/zookeeper-operator"

	group           = "zookeeper.pravega.io"
	plural          = "zookeeperclusters"
	defaultReplicas = 3
	sizePrefix      = "CLUSTER_SIZE="
)

// Cluster is what the checks need of a ZookeeperCluster.
type Cluster struct {
	cluster.Meta
	// Replicas and Tag are what the spec asks for. The rest is the status.
	Replicas int
	Tag      string

	MetaRootCreated bool
	ReadyReplicas   int
	// ReadyMembers and UnreadyMembers are sorted names of pods.
	ReadyMembers, UnreadyMembers []string
	// CurrentVersion is empty until the operator has once seen the ensemble
	// through to PodsReady.
	CurrentVersion string

	PodsReady     metav1.ConditionStatus
	Upgrading     bool
	UpgradeFailed bool
}

// Znode returns the path of the metadata znode.
func (c *Cluster) Znode() string { return ParentZnode + "/" + c.Name }

// StatusFrozen reports whether the operator has stopped refreshing the status
// and will not create znodes, as it does for the length of an upgrade.
func (c *Cluster) StatusFrozen() bool { return c.Upgrading || c.UpgradeFailed }

// Of returns a workload's ZookeeperCluster and the StatefulSet that runs it.
// Either is nil if there is none.
func Of(w *cluster.Workload) (*Cluster, *cluster.Set) {
	c, ok := w.Resource.(*Cluster)
	if !ok {
		return nil, nil
	}
	if len(w.Sets) == 0 {
		return c, nil
	}
	// The operator makes one set. Should the resource own more, it is the namesake.
	return c, w.Sets[max(0, slices.IndexFunc(w.Sets, func(s *cluster.Set) bool { return s.Name == c.Name }))]
}

// ServerID returns the ID of the server in the pod with this ordinal.
func ServerID(ordinal int) int { return ordinal + 1 }

// ClientPort returns the port on which a pod serves clients.
func ClientPort(pod *cluster.Pod) int { return cmp.Or(pod.Port("client"), DefaultClientPort) }

// FormatSize returns the content of the metadata znode for a size.
func FormatSize(size int) string { return sizePrefix + strconv.Itoa(size) }

// ParseSize reads the content of the metadata znode.
func ParseSize(data string) (int, bool) {
	digits, found := strings.CutPrefix(strings.TrimSpace(data), sizePrefix)
	size, err := strconv.ParseUint(digits, 10, 31)
	return int(size), found && err == nil
}

// RunningTag returns the image tag in a set's template, or "".
func RunningTag(set *cluster.Set) string {
	if set.Template == nil {
		return ""
	}
	// The operator joins repository and tag with a colon. A tag may end in a
	// digest, and a repository may begin with a port.
	image := set.Template.Images[Container]
	_, tag, _ := strings.Cut(image[strings.LastIndexByte(image, '/')+1:], ":")
	return tag
}

// object leaves out the endpoints and domain names, which are the tenant's to
// choose and must never be dialled.
type object struct {
	Spec struct {
		Replicas int32 `json:"replicas"`
		Image    struct {
			Tag string `json:"tag"`
		} `json:"image"`
	} `json:"spec"`
	Status struct {
		MetaRootCreated bool   `json:"metaRootCreated"`
		ReadyReplicas   int32  `json:"readyReplicas"`
		CurrentVersion  string `json:"currentVersion"`
		Members         struct {
			Ready   []string `json:"ready"`
			Unready []string `json:"unready"`
		} `json:"members"`
		Conditions []struct {
			Type   string                 `json:"type"`
			Status metav1.ConditionStatus `json:"status"`
			Reason string                 `json:"reason"`
		} `json:"conditions"`
	} `json:"status"`
}

// Convert reads a ZookeeperCluster.
func Convert(meta cluster.Meta, data []byte) (cluster.Record, error) {
	var o object
	if err := json.Unmarshal(data, &o); err != nil {
		return nil, err
	}
	if o.Spec.Replicas < 0 {
		return nil, errors.New("spec.replicas is negative")
	}
	c := &Cluster{
		Meta:            meta,
		Replicas:        cmp.Or(int(o.Spec.Replicas), defaultReplicas),
		Tag:             o.Spec.Image.Tag,
		MetaRootCreated: o.Status.MetaRootCreated,
		ReadyReplicas:   int(o.Status.ReadyReplicas),
		// The operator lists members in another order each time.
		ReadyMembers:   slices.Sorted(slices.Values(o.Status.Members.Ready)),
		UnreadyMembers: slices.Sorted(slices.Values(o.Status.Members.Unready)),
		CurrentVersion: o.Status.CurrentVersion,
	}
	for _, condition := range o.Status.Conditions {
		holds := condition.Status == metav1.ConditionTrue
		switch condition.Type {
		case "PodsReady":
			c.PodsReady = condition.Status
		case "Upgrading":
			c.Upgrading = holds
		case "Error":
			c.UpgradeFailed = holds && condition.Reason == "UpgradeFailed"
		}
	}
	return c, nil
}

// Describe adds the image to the record of a StatefulSet.
func Describe(set *appsv1.StatefulSet, record *cluster.StatefulSet) {
	for _, container := range set.Spec.Template.Spec.Containers {
		if container.Name == Container {
			record.Template = &cluster.Template{Images: map[string]string{Container: container.Image}}
		}
	}
}
