package collectors

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/systems/platform"
)

// reasonOfHang is DrainBlocked, but for the hangs that have a finding of their own.
func reasonOfHang(h *disruption.Harm) v1.Reason {
	// TerminationStuck refuses only the nodes of a running workload's running pods.
	isReplica := h.Workload.Stateful && h.Workload.Running() && !slices.ContainsFunc(h.Pods, disruption.Member.Finished)
	switch {
	case h.Cause == disruption.SlowTerminating, h.Cause == disruption.StuckTerminating && isReplica:
		return finding.TerminationStuck
	case h.Cause == disruption.BarePod && len(h.Pods[0].Claims) > 0:
		return finding.ReplicaCannotReturn
	}
	return finding.DrainBlocked
}

func otherWorkloads(hang *disruption.Harm) []v1.Workload {
	var workloads []v1.Workload
	for w := range disruption.ByWorkload(hang.Pods) {
		workloads = append(workloads, w.Address)
	}
	return workloads[1:]
}

// describeOtherHang words the hangs that no rule on evictions is at fault for.
func (in *Input) describeOtherHang(o *hangWords, hang *disruption.Harm) {
	switch hang.Cause {
	case disruption.DeadKubelet:
		in.describeDeadKubelet(o, hang)
	case disruption.StuckTerminating, disruption.SlowTerminating:
		describeStuck(o, hang)
	case disruption.DeadWebhook, disruption.DeadCreationWebhook:
		describeDeadWebhook(o, hang)
	case disruption.ControlPlaneWebhook:
		describeControlPlaneWebhook(o, hang)
	case disruption.Unserved:
		describeOwnWebhook(o, hang)
	default:
		in.describeRefusingPod(o, hang)
	}
}

// describeRefusingPod words a hang that lies in how a pod is made, or in what its platform makes of that.
func (in *Input) describeRefusingPod(o *hangWords, hang *disruption.Harm) {
	first, p := hang.Pods[0], in.Platform(hang.Pods[0].Node)
	each := func(clause string) []string {
		return describePods(hang.Pods, func(disruption.Member) string { return clause })
	}
	switch hang.Cause {
	case disruption.BarePod:
		o.Message = fmt.Sprintf("Pod %s has no controller: kubectl drain stops at node %s and leaves it cordoned, and a forced drain deletes the pod for good.", first.Name, first.Node)
		if p.Drain.BarePods == platform.BarePodsDeleted {
			o.Message = fmt.Sprintf("Pod %s has no controller: %s deletes it when it drains node %s, and nothing creates it again.", first.Name, p.Title, first.Node)
		}
		o.Remedy = finding.Advise("Run the pod under a Deployment or a Job, or delete it before the upgrade if it is not needed:",
			finding.Kubectl(first.Namespace, "get", "pod", first.Name, "-o", "yaml"))
	case disruption.ToleratesCordon:
		o.why = fmt.Sprintf("pod %s tolerates the cordon, so its replacement can land on the same node again and again", first.Name)
		o.Evidence = each("tolerates the taint " + corev1.TaintNodeUnschedulable)
		o.Remedy = finding.Advise("Narrow the tolerations to the taints that the pods need, at their source:", editCommand(first.Workload, cluster.Replica{}))
	case disruption.AwaitsController:
		machine := first.Owner()
		o.Since, o.why = first.Created, fmt.Sprintf("a webhook refuses to evict virtual machine %s until another controller removes it", machine.Name)
		o.Evidence = []string{"its evictionStrategy is External"}
		o.Remedy = finding.Advise("Check that the controller which manages the machine is running, or stop the machine for the upgrade:",
			finding.Kubectl(first.Namespace, "describe", machine.Kind.ForKubectl(), machine.Name))
	case disruption.AwaitedToEnd:
		o.why = fmt.Sprintf("%s does not evict pod %s and waits for it to end, which it never does", p.Title, first.Name)
		o.Evidence = each("has the label " + p.Drain.AwaitsEndOf.String())
		o.Remedy = finding.Advise("Take the label out of the pod template, at its source:", editCommand(first.Workload, cluster.Replica{}))
	case disruption.HelperRefuses:
		o.why = fmt.Sprintf("a webhook answers the eviction of pod %s with an error while its operator restarts it, and kubectl drain gives up at that", first.Name)
		o.Evidence = each("is restarted by its operator, and not evicted")
		o.Remedy = finding.Advise("Repeat kubectl drain until it succeeds, or use holdpoint drain, which does.")
		if hang.Certain {
			o.why = fmt.Sprintf("a webhook refuses to evict pod %s so that its operator can restart it, and that is paused", first.Name)
			o.Remedy, o.FollowsFrom = finding.Advise("End the pause before the upgrade."), []v1.Reason{finding.NotReconciled}
		}
	case disruption.NodeOptsOut:
		node := in.Snapshot.Node(first.Node)
		key := p.HoldsOff(node.Annotations, node.Created, in.Clock(node.Namespace))
		o.Message = fmt.Sprintf("%s does not replace node %s while the node has the annotation %s.", p.Title, first.Node, key)
		o.Remedy = finding.Advise("Remove the annotation when the node may be replaced:", finding.Command("kubectl", "annotate", "node", first.Node, key+"-"))
	case disruption.PodOptsOut:
		key := p.HoldsOff(first.Annotations, first.Created, in.Clock(first.Namespace))
		o.why = fmt.Sprintf("%s does not evict pod %s while it has the annotation %s", p.Title, first.Name, key)
		o.Evidence = each("has the annotation")
		o.Remedy = finding.Advise("Remove the annotation from one pod at a time when it may move, or from the pod template for good:",
			finding.Kubectl(first.Namespace, "annotate", "pod", first.Name, key+"-"))
	case disruption.NeverBegins:
		o.why = fmt.Sprintf("PodDisruptionBudget %s lets pod %s go once a drain has begun, and %s begins none while a budget is closed",
			hang.Budget.Name, first.Name, p.Title)
		o.Evidence = each("is under the closed PodDisruptionBudget")
		o.Remedy = finding.Advise("When the node is due to be replaced, begin the drain yourself, so that the pod's operator sees it:",
			finding.Command("kubectl", "drain", first.Node, "--ignore-daemonsets", "--timeout=30m"))
	case disruption.DaemonSetBudget:
		b := budget{hang.Budget}
		o.why = fmt.Sprintf("%s evicts pod %s of a DaemonSet too, and PodDisruptionBudget %s allows no eviction", p.Title, first.Name, b.Name)
		o.Evidence = append([]string{b.describe()}, each("does not tolerate the taint "+p.Drain.Taints[0])...)
		o.Remedy = finding.Advise("Let the DaemonSet tolerate the taint, so that its pods stay to the end:", editCommand(first.Workload, cluster.Replica{})).
			Then("Or open the budget, which on a DaemonSet needs a whole number for minAvailable:", b.edit())
	default:
	}
}

// describePods has a line for each of the first few pods, which describe completes.
func describePods(pods []disruption.Member, describe func(disruption.Member) string) []string {
	var lines []string
	for _, m := range pods[:min(len(pods), maxInstances)] {
		lines = append(lines, fmt.Sprintf("pod %s/%s on node %s %s", m.Namespace, m.Name, m.Node, describe(m)))
	}
	if more := len(pods) - maxInstances; more > 0 {
		lines = append(lines, "and "+finding.Plural(more, "other pod"))
	}
	return lines
}

func (in *Input) describeDeadKubelet(o *hangWords, hang *disruption.Harm) {
	node := in.Snapshot.Node(hang.Nodes[0])
	o.why = "it is not Ready, and an evicted pod stays Terminating until the node's kubelet confirms that it has stopped"
	o.outcome = (*platform.Platform).DescribeDeadNode
	o.Evidence = describePods(hang.Pods, func(m disruption.Member) string {
		if m.Terminating() {
			return "is Terminating"
		}
		return "would stay Terminating"
	})
	o.Remedy = finding.Advise("Bring the node's kubelet back:", finding.Command("kubectl", "describe", "node", node.Name)).
		Then("Or, once you know that the machine is off, delete the Node, which releases its pods:", finding.Command("kubectl", "delete", "node", node.Name))
}

func describeStuck(o *hangWords, hang *disruption.Harm) {
	first := hang.Pods[0]
	o.why = fmt.Sprintf("pod %s is still Terminating after its grace period, and a drain waits until it has gone", first.Name)
	if hang.Cause == disruption.SlowTerminating {
		o.why = fmt.Sprintf("pod %s has been Terminating for long, its grace period has not run out, and a drain waits until it has gone", first.Name)
	}
	o.outcome = (*platform.Platform).DescribeStuckPod
	o.Evidence = describePods(hang.Pods, func(m disruption.Member) string {
		if len(m.Deletion.Finalizers) > 0 {
			return "is held by finalizer " + finding.List(m.Deletion.Finalizers)
		}
		return "waits for its kubelet to stop it or to unmount its volumes"
	})
	o.Remedy = finding.Advise("Find what the pod waits for. Remove a finalizer only if its controller is gone for good:",
		finding.Kubectl(first.Namespace, "describe", "pod", first.Name), finding.Kubectl(first.Namespace, "get", "pod", first.Name, "-o", "yaml"))
}
