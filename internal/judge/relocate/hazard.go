package relocate

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/eviction"
)

// Hazard says why it is not safe to go on with a move now, or returns "". It
// holds before the pod is evicted and while its replacement is Pending alike.
func (p *Planner) Hazard(m *Move) string {
	return cmp.Or(p.missingInput(m.workload), p.changeInProgress(m), p.WeakPeer(m.workload, m.Pod), p.awaitedPeer(m),
		p.unfitToLeave(m), p.sharedClaim(m), p.budget(m))
}

// awaitedPeer names a replica that any drain of the pod's node would wait for too.
func (p *Planner) awaitedPeer(m *Move) string {
	if wait := p.view.MayEvict(m.workload, m.Pod); wait != nil {
		return wait.Lines()[0]
	}
	return ""
}

func (p *Planner) missingInput(w *cluster.Workload) string {
	if len(w.Gaps) > 0 {
		return w.Gaps[0].Detail
	}
	for _, kind := range [...]cluster.Kind{
		cluster.KindPod, cluster.KindStatefulSet, cluster.KindClaim, cluster.KindVolume, cluster.KindNode, cluster.KindStorageClass,
	} {
		// A plan from files is only ever printed.
		if !p.snapshot.Coverage.Has(kind) && !p.snapshot.FromFiles {
			return fmt.Sprintf("the %s objects are %s", kind.Name(), p.snapshot.Coverage.Of(kind).Availability)
		}
	}
	if availability := p.snapshot.Coverage.Of(cluster.KindClusterVersion).Availability; availability.Broken() {
		return fmt.Sprintf("the ClusterVersion is %s, so an upgrade may be under way", availability)
	}
	return ""
}

// changeInProgress names an upgrade, a scaling or a rollout that is under way.
func (p *Planner) changeInProgress(m *Move) string {
	if p.snapshot.Upgrading {
		return "a cluster upgrade is under way"
	}
	for _, set := range m.workload.Sets {
		leaving := slices.ContainsFunc(set.Pods, func(pod *cluster.Pod) bool {
			ordinal, ok := set.Ordinal(pod)
			return !ok || !set.Wants(ordinal)
		})
		switch {
		case set.Terminating():
			return fmt.Sprintf("StatefulSet %s is being deleted", set.Name)
		case !set.Observed():
			return fmt.Sprintf("StatefulSet %s has just been changed", set.Name)
		case leaving:
			return fmt.Sprintf("StatefulSet %s is scaling down", set.Name)
		}
	}
	// A rollout goes no further while one of its pods has no node.
	stalled := m.Replica.Pod != nil && m.Replica.Pod.Unscheduled()
	for _, r := range m.workload.Replicas {
		if r.Outdated() && !r.Set.OnDelete && !r.Set.HoldsBack(r.Ordinal) && (!stalled || r.Set != m.Replica.Set) {
			return fmt.Sprintf("a rollout of StatefulSet %s is under way", r.Set.Name)
		}
	}
	return ""
}

// WeakPeer names a replica, other than the pod, that is not Ready on intact
// volumes. It returns "" only if there are other replicas and all are sound.
func (p *Planner) WeakPeer(w *cluster.Workload, pod string) string {
	if len(w.Replicas) < 2 {
		return "there is no other replica"
	}
	for _, r := range w.Replicas {
		if r.Name == pod {
			continue
		}
		if !r.Healthy() {
			return fmt.Sprintf("replica %s is not Ready", r.Name)
		}
		// A pod stays Ready for a while after its node has died.
		if node := p.snapshot.Node(r.Node()); node == nil || !node.Ready {
			return fmt.Sprintf("the node of replica %s is not ready", r.Name)
		}
		if damage := p.damagedClaim(w.Namespace, r); damage != "" {
			return damage
		}
	}
	return ""
}

// damagedClaim names a claim of a replica whose data is gone, or goes with the pod.
func (p *Planner) damagedClaim(namespace string, r cluster.Replica) string {
	for _, name := range r.Claims {
		claim := p.snapshot.Claim(namespace, name)
		if claim == nil || claim.Phase != corev1.ClaimBound || p.snapshot.VolumeOf(namespace, name) == nil {
			return fmt.Sprintf("claim %s of replica %s is not bound to a volume", name, r.Name)
		}
	}
	return p.terminatingData(namespace, r)
}

// terminatingData names a claim or a volume of a replica that is being deleted.
func (p *Planner) terminatingData(namespace string, r cluster.Replica) string {
	for _, name := range r.Claims {
		claim, volume := p.snapshot.Claim(namespace, name), p.snapshot.VolumeOf(namespace, name)
		switch {
		case claim != nil && (claim.Terminating() || claim.Owner().Kind == cluster.KindPod):
			return fmt.Sprintf("claim %s of replica %s is being deleted, and goes when its pod does", name, r.Name)
		case volume != nil && volume.Terminating():
			return fmt.Sprintf("the volume of claim %s of replica %s is being deleted", name, r.Name)
		}
	}
	return ""
}

// unfitToLeave checks the moving replica itself. Evicting its pod would complete
// the deletion of a Terminating claim.
func (p *Planner) unfitToLeave(m *Move) string {
	if pod := m.Replica.Pod; pod == nil || pod.Terminating() || pod.Finished() {
		return fmt.Sprintf("pod %s is missing or on its way out", m.Pod)
	}
	return p.damagedClaim(m.workload.Namespace, m.Replica)
}

// sharedClaim names a pod outside the workload that holds one of the replica's
// claims. One that has finished still keeps a claim from being deleted.
func (p *Planner) sharedClaim(m *Move) string {
	var found []string
	for _, pod := range p.snapshot.PodsIn(m.workload.Namespace) {
		if pod.Name == m.Pod || (pod.Finished() && m.Drop == nil) {
			continue
		}
		for _, claim := range m.Claims {
			if slices.Contains(pod.Claims, claim.Name) {
				found = append(found, fmt.Sprintf("claim %s is shared with pod %s", claim.Name, pod.Name))
			}
		}
	}
	if found == nil {
		return ""
	}
	return slices.Min(found)
}

func (p *Planner) budget(m *Move) string {
	if m.Replica.Pod == nil {
		return ""
	}
	if answer, budgets := p.view.AskBudgets(m.Replica.Pod); answer != eviction.Allowed {
		return fmt.Sprintf("PodDisruptionBudget %s forbids the eviction: %s", budgets[0].Name, answer)
	}
	return ""
}
