package placement

import (
	"cmp"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// nodeRules is what a pod's selectors and tolerations make of the nodes.
type nodeRules struct {
	// selected match the node selector and the required node affinity.
	selected *NodeSet
	// tolerated have no lasting taint that the pod does not tolerate. Few rules ask for
	// them, and to find them takes a look at every node.
	tolerated func() *NodeSet
	// eligible are both selected and tolerated.
	eligible *NodeSet
	// open are Ready, and have no cordon or temporary taint that keeps the pod off.
	open *NodeSet
	// openOrDraining adds the nodes that a drain has closed, which will be back.
	openOrDraining *NodeSet

	toleratesCordon bool
	// namesMachines is true when the rules ask for nodes by name.
	namesMachines bool
}

func (x *Index) nodeRulesOf(rules cluster.NodeRules) *nodeRules {
	return x.nodeRules.get(rules, func() *nodeRules {
		spec := rules.Spec()
		tolerations, toleratesCordon := spec.Tolerations, x.ToleratesCordon(rules)
		tolerated := func(node *cluster.Node) bool { return tolerates(tolerations, node.Taints, lasting) }
		open := func(node *cluster.Node) bool {
			if !node.Ready || (node.Cordoned && !toleratesCordon) {
				return false
			}
			return tolerates(tolerations, node.Taints, temporary)
		}
		openOrDraining := func(node *cluster.Node) bool { return open(node) || Draining(node) }
		// The rules outlast this Index, and so must not refer to it.
		all, selected := x.all, x.selected(spec)
		r := &nodeRules{
			selected:        selected,
			tolerated:       sync.OnceValue(func() *NodeSet { return all.where(tolerated) }),
			eligible:        selected.where(tolerated),
			toleratesCordon: toleratesCordon,
			namesMachines:   selected.Len() > 0 && NamesMachine(rules, selected.nodes[0].Name),
		}
		if rules.IsZero() {
			r.open, r.openOrDraining = all.where(open), all.where(openOrDraining)
		} else {
			// A node that is open to a pod without tolerations is open to any, and nearly all are.
			plain := x.nodeRulesOf(cluster.NodeRules{})
			r.open, r.openOrDraining = plain.open.widenedTo(open), plain.openOrDraining.widenedTo(openOrDraining)
		}
		return r
	})
}

// Eligible returns the nodes that suit a pod's selectors and tolerations.
// Cordons and the taints for a node's conditions are temporary, so a node that
// has them still counts.
func (x *Index) Eligible(rules cluster.NodeRules) *NodeSet { return x.nodeRulesOf(rules).eligible }

// EligibleByName reports whether a pod asks for its eligible nodes by name, so
// that no new node could be one of them.
func (x *Index) EligibleByName(rules cluster.NodeRules) bool {
	return x.nodeRulesOf(rules).namesMachines
}

// Reach returns the nodes that a volume can be used from.
func (x *Index) Reach(reach cluster.Reach) *NodeSet {
	if reach.IsZero() {
		return x.all
	}
	return x.reach.get(reach, func() *NodeSet { return x.selected(reach.Spec()) })
}

// selected returns the nodes that match a spec's node selector and required affinity.
func (x *Index) selected(spec *corev1.PodSpec) *NodeSet {
	if len(spec.NodeSelector) == 0 && spec.Affinity == nil {
		return x.all
	}
	required := nodeaffinity.NewRequiredNodeAffinity(spec.NodeSelector, spec.Affinity)
	return x.newNodeSet(x.mayMatch(spec), func(node *cluster.Node) bool {
		// An invalid term matches no node, for the scheduler too.
		matches, _ := required.Match(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node.Name, Labels: node.Labels}})
		return matches
	})
}

// labelled returns the nodes that have a label with this value, in name order.
func (x *Index) labelled(key, value string) []*cluster.Node {
	return x.nodesByLabel.get(key, func() map[string][]*cluster.Node {
		byValue := map[string][]*cluster.Node{}
		for _, node := range x.snapshot.Nodes {
			if value, has := node.Labels[key]; has {
				byValue[value] = append(byValue[value], node)
			}
		}
		return byValue
	})[value]
}

// mayMatch narrows the search by label, so that a local volume costs one
// node's match and not every node's.
func (x *Index) mayMatch(spec *corev1.PodSpec) []*cluster.Node {
	best := x.snapshot.Nodes
	for key, value := range spec.NodeSelector {
		best = shorter(best, x.labelled(key, value))
	}
	if spec.Affinity == nil {
		return best
	}
	var union []*cluster.Node
	for _, term := range spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		union = append(union, x.mayMatchTerm(term)...)
		if len(union) >= len(best) {
			return best
		}
	}
	slices.SortFunc(union, func(a, b *cluster.Node) int { return cmp.Compare(a.Name, b.Name) })
	return slices.Compact(union)
}

func (x *Index) mayMatchTerm(term corev1.NodeSelectorTerm) []*cluster.Node {
	best := x.snapshot.Nodes
	for _, requirement := range term.MatchExpressions {
		if requirement.Operator != corev1.NodeSelectorOpIn {
			continue
		}
		var nodes []*cluster.Node
		for _, value := range requirement.Values {
			nodes = append(nodes, x.labelled(requirement.Key, value)...)
		}
		best = shorter(best, nodes)
	}
	for _, field := range term.MatchFields {
		if field.Key == metav1.ObjectNameField && field.Operator == corev1.NodeSelectorOpIn && len(field.Values) == 1 {
			if node := x.snapshot.Node(field.Values[0]); node != nil {
				return []*cluster.Node{node}
			}
			return nil
		}
	}
	return best
}

func shorter(a, b []*cluster.Node) []*cluster.Node {
	if len(b) < len(a) {
		return b
	}
	return a
}
