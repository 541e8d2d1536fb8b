package disruption

import (
	"slices"
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/eviction"
	"github.com/holdpoint/holdpoint/internal/systems/platform"
)

// terminationMargin is how long past its grace period a pod may stay, while the
// kubelet kills it and unmounts its volumes, before it counts as stuck.
const terminationMargin = time.Minute

// Cause is why a drain would hang though no PodDisruptionBudget is at fault.
// What the budgets themselves do is for Budgets, Overlaps and Deadlocks to say.
type Cause string

// The causes.
const (
	// DeadKubelet: evicted pods stay Terminating on a node that is not Ready.
	DeadKubelet Cause = "dead-kubelet"
	// StuckTerminating: a pod has outstayed its grace period.
	StuckTerminating Cause = "stuck-terminating"
	// DeadWebhook: a webhook on evictions fails closed, and nothing answers it.
	DeadWebhook Cause = "dead-webhook"
	// BarePod: a pod without a controller stops the drain, or is lost to it.
	BarePod Cause = "bare-pod"
	// ToleratesCordon: a Deployment's pod may land on the cordoned node again.
	ToleratesCordon Cause = "tolerates-cordon"
	// AttachedVolume: a DaemonSet's pod keeps a volume attached to the node.
	AttachedVolume Cause = "attached-volume"
	// PodOptsOut and NodeOptsOut: an annotation holds the platform off.
	PodOptsOut  Cause = "pod-opts-out"
	NodeOptsOut Cause = "node-opts-out"
	// NeverBegins: a budget opens when a drain begins, and the platform does not
	// begin one while a budget is closed.
	NeverBegins Cause = "never-begins"
	// DaemonSetBudget: the platform evicts a DaemonSet's pod, and a budget holds it.
	DaemonSetBudget Cause = "daemonset-budget"
)

// Hang is one cause, with all that it holds up.
type Hang struct {
	Cause Cause
	// Pods are in workload order, and there is at least one. They belong to one
	// workload, unless the cause is a node or a webhook.
	Pods []Member
	// Nodes are the pods' nodes, sorted.
	Nodes []string
	// Certain is false where the drain may finish all the same.
	Certain bool
	Since   time.Time

	// Webhook is set for DeadWebhook, and Budget for NeverBegins and DaemonSetBudget.
	Webhook *DownWebhook
	Budget  *Budget
}

// Hangs returns the hangs of every node. The caller must not change them.
func (v *View) Hangs() []Hang { return v.hangs() }

func (v *View) findHangs() []Hang {
	hangs := slices.Concat(v.hangsOfNodes(), v.hangsOfWebhooks(), v.hangsOfPods(), v.hangsOfPlatformsAndBudgets())
	for i := range hangs {
		hang := &hangs[i]
		for _, m := range hang.Pods {
			hang.Nodes = append(hang.Nodes, m.Node)
		}
		slices.Sort(hang.Nodes)
		hang.Nodes = slices.Compact(hang.Nodes)
	}
	return hangs
}

// evicts reports whether an upgrade evicts a pod, and then waits for it to go.
func (v *View) evicts(pod *cluster.Pod) bool {
	return eviction.Drained(pod) && v.Platform(pod.Node).Drains()
}

func (v *View) hangsOfNodes() []Hang {
	var hangs []Hang
	for _, node := range v.Snapshot.Nodes {
		p := v.Platform(node.Name)
		optsOut := p.HoldsOff(node.Annotations) != ""
		if !p.Drains() || (!node.Down && !optsOut) {
			continue
		}
		pods := v.Upgrade(nil).PodsOn(node.Name)
		if len(pods) == 0 {
			continue
		}
		if node.Down {
			hangs = append(hangs, Hang{Cause: DeadKubelet, Pods: pods, Certain: true, Since: node.DownSince})
		}
		if optsOut {
			hangs = append(hangs, Hang{Cause: NodeOptsOut, Pods: pods, Since: node.Created})
		}
	}
	return hangs
}

// hangsOfPods returns one hang for each workload and cause.
func (v *View) hangsOfPods() []Hang {
	var hangs []Hang
	for _, w := range v.Workloads {
		first := len(hangs)
		for _, pod := range w.Pods {
			m := Member{Pod: pod, Workload: w}
			for _, cause := range v.causesOf(m) {
				i := slices.IndexFunc(hangs[first:], func(h Hang) bool { return h.Cause == cause })
				if i < 0 {
					i = len(hangs) - first
					hangs = append(hangs, Hang{Cause: cause, Certain: cause == StuckTerminating})
				}
				hangs[first+i].add(m)
			}
		}
	}
	return hangs
}

func (h *Hang) add(m Member) {
	since := m.Created
	if m.Terminating() {
		since = m.Deletion.Deadline
	}
	h.Pods, h.Since = append(h.Pods, m), cluster.Earliest(h.Since, since)
}

func (v *View) causesOf(m Member) []Cause {
	p := v.Platform(m.Node)
	switch {
	case m.Node == "" || !p.Drains():
		return nil
	case m.Terminating() && v.isStuck(m.Pod):
		return []Cause{StuckTerminating}
	case m.Terminating() || m.Finished():
		return nil
	}
	var causes []Cause
	if m.Bare() && !m.Mirror && !platform.LooksAfter(m.Namespace) {
		causes = append(causes, BarePod)
	}
	if p.Drain.WaitsUntilEmpty && m.Owner().Kind == cluster.KindReplicaSet && v.Placement.ToleratesCordon(m.Scheduling.Nodes) {
		causes = append(causes, ToleratesCordon)
	}
	if p.Drain.DetachTimeout != "" && m.OfDaemonSet() && len(v.AttachedClaims(m.Pod)) > 0 {
		causes = append(causes, AttachedVolume)
	}
	if p.HoldsOff(m.Annotations) != "" {
		causes = append(causes, PodOptsOut)
	}
	return causes
}

// isStuck is false on a node that is down, which is the cause of its own hang,
// and on one that has been deleted, which nobody will drain.
func (v *View) isStuck(pod *cluster.Pod) bool {
	if !eviction.Drained(pod) || v.Now.Sub(pod.Deletion.Deadline) < terminationMargin {
		return false
	}
	node := v.Snapshot.Node(pod.Node)
	if node == nil {
		return !v.Snapshot.KnowsNodes()
	}
	// A pod that has ended needs nothing more of its kubelet.
	return !node.Down || pod.Finished()
}

// AttachedClaims names a pod's claims whose volumes a CSI driver may have
// attached to its node.
func (v *View) AttachedClaims(pod *cluster.Pod) []string {
	var claims []string
	for _, claim := range pod.Claims {
		volume := v.Snapshot.VolumeOf(pod.Namespace, claim)
		if volume != nil && volume.CSI && !v.Placement.TiedToNode(volume) {
			claims = append(claims, claim)
		}
	}
	return claims
}
