package placement

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// Topology is where a candidate's topology spread constraints and required
// pod affinity let it go. Anti-affinity is Repellent's business.
type Topology []allowedDomains

type allowedDomains struct {
	key    string
	allows func(domain string) bool
}

// Allows reports whether every rule admits a node.
func (t Topology) Allows(node *cluster.Node) bool {
	return !slices.ContainsFunc(t, func(rule allowedDomains) bool {
		domain, labelled := node.Labels[rule.key]
		return !labelled || !rule.allows(domain)
	})
}

// Topology counts the pods that a candidate's rules refer to.
func (x *Index) Topology(c Candidate) Topology {
	if c.Scheduling.Peers.IsZero() {
		return nil
	}
	var topology Topology
	spec := c.Scheduling.Peers.Spec()
	for _, constraint := range spec.TopologySpreadConstraints {
		topology = append(topology, x.withinSkew(c, constraint))
	}
	if spec.Affinity != nil && spec.Affinity.PodAffinity != nil {
		for _, t := range spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
			topology = append(topology, x.besideCompany(c, t))
		}
	}
	return topology
}

func (x *Index) withinSkew(c Candidate, constraint corev1.TopologySpreadConstraint) allowedDomains {
	selects := selectorOf(c, corev1.PodAffinityTerm{LabelSelector: constraint.LabelSelector, MatchLabelKeys: constraint.MatchLabelKeys})
	counts := x.countByDomain(c, x.countedNodes(c, constraint), constraint.TopologyKey, selects)
	fewest := 0
	if len(counts) >= max(int(ptr.Deref(constraint.MinDomains, 1)), 1) {
		fewest = slices.Min(slices.Collect(maps.Values(counts)))
	}
	room := fewest + int(constraint.MaxSkew)
	if selects(subject{c.Namespace, c.Labels}) {
		room--
	}
	return allowedDomains{constraint.TopologyKey, func(domain string) bool { return counts[domain] <= room }}
}

// countedNodes are those whose domains take part in a constraint: by default
// every node that the pod selects, whatever its taints.
func (x *Index) countedNodes(c Candidate, constraint corev1.TopologySpreadConstraint) []*cluster.Node {
	spec := c.Scheduling.Nodes.Spec()
	if ptr.Deref(constraint.NodeAffinityPolicy, "") == corev1.NodeInclusionPolicyIgnore {
		spec.NodeSelector, spec.Affinity = nil, nil
	}
	honourTaints := ptr.Deref(constraint.NodeTaintsPolicy, "") == corev1.NodeInclusionPolicyHonor
	return slices.DeleteFunc(x.selected(spec), func(node *cluster.Node) bool {
		return honourTaints && !tolerates(spec.Tolerations, node.Taints, repels)
	})
}

func (x *Index) besideCompany(c Candidate, t corev1.PodAffinityTerm) allowedDomains {
	selects := selectorOf(c, t)
	counts := x.countByDomain(c, x.snapshot.Nodes, t.TopologyKey, selects)
	maps.DeleteFunc(counts, func(_ string, count int) bool { return count == 0 })
	// The first of some pods that seek each other may go anywhere.
	first := len(counts) == 0 && selects(subject{c.Namespace, c.Labels})
	return allowedDomains{t.TopologyKey, func(domain string) bool { return first || counts[domain] > 0 }}
}

func selectorOf(c Candidate, t corev1.PodAffinityTerm) func(subject) bool {
	selector, err := metav1.LabelSelectorAsSelector(t.LabelSelector)
	parsed := term{t, selector}
	return func(other subject) bool { return err == nil && parsed.selects(subject{c.Namespace, c.Labels}, other) }
}

// countByDomain has an entry for every domain of the nodes, even an empty one.
func (x *Index) countByDomain(c Candidate, nodes []*cluster.Node, key string, selects func(subject) bool) map[string]int {
	counts := map[string]int{}
	for _, node := range nodes {
		domain, labelled := node.Labels[key]
		if !labelled {
			continue
		}
		count := 0
		for _, pod := range x.snapshot.PodsOn(node.Name) {
			if pod != c.Replaces && !pod.Terminating() && selects(subject{pod.Namespace, pod.Labels}) {
				count++
			}
		}
		counts[domain] += count
	}
	return counts
}
