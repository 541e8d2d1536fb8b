package group

import (
	"fmt"
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// builder makes the workload of one union.
type builder struct {
	*gatherer
	*union
	w *cluster.Workload
	// system is nil unless one definition recognises the whole workload.
	system *systems.Definition
	// controllerOf has the controller of each of the workload's replicas.
	controllerOf []*controller
}

func (g *gatherer) build(u *union) *cluster.Workload {
	w := &cluster.Workload{Ref: u.ref, UID: u.uid, Stateful: u.resource != nil}
	for _, c := range u.controllers {
		w.Stateful = w.Stateful || c.stateful
		if c.set != nil {
			w.Sets = append(w.Sets, c.set)
		}
	}
	w.Pods = u.pods()
	if !w.Stateful {
		return w
	}
	b := &builder{gatherer: g, union: u, w: w, system: u.definition(g.catalog)}
	b.addSystem()
	b.addFormerNames()
	w.Stopped = b.isStopped()
	if w.Stopped {
		return w
	}
	b.addOwner()
	b.retire()
	b.addReplicas()
	b.addGroups()
	b.findGaps()
	return w
}

func (b *builder) isStopped() bool {
	if b.system == nil || len(b.system.States) == 0 {
		return false
	}
	record, _ := b.w.Resource.(*systems.Record)
	return b.system.Work(systems.Instance{Record: record, Workloads: []*cluster.Workload{b.w}}).Is == systems.Stopped
}

func (u *union) pods() []*cluster.Pod {
	if len(u.controllers) == 1 {
		return u.controllers[0].pods
	}
	var pods []*cluster.Pod
	for _, c := range u.controllers {
		pods = append(pods, c.pods...)
	}
	slices.SortFunc(pods, byName)
	return pods
}

func (b *builder) addSystem() {
	if b.system == nil {
		return
	}
	b.w.Definition = b.system.Name
	resource := b.resource
	if resource == nil {
		resource = b.resourceOf(b.controllers[0])
		// The configuration can join the pods of several resources, and then none speaks for all.
		if slices.ContainsFunc(b.controllers, func(c *controller) bool { return b.resourceOf(c) != resource }) {
			return
		}
	}
	malformed, isMalformed := resource.(*cluster.Malformed)
	switch {
	case !isMalformed:
		b.w.Resource = resource
	case b.system.HasHook():
		b.noteMalformed(cluster.PartResource, malformed.Describe())
	default:
		b.noteMalformed(cluster.PartResource|cluster.PartGroups, malformed.Describe())
	}
}

// addOwner finds the status of an owner that no definition reads. It may be cluster-wide.
func (b *builder) addOwner() {
	for _, c := range b.controllers {
		owner := c.operator()
		for _, namespace := range [...]string{c.Namespace, ""} {
			status := cluster.Find[*cluster.OwnerStatus](b.snapshot, cluster.Ref{Namespace: namespace, Kind: owner.Kind, Name: owner.Name})
			if status != nil && status.UID == owner.UID {
				b.w.Owner = status
				return
			}
		}
	}
}

// addFormerNames lists what the workload's controllers were called while each
// was judged alone. Those of a resource with a hook never were.
func (b *builder) addFormerNames() {
	if b.system != nil && b.system.HasHook() {
		return
	}
	for _, c := range b.controllers {
		former := cluster.Former{Ref: c.Ref, UID: c.uid}
		if c.Ref != b.w.Ref && !slices.Contains(b.w.Formerly, former) {
			b.w.Formerly = append(b.w.Formerly, former)
		}
	}
}

func (b *builder) noteMalformed(part cluster.Part, detail string) {
	gap := cluster.Gap{Part: part, Malformed: true, Detail: detail}
	if !slices.Contains(b.w.Gaps, gap) {
		b.w.Gaps = append(b.w.Gaps, gap)
	}
}

func (b *builder) noteMissing(part cluster.Part, format string, args ...any) {
	if !b.w.Lacks(part) {
		b.w.Gaps = append(b.w.Gaps, cluster.Gap{Part: part, Detail: fmt.Sprintf(format, args...)})
	}
}

// findGaps notes what the Snapshot lacks of the workload.
func (b *builder) findGaps() {
	for _, c := range b.controllers {
		for _, m := range c.malformed {
			part := cluster.PartPods
			if m.Kind == cluster.KindStatefulSet {
				part = cluster.PartSets
			}
			b.noteMalformed(part, m.Describe())
		}
	}
	b.findGapsForHook()
	// A built-in definition must do without the fields that it has gained since a release.
	if lacking := b.snapshot.NotKept[b.w.Definition]; lacking != nil && !b.system.IsBuiltin() {
		b.noteMissing(cluster.PartResource|cluster.PartGroups, "the snapshot was taken under another definition of %s, and lacks %s; take it again under this one",
			b.system, finding.List(lacking))
	}
	for _, c := range b.controllers {
		b.findGapsOfPods(c)
		if c.set != nil && b.snapshot.FromFiles && len(b.w.Pods) == 0 && b.shouldHavePods(c.set) {
			b.noteMissing(cluster.PartPods, "the pods of StatefulSet %s are not in the input", c.Name)
		}
	}
}

// findGapsForHook notes what only a hook cannot do without. Other systems are
// still judged by their pods' labels and owners.
func (b *builder) findGapsForHook() {
	w := b.w
	if b.system == nil || !b.system.HasHook() {
		return
	}
	if w.Resource == nil {
		b.noteMissing(cluster.PartResource, "%s %s is not in the input", w.Kind.Name(), w.Name)
	}
	if len(w.Sets) == 0 && !b.snapshot.Coverage.Has(cluster.KindStatefulSet) {
		b.noteMissing(cluster.PartSets, "the StatefulSets of %s %s are not in the input", w.Kind.Name(), w.Name)
	}
}

func (b *builder) findGapsOfPods(c *controller) {
	// Pods outlive their StatefulSet for a moment when another takes its place.
	lacksSet := c.set == nil && c.Kind == cluster.KindStatefulSet &&
		!slices.ContainsFunc(b.w.Sets, func(set *cluster.Set) bool { return set.Name == c.Name })
	for _, pod := range c.pods {
		if lacksSet && !pod.Terminating() {
			b.noteMissing(cluster.PartSets, "StatefulSet %s is not in the input", c.Name)
		}
		// Only a scheduled pod keeps its claims from being deleted.
		if pod.Node == "" || pod.Finished() {
			continue
		}
		for _, claim := range pod.Claims {
			if b.snapshot.Claim(pod.Namespace, claim) == nil {
				b.noteMissing(cluster.PartClaims, "claim %s of pod %s is not in the input", claim, pod.Name)
			}
		}
	}
}

func (b *builder) shouldHavePods(set *cluster.Set) bool {
	return set.StatusReplicas > 0 || (set.Replicas > 0 && !b.snapshot.Coverage.Has(cluster.KindPod))
}
