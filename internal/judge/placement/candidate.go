package placement

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems/platform"
)

// Candidate is a pod that is yet to be scheduled. A Rehearsal knows it by its
// namespace and name, however often it moves.
type Candidate struct {
	resident
	Name string
	// Volumes are the bound volumes that it must reach.
	Volumes []*cluster.Volume
	// Replaces is the Snapshot's pod whose place it takes, which is out of the
	// way by then. It may be nil.
	Replaces *cluster.Pod
}

func (c *Candidate) key() types.NamespacedName {
	return types.NamespacedName{Namespace: c.Namespace, Name: c.Name}
}

// Successor returns the pod that would take a replica's place.
func (x *Index) Successor(namespace string, replica cluster.Replica) Candidate {
	c := Candidate{Name: replica.Name, Replaces: replica.Pod, resident: resident{
		Namespace: namespace, Labels: replica.Labels(), Scheduling: replica.Scheduling(), claims: replica.Claims, hostNetworkOwner: hostNetworkOwner(replica.Pod),
	}}
	switch {
	case replica.Pod != nil:
		c.Name, c.Requests = replica.Pod.Name, replica.Pod.Requests
	case replica.Set != nil && len(replica.Set.Pods) > 0:
		// A missing pod will ask for what its siblings do.
		c.Requests = replica.Set.Pods[0].Requests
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

// Crowd is the replicas that have one node as their Home.
type Crowd struct {
	Node     string
	Replicas []cluster.Replica
}

// Crowds sorts replicas by their Home, fullest first. That counts one that is away, as a
// workload does not become safe by losing a pod.
func (x *Index) Crowds(namespace string, replicas []cluster.Replica) []Crowd {
	crowds, index := make([]Crowd, 0, len(replicas)), map[string]int{}
	for i, replica := range replicas {
		node := x.Home(namespace, replica)
		if known, ok := index[node]; ok {
			crowds[known].Replicas = append(crowds[known].Replicas, replica)
		} else if node != "" {
			// Most nodes hold one replica, which then needs no copy.
			index[node], crowds = len(crowds), append(crowds, Crowd{node, replicas[i : i+1 : i+1]})
		}
	}
	slices.SortFunc(crowds, func(a, b Crowd) int { return cmp.Or(len(b.Replicas)-len(a.Replicas), cmp.Compare(a.Node, b.Node)) })
	return crowds
}

// Crowded names the replicas that share a node with too many of their group, or with
// all of it that has a node.
func (x *Index) Crowded(w *cluster.Workload) map[string]bool {
	crowded := map[string]bool{}
	for i := range w.Groups {
		crowds := x.Crowds(w.Namespace, w.Groups[i].Members)
		for _, crowd := range crowds {
			isCrowded := w.Groups[i].Crowded(crowd.Replicas) || (len(crowds) == 1 && len(crowd.Replicas) >= 2)
			for _, member := range crowd.Replicas {
				crowded[member.Name] = crowded[member.Name] || isCrowded
			}
		}
	}
	return crowded
}

// Homes yields, in name order, the nodes that suit a candidate's selectors
// and tolerations and that its volumes can be used from.
func (x *Index) Homes(c Candidate) iter.Seq[*cluster.Node] { return x.Rehearse().each(x.homes(c)) }

// HasHome reports whether Homes yields the node of this name.
func (x *Index) HasHome(c Candidate, node string) bool {
	for _, volume := range c.Volumes {
		if !x.Reach(volume.Reach).Has(node) {
			return false
		}
	}
	return x.Eligible(c.Scheduling.Nodes).Has(node)
}

// CountHomes returns the number of nodes that Homes yields.
func (x *Index) CountHomes(c Candidate) int {
	eligible := x.Eligible(c.Scheduling.Nodes).bits
	return int(eligible.IntersectionCardinality(x.Rehearse().reachedBy(c.Volumes)))
}

func (x *Index) homes(c Candidate) *bitset.BitSet {
	return x.Eligible(c.Scheduling.Nodes).bits.Intersection(x.Rehearse().reachedBy(c.Volumes))
}

// Elastic reports whether an autoscaler could add a node for a candidate: one
// of its homes is in a pool that grows, and no volume is tied to a machine.
func (x *Index) Elastic(c Candidate) bool {
	if !x.Eligible(c.Scheduling.Nodes).Elastic() || slices.ContainsFunc(c.Volumes, x.TiedToNode) {
		return false
	}
	for node := range x.Homes(c) {
		if platform.Grows(node) {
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
	if strings.HasSuffix(key, "hostname") || strings.HasSuffix(key, "node") || strings.HasSuffix(key, "nodename") {
		return true
	}
	return reach.Len() == 1 && slices.Contains(requirement.Values, reach.nodes[0].Name)
}

// SuitsNewNode reports whether a candidate could use a new machine that is
// like this one: neither a volume nor a selector names the machine itself.
func (x *Index) SuitsNewNode(c Candidate, like *cluster.Node) bool {
	return !slices.ContainsFunc(c.Volumes, x.TiedToNode) && !NamesMachine(c.Scheduling.Nodes, like.Name)
}

// NamesMachine reports whether a pod on a node asks for its machine by name.
func NamesMachine(rules cluster.NodeRules, node string) bool {
	spec := rules.Spec()
	if spec.NodeSelector[corev1.LabelHostname] != "" {
		return true
	}
	if spec.Affinity == nil {
		return false
	}
	namesNode := func(r corev1.NodeSelectorRequirement) bool {
		return r.Operator == corev1.NodeSelectorOpIn && (r.Key == corev1.LabelHostname || slices.Contains(r.Values, node))
	}
	terms := spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
	return !slices.ContainsFunc(terms, func(term corev1.NodeSelectorTerm) bool {
		return len(term.MatchFields) == 0 && !slices.ContainsFunc(term.MatchExpressions, namesNode)
	})
}
