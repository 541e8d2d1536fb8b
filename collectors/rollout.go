package collectors

import (
	"cmp"
	"fmt"
	"slices"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/systems"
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
		if !w.Stateful || !judgeable(w, cluster.PartsOfMembers, &result) {
			continue
		}
		for _, set := range w.Sets {
			judgeRevisions(in, w, set, &result)
		}
		for i := range w.Groups {
			judgeAvailability(in, w, &w.Groups[i], &result)
		}
		judgeTermination(in, w, &result)
	}
	result.Partial = unreadResources(in)
	return result
}

// judgeRevisions observes a set whose pods are not all on its update revision.
func judgeRevisions(in *Input, w *cluster.Workload, set *cluster.Set, result *finding.Result) {
	var outdated []*cluster.Pod
	var down []cluster.Replica
	heldBack := true
	system := in.Health.Of(w)
	operatorRolls := system != nil && system.Definition.Rolls == systems.RolledByOperator
	for _, replica := range w.Replicas {
		if replica.Set == set && replica.Outdated() {
			outdated = append(outdated, replica.Pod)
			heldBack = heldBack && (set.OnDelete || set.HoldsBack(replica.Ordinal))
		}
		// An operator rolls one StatefulSet after another, and waits for the pods of all.
		if !replica.Healthy() && (replica.Set == set || operatorRolls) {
			down = append(down, replica)
		}
	}
	if outdated == nil {
		return
	}
	o := observe(w, finding.RolloutStuck)
	o.Grace, o.Since = rolloutGrace(w), in.Snapshot.RevisionCreated(set.StatefulSet)
	if system != nil && !system.Definition.HasHook() {
		o.FollowsFrom = unfinishedWork()
	}
	behind := fmt.Sprintf("StatefulSet %s has %d of %s on an old revision", set.Name, len(outdated), finding.Plural(set.Replicas, "pod"))
	for _, pod := range outdated {
		o.Evidence = append(o.Evidence, fmt.Sprintf("pod %s is on revision %s, not %s", pod.Name, pod.Revision(), set.UpdateRevision))
	}
	switch {
	case heldBack && operatorRolls && system.WaitsForPerson(set):
		o.Hold = v1.HeldOnPurpose
		o.Message, o.Remedy = behind+", which its operator leaves as they are for now.", stateRemedy(system, system.Work)
	case heldBack && !operatorRolls:
		// A replica that is down meanwhile is reported as that, and does block.
		o.Hold = v1.HeldOnPurpose
		o.Message, o.Remedy = explainHeldBack(set, behind, outdated[len(outdated)-1].Name)
		if set.OnDelete && in.OnDeleteBlocks {
			o.Hold, o.Nodes = v1.NotHeld, cluster.NodesOf(outdated)
		}
	case down != nil:
		waiting := observeDown(in, w, finding.RolloutStuck, down)
		o.Hold, o.Replicas = waiting.Hold, waiting.Replicas
		o.Message = fmt.Sprintf("%s, and the rollout waits for %s.", behind, finding.List(o.Replicas))
		o.Evidence = append(describeDown(down), o.Evidence...)
		o.Remedy = cmp.Or(notServingRemedy(in, w, down), unwedgeRemedy(w, down))
	case heldBack:
		o.Message = behind + ", and its operator is replacing none."
		o.Remedy = stateRemedy(system, system.Work)
	default:
		o.Message = behind + ", and none is being replaced."
		o.Remedy = finding.Advise("Look at the set's events for what the controller cannot do:",
			finding.Kubectl(w.Namespace, "describe", "statefulset", set.Name))
	}
	result.Observe(o)
}

func explainHeldBack(set *cluster.Set, behind, next string) (string, finding.Remedy) {
	if set.OnDelete {
		return behind + ": its strategy is OnDelete, so a drain would apply the change unwatched.", onDeleteRemedy(set, next)
	}
	message := fmt.Sprintf("%s, held back by partition %d.", behind, set.Partition)
	if set.Owner().Kind != "" {
		return message, finding.Advise("When the canary has proved itself, end it in the resource that owns the set:",
			finding.Kubectl(set.Namespace, "edit", set.Owner().Kind.ForKubectl(), set.Owner().Name))
	}
	return message, finding.Advise("When the canary has proved itself, let the rest follow:",
		finding.Kubectl(set.Namespace, "patch", "statefulset", set.Name, "-p", `{"spec":{"updateStrategy":{"rollingUpdate":{"partition":0}}}}`))
}

func onDeleteRemedy(set *cluster.Set, next string) finding.Remedy {
	evict := finding.Evict(set.Namespace, next)
	owner := set.Owner()
	if owner.Kind == "" {
		return finding.Advise("Finish the rollout before the upgrade, one pod at a time and each once the last is Ready:", evict)
	}
	return finding.Advise("See whether the set's owner will finish the rollout:", finding.Kubectl(set.Namespace, "describe", owner.Kind.ForKubectl(), owner.Name)).
		Then("If it leaves that to you, evict one pod at a time, each once the last is Ready:", evict)
}

func unwedgeRemedy(w *cluster.Workload, down []cluster.Replica) finding.Remedy {
	// The controller waits for an unready pod even after its revision is withdrawn.
	i := slices.IndexFunc(down, func(r cluster.Replica) bool { return r.Outdated() && !r.Pod.Terminating() })
	if i >= 0 {
		return finding.Advise("The controller does not replace a pod that is unready on an old revision. If the template is right now, evict the pod:",
			finding.Evict(w.Namespace, down[i].Name))
	}
	return diagnoseRemedy(w, down).Then("If the new template is at fault, revert it and then evict that pod.")
}

// judgeAvailability observes the members of a group that are down for any
// reason. It is shown under another finding that says why.
func judgeAvailability(in *Input, w *cluster.Workload, g *cluster.Group, result *finding.Result) {
	down := cluster.Down(g.Members)
	if down == nil {
		judgeBehind(in, w, g, result)
		return
	}
	o := observeDown(in, w, finding.ReplicaUnavailable, down)
	o.Message = fmt.Sprintf("Only %d of %d replicas%s are available, so a drain would take down one more.", len(g.Members)-len(down), g.Desired, g.Of())
	if g.Desired < 2 {
		// A larger group that it is in says so too, and says more.
		if slices.ContainsFunc(w.GroupsOf(down[0].Name), func(other *cluster.Group) bool { return other.Desired > 1 }) {
			return
		}
		// No drain can take down what is down already.
		o.Advisory, o.Message = true, fmt.Sprintf("The only replica%s is not available.", g.Of())
	}
	o.Evidence, o.Remedy = describeDown(down), recoveryRemedy(in, w, down)
	result.Observe(o)
}

func describeDown(down []cluster.Replica) []string {
	lines := make([]string, len(down))
	for i, replica := range down {
		lines[i] = "pod " + replica.Name + " " + replica.DescribeTrouble()
	}
	return lines
}

// recoveryRemedy prefers the definition's remedy, if that says why a member is down.
func recoveryRemedy(in *Input, w *cluster.Workload, down []cluster.Replica) finding.Remedy {
	return cmp.Or(notServingRemedy(in, w, down), diagnoseRemedy(w, down))
}

// notServingRemedy returns the definition's remedy for a member that it says is down, or "".
func notServingRemedy(in *Input, w *cluster.Workload, down []cluster.Replica) finding.Remedy {
	definition := in.Systems.Named(w.Definition)
	i := slices.IndexFunc(down, func(r cluster.Replica) bool { return r.NotServing != "" })
	if definition == nil || i < 0 {
		return ""
	}
	return definition.WhyDown(down[i].Pod).Remedy.For(systems.NamesOf(w).WithPod(down[i].Name))
}

func diagnoseRemedy(w *cluster.Workload, down []cluster.Replica) finding.Remedy {
	if i := slices.IndexFunc(down, func(r cluster.Replica) bool { return r.OnDownNode }); i >= 0 {
		return finding.Advise("Find out why the pod's node is not Ready:", finding.Command("kubectl", "describe", "node", down[i].Node()))
	}
	if i := slices.IndexFunc(down, func(r cluster.Replica) bool { return r.OnDeletedNode }); i >= 0 {
		return finding.Advise("Kubernetes deletes the pod of a deleted node after about a minute. Wait until its successor is Ready:",
			finding.Kubectl(w.Namespace, "get", "pods", "-o", "wide"))
	}
	if i := slices.IndexFunc(down, func(r cluster.Replica) bool { return r.Pod != nil && r.Pod.Unscheduled() }); i >= 0 {
		return schedulerRemedy(down[i].Pod)
	}
	if i := slices.IndexFunc(down, func(r cluster.Replica) bool { return r.Pod != nil && r.Pod.Node != "" }); i >= 0 {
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
