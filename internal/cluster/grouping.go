package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
)

// Grouping is the configuration's say in what makes a workload.
type Grouping struct {
	Workloads []Configured
	// QuorumSystems are more values of app.kubernetes.io/name that mean a quorum.
	QuorumSystems []string
}

// Configured is a workload named by namespace and label selector.
type Configured struct {
	Namespace, Name string
	Selector        labels.Selector
	Quorum          bool
}

// Workloads is every pod and StatefulSet of a Snapshot, grouped.
type Workloads struct {
	// All is sorted, and includes the stateless ones.
	All   []*Workload
	byRef map[Ref]*Workload
}

// Get returns the workload at this address, or nil.
func (w *Workloads) Get(ref Ref) *Workload { return w.byRef[ref] }

// Group gathers a Snapshot's records into workloads.
func Group(s *Snapshot, grouping Grouping) *Workloads {
	g := &grouper{
		snapshot:  s,
		grouping:  grouping,
		Workloads: Workloads{byRef: make(map[Ref]*Workload, len(s.StatefulSets))},
		sets:      make(map[namespaced]membership, len(s.StatefulSets)),
	}
	for _, resource := range All[Resource](s) {
		g.addResource(resource.Metadata(), resource.System()).Resource = resource
	}
	malformed := All[*Malformed](s)
	for _, m := range malformed {
		if m.System != "" {
			g.addResource(&m.Meta, m.System).spoil(PartResource, m)
		}
	}
	for _, set := range s.StatefulSets {
		g.addSet(set)
	}
	for _, m := range malformed {
		if m.Kind == KindStatefulSet {
			g.addSet(&StatefulSet{Meta: m.Meta}).spoil(PartSets, m)
		}
	}
	for _, pod := range s.Pods {
		g.addPod(pod)
	}
	for _, m := range malformed {
		if m.Kind == KindPod {
			g.addPod(&Pod{Meta: m.Meta}).spoil(PartPods, m)
		}
	}
	g.finish()
	return &g.Workloads
}

type grouper struct {
	Workloads
	snapshot *Snapshot
	grouping Grouping
	sets     map[namespaced]membership
}

type membership struct {
	workload *Workload
	set      *Set
}

func (g *grouper) workload(ref Ref, uid types.UID) *Workload {
	w := g.byRef[ref]
	if w == nil {
		w = &Workload{Ref: ref, UID: uid}
		g.byRef[ref] = w
		g.All = append(g.All, w)
	}
	return w
}

func (w *Workload) spoil(part Part, m *Malformed) {
	w.Stateful = true
	w.Gaps = append(w.Gaps, Gap{Part: part, Malformed: true, Detail: m.describe()})
}

func (w *Workload) lack(part Part, format string, args ...any) {
	if !w.Lacks(part) {
		w.Gaps = append(w.Gaps, Gap{Part: part, Detail: fmt.Sprintf(format, args...)})
	}
}

func (g *grouper) addResource(meta *Meta, system System) *Workload {
	w := g.workload(meta.Ref(), meta.UID)
	w.Stateful, w.Quorum, w.System = true, true, system
	return w
}

func (g *grouper) addSet(set *StatefulSet) *Workload {
	w := g.resourceOf(set)
	if w == nil {
		w = g.configured(set.Namespace, set.PodLabels)
	}
	if w == nil {
		w = g.workload(set.Ref(), set.UID)
	}
	member := &Set{StatefulSet: set}
	w.Stateful = true
	w.Sets = append(w.Sets, member)
	g.sets[set.key()] = membership{w, member}
	return w
}

// resourceOf returns the workload of the custom resource that controls a
// set. A later resource of the same name is not that resource.
func (g *grouper) resourceOf(set *StatefulSet) *Workload {
	if set.Owner().System == "" {
		return nil
	}
	w := g.byRef[set.OwnerRef()]
	switch {
	case w == nil:
		owner := Meta{Namespace: set.Namespace, Kind: set.Owner().Kind, Name: set.Owner().Name, UID: set.Owner().UID}
		return g.addResource(&owner, set.Owner().System)
	case w.UID != set.Owner().UID && (w.Resource != nil || w.Lacks(PartResource)):
		return nil
	}
	return w
}

func (g *grouper) configured(namespace string, podLabels Labels) *Workload {
	for _, c := range g.grouping.Workloads {
		if c.Namespace == namespace && c.Selector.Matches(podLabels) {
			w := g.workload(Ref{Namespace: namespace, Kind: KindConfigured, Name: c.Name}, "")
			w.Stateful, w.Quorum = true, c.Quorum
			return w
		}
	}
	return nil
}

func (g *grouper) addPod(pod *Pod) *Workload {
	ofSet := pod.Owner().Is("apps", KindStatefulSet)
	if ofSet {
		if m, ok := g.sets[namespaced{pod.Namespace, pod.Owner().Name}]; ok && m.set.UID == pod.Owner().UID {
			m.set.Pods = append(m.set.Pods, pod)
			m.workload.Pods = append(m.workload.Pods, pod)
			return m.workload
		}
	}
	if pod.Finished() {
		return nil
	}
	w := g.configured(pod.Namespace, pod.Labels)
	if w == nil {
		w = g.workload(g.controllerOf(pod))
	}
	w.Pods = append(w.Pods, pod)
	w.Stateful = w.Stateful || ofSet || len(pod.Claims) > 0 && pod.longRunning()
	return w
}

func (p *Pod) longRunning() bool {
	return p.Owner().Kind != "" && p.Owner().Kind != KindJob && p.Owner().Kind != KindDaemonSet && !p.Mirror && !p.RunsOnce
}

// controllerOf names the workload of a pod that no known StatefulSet controls.
func (g *grouper) controllerOf(pod *Pod) (Ref, types.UID) {
	switch {
	case pod.Owner().Kind == "" || pod.Mirror:
		return pod.Ref(), pod.UID
	case pod.Owner().Is("apps", KindReplicaSet):
		return g.deploymentOf(pod)
	case pod.Owner().Is("core.strimzi.io", "StrimziPodSet"):
		return strimziRole(pod), ""
	}
	return pod.OwnerRef(), pod.Owner().UID
}

func (g *grouper) replicaSetOf(pod *Pod) *ReplicaSet {
	if set := g.snapshot.replicaSets[namespaced{pod.Namespace, pod.Owner().Name}]; set != nil && set.UID == pod.Owner().UID {
		return set
	}
	return nil
}

func (g *grouper) deploymentOf(pod *Pod) (Ref, types.UID) {
	set := g.replicaSetOf(pod)
	if set != nil && set.Owner().Kind != "" {
		return set.OwnerRef(), set.Owner().UID
	}
	// Dumps seldom hold ReplicaSets, and a Deployment's are named by rule.
	if name, ok := strings.CutSuffix(pod.Owner().Name, "-"+pod.Labels.Get("pod-template-hash")); ok && set == nil {
		return Ref{Namespace: pod.Namespace, Kind: KindDeployment, Name: name}, ""
	}
	return pod.OwnerRef(), pod.Owner().UID
}

// strimziRole joins the pod sets of one cluster and role, since node pools
// split brokers over several.
func strimziRole(pod *Pod) Ref {
	ref := pod.OwnerRef()
	ref.Name = cmp.Or(pod.Labels.Get("strimzi.io/name"), ref.Name)
	if pod.Labels.Get("strimzi.io/controller-role") == "true" && pod.Labels.Get("strimzi.io/broker-role") != "true" {
		ref.Name += "-controllers"
	}
	return ref
}

func (g *grouper) finish() {
	slices.SortFunc(g.All, func(a, b *Workload) int { return a.Compare(b.Ref) })
	instances := g.instancesByClaims()
	for _, w := range g.All {
		slices.SortFunc(w.Pods, byName)
		if !w.Stateful {
			continue
		}
		slices.SortFunc(w.Sets, func(a, b *Set) int { return cmp.Compare(a.Name, b.Name) })
		g.fillReplicas(w, instances[w.Ref])
		g.findGaps(w)
		w.Quorum = w.Quorum || slices.ContainsFunc(w.Replicas, g.votes)
	}
}

func byName(a, b *Pod) int { return cmp.Compare(a.Name, b.Name) }

func (g *grouper) votes(r Replica) bool {
	switch name := r.Labels().Get("app.kubernetes.io/name"); name {
	case "cassandra", "cockroachdb", "consul", "etcd", "kafka", "mongodb", "nats", "openbao",
		"rabbitmq", "redis", "redpanda", "scylla", "valkey", "vault", "zookeeper":
		return true
	default:
		return slices.Contains(g.grouping.QuorumSystems, name)
	}
}

func (g *grouper) findGaps(w *Workload) {
	if w.System != "" && w.Resource == nil {
		w.lack(PartResource, "%s %s is not in the input", w.Kind, w.Name)
	}
	if w.System != "" && len(w.Sets) == 0 && !g.snapshot.Coverage.Has(KindStatefulSet) {
		w.lack(PartSets, "the StatefulSets of %s %s are not in the input", w.Kind, w.Name)
	}
	for _, pod := range w.Pods {
		if len(w.Sets) == 0 && pod.Owner().Is("apps", KindStatefulSet) && !pod.Terminating() {
			w.lack(PartSets, "StatefulSet %s is not in the input", pod.Owner().Name)
		}
		// Only a scheduled pod keeps its claims from being deleted.
		for _, claim := range pod.Claims {
			if pod.Node != "" && !pod.Finished() && g.snapshot.Claim(pod.Namespace, claim) == nil {
				w.lack(PartClaims, "claim %s of pod %s is not in the input", claim, pod.Name)
			}
		}
	}
	if len(w.Pods) > 0 || !g.snapshot.FromFiles {
		return
	}
	for _, set := range w.Sets {
		if set.StatusReplicas > 0 || set.Replicas > 0 && !g.snapshot.Coverage.Has(KindPod) {
			w.lack(PartPods, "the pods of StatefulSet %s are not in the input", set.Name)
		}
	}
}
