package placement

import (
	"iter"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// Candidate is a pod that is yet to be scheduled.
type Candidate struct {
	Namespace  string
	Labels     cluster.Labels
	Scheduling cluster.Scheduling
	Requests   cluster.Resources
	// Volumes are the bound volumes that it must reach.
	Volumes []*cluster.Volume
	// Replaces is the pod whose place it takes, which is out of the way by
	// then. It may be nil.
	Replaces *cluster.Pod
}

// Successor returns the pod that would take a replica's place.
func (x *Index) Successor(namespace string, replica cluster.Replica) Candidate {
	c := Candidate{Namespace: namespace, Labels: replica.Labels(), Scheduling: replica.Scheduling(), Replaces: replica.Pod}
	if replica.Pod != nil {
		c.Requests = replica.Pod.Requests
	}
	for _, claim := range replica.Claims {
		if volume := x.snapshot.VolumeOf(namespace, claim); volume != nil {
			c.Volumes = append(c.Volumes, volume)
		}
	}
	return c
}

// Home returns the node that a replica is on or, if its volume allows one node
// only, must come back to. Otherwise it returns "".
func (x *Index) Home(namespace string, replica cluster.Replica) string {
	if node := replica.Node(); node != "" {
		return node
	}
	for _, volume := range x.Successor(namespace, replica).Volumes {
		if reach := x.Reach(volume.Reach); reach.Len() == 1 && x.TiedToNode(volume) {
			return reach.Nodes()[0].Name
		}
	}
	return ""
}

// Homes yields, in name order, the nodes that suit a candidate's selectors
// and tolerations and that its volumes can be used from. Stop early where one
// will do: there may be thousands.
func (x *Index) Homes(c Candidate) iter.Seq[*cluster.Node] {
	sets := []*NodeSet{x.Eligible(c.Scheduling.Nodes)}
	for _, volume := range c.Volumes {
		if !volume.Reach.IsZero() {
			sets = append(sets, x.Reach(volume.Reach))
		}
	}
	slices.SortFunc(sets, func(a, b *NodeSet) int { return a.Len() - b.Len() })
	return func(yield func(*cluster.Node) bool) {
		for _, node := range sets[0].nodes {
			inAll := !slices.ContainsFunc(sets[1:], func(set *NodeSet) bool { return !set.Has(node.Name) })
			if inAll && !yield(node) {
				return
			}
		}
	}
}

// Elastic reports whether an autoscaler could add a node for a candidate: one
// of its homes is in a pool that grows, and no volume is tied to a machine.
func (x *Index) Elastic(c Candidate) bool {
	if !x.Eligible(c.Scheduling.Nodes).Elastic() || slices.ContainsFunc(c.Volumes, x.TiedToNode) {
		return false
	}
	for node := range x.Homes(c) {
		if Autoscaled(node) {
			return true
		}
	}
	return false
}

// TiedToNode reports whether a volume lives and dies with one machine. A
// zonal volume does not, even in a zone of one node: a new node would do.
func (x *Index) TiedToNode(volume *cluster.Volume) bool {
	if volume.OnNode || volume.Reach.IsZero() {
		return volume.OnNode
	}
	reach := x.Reach(volume.Reach)
	if reach.Len() > 1 {
		return false
	}
	for _, term := range volume.Reach.Spec().Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		if len(term.MatchFields) > 0 || slices.ContainsFunc(term.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool {
			return namesMachine(r, reach)
		}) {
			return true
		}
	}
	return false
}

// namesMachine recognises a requirement for one machine. Each CSI driver of
// local storage has its own key, but its value is the node's name.
func namesMachine(requirement corev1.NodeSelectorRequirement, reach *NodeSet) bool {
	if requirement.Operator != corev1.NodeSelectorOpIn {
		return false
	}
	key := strings.ToLower(requirement.Key)
	return strings.HasSuffix(key, "hostname") || strings.HasSuffix(key, "node") || strings.HasSuffix(key, "nodename") ||
		reach.Len() == 1 && slices.Contains(requirement.Values, reach.nodes[0].Name)
}

// HasRoom reports whether a node's unrequested CPU, memory and pod slots hold
// a candidate. An amount that the node does not report is taken to suffice.
func (x *Index) HasRoom(c Candidate, node *cluster.Node) bool {
	pods := x.snapshot.PodsOn(node.Name)
	used, ok := x.used[node]
	if !ok {
		for _, pod := range pods {
			used.MilliCPU += pod.Requests.MilliCPU
			used.Memory += pod.Requests.Memory
		}
		x.used[node] = used
	}
	slots := int64(len(pods))
	if old := c.Replaces; old != nil && old.Node == node.Name && !old.Finished() {
		used.MilliCPU -= old.Requests.MilliCPU
		used.Memory -= old.Requests.Memory
		slots--
	}
	return fits(c.Requests.MilliCPU, used.MilliCPU, node.Allocatable.MilliCPU) &&
		fits(c.Requests.Memory, used.Memory, node.Allocatable.Memory) && fits(1, slots, node.MaxPods)
}

func fits(request, used, allocatable int64) bool {
	return request == 0 || allocatable == 0 || used+request <= allocatable
}
