package zookeeper

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems/pravega"
)

// maxMembers bounds the connections that one resource can cause.
const maxMembers = 15

// target is an ensemble to ask.
type target struct {
	resource *pravega.Cluster
	// size is the StatefulSet's.
	size int
	pods []*cluster.Pod
}

// targetsOf picks the running pods that each ZookeeperCluster controls through
// its StatefulSet. A terminating pod is left alone, as its hook waits for clients.
func targetsOf(workloads []*cluster.Workload) map[cluster.Ref]target {
	targets := map[cluster.Ref]target{}
	for _, w := range workloads {
		resource, set := pravega.Of(w)
		if set == nil || resource.Terminating() {
			continue
		}
		t := target{resource: resource, size: set.Replicas}
		for _, pod := range set.Pods {
			ordinal, ok := set.Ordinal(pod)
			if ok && pod.Name == set.PodName(ordinal) && pod.Phase == corev1.PodRunning && !pod.Terminating() {
				t.pods = append(t.pods, pod)
			}
		}
		targets[resource.Ref()] = t
	}
	return targets
}

// Same reports whether nothing has happened that would change the answers.
func (t target) Same(other target) bool {
	return t.size == other.size && t.resource.MetaRootCreated == other.resource.MetaRootCreated &&
		slices.EqualFunc(t.pods, other.pods, func(a, b *cluster.Pod) bool {
			return a.UID == b.UID && a.IP == b.IP && a.ReadyCondition == b.ReadyCondition
		})
}

// worthConfirming reports whether another round could bring better news: the
// answers are not those of a healthy ensemble, and some member was dialled.
func (t target) worthConfirming(e *pravega.Ensemble) bool {
	if !slices.ContainsFunc(e.Members, func(m pravega.Member) bool { return !m.Forbidden }) {
		return false
	}
	if !t.resource.MetaRootCreated || e.Znodes.Data != pravega.FormatSize(t.size) || len(e.InMode(pravega.ModeLeader)) != 1 {
		return true
	}
	return slices.ContainsFunc(e.Members, func(m pravega.Member) bool { return !m.Mode.Serving() || !allVote(m.Servers, t.size) })
}

// allVote reports whether the servers are voters with the IDs 1 to size.
func allVote(servers []pravega.Server, size int) bool {
	for ordinal, server := range servers {
		if server != (pravega.Server{ID: pravega.ServerID(ordinal)}) {
			return false
		}
	}
	return len(servers) == size
}
