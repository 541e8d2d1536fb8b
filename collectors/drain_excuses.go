package collectors

import (
	"cmp"
	"fmt"
	"slices"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// excuse is a blocked drain with what a definition says of its budget.
type excuse struct {
	*drainCheck
	*systems.Budget
	budget  budget
	blocked *blockedDrain
}

// splitByExcuse parts a blocked drain into one for each workload and rule,
// since what excuses one pod under a budget says nothing of the others.
func (d *drainCheck) splitByExcuse(b budget, blocked *blockedDrain) []excuse {
	var parts []excuse
	for w, pods := range disruption.ByWorkload(blocked.pods) {
		byRule := map[*systems.Budget]*blockedDrain{}
		for _, m := range pods {
			rule := d.Systems.Explain(b.Budget.Budget, w, m.Pod)
			if byRule[rule] == nil {
				part := *blocked
				part.pods, part.evidence = nil, slices.Clip(blocked.evidence)
				byRule[rule] = &part
				parts = append(parts, excuse{d, rule, b, &part})
			}
			byRule[rule].pods = append(byRule[rule].pods, m)
		}
	}
	return parts
}

// holds reports whether the drain will go through after all. If not, it leaves
// the blocked drain saying why the excuse fails.
func (e excuse) holds() bool {
	// No operator gets round a budget that cannot be computed.
	if e.Budget == nil || e.blocked.cause == causeStatus {
		return false
	}
	switch e.OpensOn {
	case systems.OpensOnSwitchover:
		return e.operatorActs() && e.switchesOver() && e.leavesInTime() && e.leavesAsReplica() && e.isCertain()
	case systems.OpensOnHelper:
		return e.blocked.cause == causeNever && e.operatorActs() && e.leavesInTime() && e.helperRuns() && e.isCertain()
	case systems.OpensOnMigration:
		// Where the machine's resource was read, judgeMigration has the answer.
		return e.machines[e.blocked.pods[0].OwnerRef()] != nil || (e.operatorActs() && e.canMigrate() && e.leavesInTime() && e.isCertain())
	case systems.OpensOnHandover:
		return e.operatorActs() && e.hasOtherNode() && e.leavesInTime() && e.isCertain()
	case systems.OpensOnCompletion:
		return e.isCertain()
	case systems.OpensOnFirstEviction:
		return e.blocked.cause == causeDeadlock && e.operatorActs() && e.isCertain()
	case systems.OpensOnRecovery:
		e.explainRecovery()
		if e.blocked.cause == causeNever {
			e.blocked.followsFrom = []v1.Reason{finding.SystemDegraded}
		}
	case systems.OpensOnOtherDomain:
		e.explainOtherDomain()
	case systems.OpensOnControlPlane:
		e.explainControlPlane()
	}
	return false
}

// isCertain reports whether the API shows all that the excuse rests on. If it
// does not, the blocked drain becomes a warning.
func (e excuse) isCertain() bool {
	if e.CannotSee != "" {
		e.warn(e.CannotSee)
	}
	return e.CannotSee == ""
}

func (e excuse) warn(unseen string) {
	e.blocked.doubtful = true
	e.blocked.why = "a PodDisruptionBudget holds pod " + e.blocked.pods[0].Name + " until " + e.Until
	e.blocked.evidence = append(e.blocked.evidence, "Holdpoint cannot see "+unseen)
	e.useRemedy()
}

// useRemedy puts the definition's remedy, if it has one, in place of the general one.
func (e excuse) useRemedy() {
	if e.Remedy == nil {
		return
	}
	first := e.blocked.pods[0]
	names := systems.NamesOf(first.Workload).WithPod(first.Name)
	// A webhook can hold a pod that has no budget.
	if e.budget.Budget != nil {
		names.Budget = e.budget.Name
	}
	e.blocked.remedy = e.Remedy.For(names)
}

// switchesOver reports whether the primary has a replica to hand over to.
func (e excuse) switchesOver() bool {
	isAlone := e.blocked.pods[0].Workload.Desired == 1
	if e.blocked.cause == causeDeadlock || (isAlone && e.MovesLonePrimary) {
		return true
	}
	primary, onCordonedNode := e.blocked.pods[0], false
	var down []cluster.Replica
	for _, replica := range primary.Workload.Replicas {
		if replica.Node() == primary.Node {
			continue
		}
		if !replica.Healthy() {
			down = append(down, replica)
			continue
		}
		if node := e.Snapshot.Node(replica.Node()); node == nil || !placement.Draining(node) {
			return true
		}
		onCordonedNode = true
	}
	e.blocked.why += ", and the primary has no Ready replica on another schedulable node to switch over to"
	switch {
	case onCordonedNode:
		e.blocked.hold = v1.HeldByCordon
		e.blocked.remedy = finding.Advise("Finish the drain of the replica's node first:", "kubectl get nodes")
	case e.blocked.cause == causeNever && down != nil:
		e.waitForReplicas(primary.Workload, down)
	case e.blocked.cause == causeNever:
		e.useRemedy()
	}
	return false
}

// waitForReplicas makes the replicas that are down the cause of the blocked
// drain, since nobody can switch over before one of them is back.
func (e excuse) waitForReplicas(w *cluster.Workload, down []cluster.Replica) {
	for _, replica := range down {
		e.blocked.down = append(e.blocked.down, disruption.MissingReplica{Replica: replica, Workload: w})
	}
	e.blocked.remedy = recoveryRemedy(e.Input, w, down)
}

// helperRuns takes the helper's Ready pods for its webhook, which is not read.
func (e excuse) helperRuns() bool {
	if e.isRunning(e.Helper) {
		return true
	}
	if !e.Snapshot.SeesEveryNamespace() {
		e.warn("whether the " + e.HelperName + " runs in a namespace outside the input")
		return false
	}
	e.blocked.why += ", and no " + e.HelperName + " is running"
	e.useRemedy()
	return false
}

// isRunning looks at every pod, so it keeps its answer for the next budget.
func (d *drainCheck) isRunning(selector systems.Selector) bool {
	running, known := d.running[selector.String()]
	if !known {
		running = slices.ContainsFunc(d.Snapshot.Pods, func(pod *cluster.Pod) bool { return pod.Healthy() && selector.Selects(pod.Labels) })
		d.running[selector.String()] = running
	}
	return running
}

// canMigrate reports whether another node could run the pod.
func (e excuse) canMigrate() bool {
	if e.hasNodeToMigrateTo(e.blocked) {
		return true
	}
	e.useRemedy()
	return false
}

func (e excuse) hasOtherNode() bool {
	if !e.Snapshot.OneNode() {
		return true
	}
	e.blocked.why += ", and there is no other node to hand over to"
	e.useRemedy()
	return false
}

// explainRecovery is for a closed budget that is a true block, but one that
// the operator lifts when the system is well again.
func (e excuse) explainRecovery() {
	switch {
	case e.blocked.cause != causeNever:
	case len(e.budget.Missing) > 0:
		*e.blocked = *e.exhausted(e.budget, e.blocked.pods)
	default:
		e.explainClosed()
	}
}

func (e excuse) explainOtherDomain() {
	e.explainClosed()
	if e.Nodes.AnyDraining {
		e.blocked.hold = v1.HeldByCordon
	}
}

func (e excuse) explainClosed() {
	e.blocked.why = fmt.Sprintf("PodDisruptionBudget %s stays closed until %s", e.budget.Name, e.Until)
	e.blocked.structural, e.blocked.grace = false, finding.GraceStarting
	e.useRemedy()
}

// explainControlPlane names the control-plane nodes whose pod the budget waits for.
func (e excuse) explainControlPlane() {
	e.blocked.grace = finding.GraceStarting
	var awaited []string
	found, allCordoned := false, true
	for _, node := range e.Snapshot.Nodes {
		if !node.ControlPlane() {
			continue
		}
		found = true
		if !slices.ContainsFunc(e.budget.Members, func(m disruption.Member) bool { return m.Node == node.Name && m.Healthy() }) {
			awaited = append(awaited, node.Name)
			allCordoned = allCordoned && placement.Draining(node)
		}
	}
	if found && awaited == nil {
		return
	}
	e.blocked.why = fmt.Sprintf("PodDisruptionBudget %s waits for the control plane on %s", e.budget.Name, cmp.Or(finding.List(awaited), "another node"))
	e.blocked.structural, e.blocked.step, e.blocked.hold = false, e.blocked.why, v1.NotHeld
	if found && allCordoned {
		e.blocked.hold = v1.HeldByCordon
	}
	e.useRemedy()
}
