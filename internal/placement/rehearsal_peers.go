package placement

import (
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/utils/ptr"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// census counts, by topology domain, the pods that one anti-affinity term or
// spread constraint is about.
type census struct {
	topologyKey string
	selects     func(subject) bool
	counts      map[string]int

	// The rest is set for a spread constraint.
	domains             *domains
	maxSkew, minDomains int
}

// domains is the nodes that a spread constraint is measured over.
type domains struct {
	nodes *NodeSet
	sizes map[string]int
	// openOnly is nodeTaintsPolicy: Honor. Without it a cordoned node remains a
	// domain, and one that its drain has emptied.
	openOnly bool
}

type domainsKey struct {
	rules                  cluster.NodeRules
	topologyKey            string
	bySelectors, tolerated bool
}

// peerRules is the censuses of one kind of pod.
type peerRules struct{ apart, spread []*census }

// rulesKey holds only the labels that the rules refer to, so that the pods of
// a StatefulSet share one.
type rulesKey struct {
	scheduling cluster.Scheduling
	owner      subject
}

func (f *Forecast) rulesOf(c Candidate) *peerRules {
	spec := c.Scheduling.Peers.Spec()
	terms := f.x.antiAffinity(c.Scheduling.Peers)
	owner := subject{c.Namespace, referredLabels(c.Labels, terms, spec.TopologySpreadConstraints)}
	key := rulesKey{c.Scheduling, owner}
	if rules, ok := f.rules[key]; ok {
		return rules
	}
	rules := &peerRules{}
	for i := range terms {
		t := &terms[i]
		apart := &census{topologyKey: t.TopologyKey, selects: func(other subject) bool { return t.selects(owner, other) }}
		namespaces := []string{c.Namespace}
		if t.NamespaceSelector != nil || len(t.Namespaces) > 0 {
			namespaces = f.pods.namespaces()
		}
		rules.apart = append(rules.apart, f.take(apart, namespaces, t.selector))
	}
	for _, constraint := range spec.TopologySpreadConstraints {
		// The API server refuses a pod whose selector does not parse.
		if selector, err := metav1.LabelSelectorAsSelector(constraint.LabelSelector); err == nil {
			rules.spread = append(rules.spread, f.take(f.spreadCensus(c, owner, constraint, selector), []string{c.Namespace}, selector))
		}
	}
	f.rules[key] = rules
	return rules
}

func referredLabels(all cluster.Labels, terms []term, constraints []corev1.TopologySpreadConstraint) cluster.Labels {
	var keys []string
	for i := range terms {
		keys = slices.Concat(keys, terms[i].MatchLabelKeys, terms[i].MismatchLabelKeys)
	}
	for i := range constraints {
		keys = append(keys, constraints[i].MatchLabelKeys...)
	}
	referred := map[string]string{}
	for _, key := range keys {
		if value, ok := all.Lookup(key); ok {
			referred[key] = value
		}
	}
	return cluster.NewLabels(referred)
}

func (f *Forecast) spreadCensus(c Candidate, owner subject, constraint corev1.TopologySpreadConstraint, selector labels.Selector) *census {
	return &census{
		topologyKey: constraint.TopologyKey,
		maxSkew:     int(constraint.MaxSkew),
		minDomains:  int(ptr.Deref(constraint.MinDomains, 1)),
		domains: f.domainsOf(domainsKey{
			rules:       c.Scheduling.Nodes,
			topologyKey: constraint.TopologyKey,
			bySelectors: ptr.Deref(constraint.NodeAffinityPolicy, "") != corev1.NodeInclusionPolicyIgnore,
			tolerated:   ptr.Deref(constraint.NodeTaintsPolicy, "") == corev1.NodeInclusionPolicyHonor,
		}),
		selects: func(other subject) bool {
			return other.namespace == owner.namespace && selector.Matches(other.labels) &&
				!slices.ContainsFunc(constraint.MatchLabelKeys, func(key string) bool {
					return owner.labels.Has(key) && owner.labels.Get(key) != other.labels.Get(key)
				})
		},
	}
}

func (f *Forecast) domainsOf(key domainsKey) *domains {
	if d, ok := f.domains[key]; ok {
		return d
	}
	spec := key.rules.Spec()
	if !key.bySelectors {
		spec.NodeSelector, spec.Affinity = nil, nil
	}
	d := &domains{sizes: map[string]int{}, openOnly: key.tolerated}
	d.nodes = newNodeSet(slices.DeleteFunc(f.x.selected(spec), func(node *cluster.Node) bool {
		_, labelled := node.Labels[key.topologyKey]
		return !labelled || key.tolerated && (node.Cordoned || !tolerates(spec.Tolerations, node.Taints, repels))
	}))
	for _, node := range d.nodes.nodes {
		d.sizes[node.Labels[key.topologyKey]]++
	}
	f.steps += d.nodes.Len()
	f.domains[key] = d
	return d
}

// take fills a census in.
func (f *Forecast) take(c *census, namespaces []string, selector labels.Selector) *census {
	c.counts = map[string]int{}
	for _, namespace := range namespaces {
		pods := f.pods.mayMatch(namespace, selector)
		f.steps += 1 + len(pods)
		for _, pod := range pods {
			c.addPod(pod, f.x.snapshot.Node(pod.Node), 1)
		}
	}
	return c
}

func (c *census) addPod(pod *cluster.Pod, node *cluster.Node, n int) {
	// A terminating pod still repels, but no longer counts towards a spread.
	if pod != nil && !pod.Finished() && (c.domains == nil || !pod.Terminating()) {
		c.add(subject{pod.Namespace, pod.Labels}, node, n)
	}
}

func (c *census) add(pod subject, node *cluster.Node, n int) {
	if node == nil || c.domains != nil && !c.domains.nodes.Has(node.Name) {
		return
	}
	if domain, labelled := node.Labels[c.topologyKey]; labelled && c.selects(pod) {
		c.counts[domain] += n
	}
}

// peers is a candidate's censuses at one moment of a rehearsal.
type peers struct {
	apart  []*census
	spread []limit
}

// limit is the most pods that a domain may hold and still take the candidate.
type limit struct {
	*census
	most int
}

func (r *Rehearsal) peersOf(c Candidate) *peers {
	p := &peers{}
	if c.Scheduling.Peers.IsZero() {
		return p
	}
	rules := r.rulesOf(c)
	for _, apart := range rules.apart {
		p.apart = append(p.apart, r.replay(apart, c))
	}
	for _, spread := range rules.spread {
		now := r.replay(spread, c)
		most := now.least(r.from) + now.maxSkew
		if now.selects(subject{c.Namespace, c.Labels}) {
			most--
		}
		p.spread = append(p.spread, limit{now, most})
	}
	return p
}

// replay returns a census as it stands after the moves so far, and without
// the pod that the candidate replaces.
func (r *Rehearsal) replay(before *census, c Candidate) *census {
	after := *before
	after.counts = maps.Clone(before.counts)
	r.steps += len(before.counts) + len(r.moves)
	for _, m := range append(slices.Clip(r.moves), move{Candidate: c}) {
		if m.Replaces != nil {
			after.addPod(m.Replaces, r.x.snapshot.Node(m.Replaces.Node), -1)
		}
		after.add(subject{m.Namespace, m.Labels}, m.to, 1)
	}
	return &after
}

// least returns the count of the emptiest domain while a node is cordoned.
func (c *census) least(cordoned *cluster.Node) int {
	total := len(c.domains.sizes)
	if c.domains.openOnly && cordoned != nil && c.domains.nodes.Has(cordoned.Name) {
		if domain := cordoned.Labels[c.topologyKey]; c.domains.sizes[domain] == 1 {
			delete(c.counts, domain)
			total--
		}
	}
	if total == 0 || len(c.counts) < total || total < c.minDomains {
		return 0
	}
	least := math.MaxInt
	for _, count := range c.counts {
		least = min(least, count)
	}
	return least
}

func (p *peers) repel(node *cluster.Node) bool {
	return slices.ContainsFunc(p.apart, func(c *census) bool {
		domain, labelled := node.Labels[c.topologyKey]
		return labelled && c.counts[domain] > 0
	})
}

func (p *peers) skew(node *cluster.Node) bool {
	return slices.ContainsFunc(p.spread, func(l limit) bool {
		domain, labelled := node.Labels[l.topologyKey]
		return !labelled || l.counts[domain] > l.most
	})
}

// podsByLabel finds the pods that a selector may match. It indexes a label
// only when asked about it, as few are ever used in scheduling rules.
type podsByLabel struct {
	snapshot    *cluster.Snapshot
	byNamespace map[string][]*cluster.Pod
	names       []string
	byValue     map[namespacedKey]map[string][]*cluster.Pod
}

type namespacedKey struct{ namespace, key string }

func (p *podsByLabel) namespaces() []string {
	if p.byNamespace == nil {
		p.byNamespace, p.byValue = map[string][]*cluster.Pod{}, map[namespacedKey]map[string][]*cluster.Pod{}
		for _, pod := range p.snapshot.Pods {
			p.byNamespace[pod.Namespace] = append(p.byNamespace[pod.Namespace], pod)
		}
		p.names = slices.Collect(maps.Keys(p.byNamespace))
	}
	return p.names
}

func (p *podsByLabel) mayMatch(namespace string, selector labels.Selector) []*cluster.Pod {
	p.namespaces()
	requirements, selects := selector.Requirements()
	if !selects {
		return nil
	}
	fewest := p.byNamespace[namespace]
	for _, r := range requirements {
		values := r.ValuesUnsorted()
		if len(values) != 1 || r.Operator() != selection.Equals && r.Operator() != selection.In {
			continue
		}
		if pods := p.labelled(namespace, r.Key())[values[0]]; len(pods) < len(fewest) {
			fewest = pods
		}
	}
	return fewest
}

func (p *podsByLabel) labelled(namespace, key string) map[string][]*cluster.Pod {
	byValue, ok := p.byValue[namespacedKey{namespace, key}]
	if !ok {
		byValue = map[string][]*cluster.Pod{}
		for _, pod := range p.byNamespace[namespace] {
			if value, labelled := pod.Labels.Lookup(key); labelled {
				byValue[value] = append(byValue[value], pod)
			}
		}
		p.byValue[namespacedKey{namespace, key}] = byValue
	}
	return byValue
}
