package collectors

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
)

func rollout() Collector {
	return Collector{
		Name:  finding.CheckRollout,
		Help:  "rollouts that do not move, and replicas that are unready, missing or terminating",
		Needs: []cluster.Kind{cluster.KindPod, cluster.KindStatefulSet},
		// Claims show which instances an operator is missing. Nodes and volumes show
		// a pod on a dead node, and one that waits for a cordoned node.
		Wants: []cluster.Kind{
			cluster.KindControllerRevision, cluster.KindReplicaSet, cluster.KindClaim, cluster.KindVolume, cluster.KindNode,
		},
		Collect: collectRollout,
	}
}

func collectRollout(in *Input) finding.Result {
	var result finding.Result
	for _, w := range in.Workloads {
		if !w.Stateful || !judgeable(w, cluster.PartSets|cluster.PartPods, &result) {
			continue
		}
		for _, set := range w.Sets {
			judgeRevisions(in, w, set, &result)
		}
		judgeAvailability(in, w, &result)
		judgeTermination(in, w, &result)
	}
	return result
}

// judgeRevisions observes a set whose pods are not all on its update revision.
func judgeRevisions(in *Input, w *cluster.Workload, set *cluster.Set, result *finding.Result) {
	var outdated, down []cluster.Replica
	heldBack := true
	for _, replica := range w.Replicas {
		if replica.Set != set {
			continue
		}
		if replica.Outdated() {
			outdated = append(outdated, replica)
			heldBack = heldBack && (set.OnDelete || set.HoldsBack(replica.Ordinal))
		}
		if !replica.Healthy() {
			down = append(down, replica)
		}
	}
	if outdated == nil {
		return
	}
	o := observe(w, finding.RolloutStuck)
	o.Grace, o.Since = rolloutGrace(w), in.Snapshot.RevisionCreated(set.StatefulSet)
	behind := fmt.Sprintf("StatefulSet %s has %d of %s on an old revision", set.Name, len(outdated), finding.Plural(set.Replicas, "pod"))
	for _, replica := range outdated {
		o.Evidence = append(o.Evidence, fmt.Sprintf("pod %s is on revision %s, not %s", replica.Name, replica.Pod.Revision(), set.UpdateRevision))
	}
	switch {
	case heldBack:
		// A replica that is down meanwhile is reported as that, and does block.
		o.Hold = finding.HeldOnPurpose
		o.Message, o.Remedy = explainHeldBack(set, behind, outdated[len(outdated)-1])
	case down != nil:
		waiting := observeDown(in, w, finding.RolloutStuck, down)
		o.Hold, o.Replicas = waiting.Hold, waiting.Replicas
		o.Message = fmt.Sprintf("%s, and the rollout waits for %s.", behind, finding.List(o.Replicas))
		o.Evidence = append(describeDown(down), o.Evidence...)
		o.Remedy = unwedgeRemedy(w, down)
	default:
		o.Message = behind + ", and none is being replaced."
		o.Remedy = finding.Advise("Look at the set's events for what the controller cannot do:",
			finding.Kubectl(w.Namespace, "describe", "statefulset", set.Name))
	}
	result.Observe(o)
}

func explainHeldBack(set *cluster.Set, behind string, next cluster.Replica) (string, finding.Remedy) {
	if set.OnDelete {
		return behind + ": its strategy is OnDelete, so a drain would apply the change unwatched.",
			finding.Advise("Finish the rollout before the upgrade, through its operator or one pod at a time:",
				finding.Kubectl(set.Namespace, "delete", "pod", next.Name))
	}
	message := fmt.Sprintf("%s, held back by partition %d.", behind, set.Partition)
	if set.Owner().Kind != "" {
		return message, finding.Advise("When the canary has proved itself, end it in the resource that owns the set:",
			finding.Kubectl(set.Namespace, "edit", strings.ToLower(string(set.Owner().Kind)), set.Owner().Name))
	}
	return message, finding.Advise("When the canary has proved itself, let the rest follow:",
		finding.Kubectl(set.Namespace, "patch", "statefulset", set.Name, "-p", `{"spec":{"updateStrategy":{"rollingUpdate":{"partition":0}}}}`))
}

func unwedgeRemedy(w *cluster.Workload, down []cluster.Replica) finding.Remedy {
	// The controller waits for an unready pod even after its revision is withdrawn.
	i := slices.IndexFunc(down, func(r cluster.Replica) bool { return r.Outdated() && !r.Pod.Terminating() })
	if i >= 0 {
		return finding.Advise("The controller does not replace a pod that is unready on an old revision. If the template is right now, delete the pod:",
			finding.Kubectl(w.Namespace, "delete", "pod", down[i].Name))
	}
	return diagnoseRemedy(w, down).Then("If the new template is at fault, revert it and then delete that pod.")
}

// judgeAvailability observes the replicas of a replicated workload that are
// down for any reason. It is shown under another finding that says why.
func judgeAvailability(in *Input, w *cluster.Workload, result *finding.Result) {
	var down []cluster.Replica
	for _, replica := range w.Replicas {
		if !replica.Healthy() {
			down = append(down, replica)
		}
	}
	if down == nil || w.Desired < 2 {
		return
	}
	o := observeDown(in, w, finding.ReplicaUnavailable, down)
	o.Message = fmt.Sprintf("Only %d of %d replicas are available, so a drain would take down one more.", len(w.Replicas)-len(down), w.Desired)
	o.Evidence, o.Remedy = describeDown(down), diagnoseRemedy(w, down)
	result.Observe(o)
}

func describeDown(down []cluster.Replica) []string {
	lines := make([]string, len(down))
	for i, replica := range down {
		lines[i] = "pod " + replica.Name + " " + describeCondition(replica.Pod)
		if replica.OnDownNode && replica.Pod.Healthy() {
			lines[i] = fmt.Sprintf("pod %s is still marked Ready, but its node %s is not Ready", replica.Name, replica.Node())
		}
	}
	return lines
}

func describeCondition(pod *cluster.Pod) string {
	switch {
	case pod == nil:
		return "is missing"
	case pod.Terminating():
		return "is terminating"
	case pod.Unscheduled():
		return "is Pending without a node"
	case pod.Finished():
		return "has ended: " + cmp.Or(pod.Trouble, string(pod.Phase))
	}
	line := "is not Ready on node " + pod.Node
	if pod.Trouble != "" {
		line += ": " + pod.Trouble
	}
	if pod.Restarts > 0 {
		line += ", after " + finding.Plural(int(pod.Restarts), "restart")
	}
	return line
}

func diagnoseRemedy(w *cluster.Workload, down []cluster.Replica) finding.Remedy {
	if i := slices.IndexFunc(down, func(r cluster.Replica) bool { return r.OnDownNode }); i >= 0 {
		return finding.Advise("Find out why the pod's node is not Ready:", finding.Command("kubectl", "describe", "node", down[i].Node()))
	}
	if i := slices.IndexFunc(down, func(r cluster.Replica) bool { return r.Pod != nil }); i >= 0 {
		return finding.Advise("Find out why the pod is not Ready:",
			finding.Kubectl(w.Namespace, "describe", "pod", down[i].Name),
			finding.Kubectl(w.Namespace, "logs", down[i].Name, "--all-containers", "--tail=50"))
	}
	return finding.Advise("Find out why the pod is not being created:",
		finding.Kubectl(w.Namespace, "get", "events", "--field-selector", "type=Warning"))
}

// judgeTermination observes terminating pods, those leaving after a
// scale-down included: a drain waits for them all the same.
func judgeTermination(in *Input, w *cluster.Workload, result *finding.Result) {
	var leaving []cluster.Replica
	for _, pod := range w.Pods {
		if pod.Terminating() {
			leaving = append(leaving, cluster.Replica{Name: pod.Name, Pod: pod})
		}
	}
	if leaving == nil {
		return
	}
	o := observeDown(in, w, finding.TerminationStuck, leaving)
	o.Nodes = nil
	o.Message = fmt.Sprintf("Termination of %s has not finished.", finding.List(o.Replicas))
	for _, replica := range leaving {
		line := fmt.Sprintf("pod %s is terminating on node %s", replica.Name, cmp.Or(replica.Pod.Node, "(none)"))
		if node := in.Snapshot.Node(replica.Pod.Node); node != nil && node.Down {
			line += ", which is not Ready"
		}
		if finalizers := replica.Pod.Deletion.Finalizers; len(finalizers) > 0 {
			line += ", held by " + finding.List(finalizers)
		}
		o.Evidence = append(o.Evidence, line)
	}
	o.Remedy = finding.Advise("Find what the pod waits for: a preStop hook, a finalizer or its node. "+
		"Do not force its deletion unless the node is known to be off.", finding.Kubectl(w.Namespace, "describe", "pod", leaving[0].Name))
	result.Observe(o)
}
