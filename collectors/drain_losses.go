package collectors

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/systems"
)

func reasonOfLoss(cause disruption.LossCause) v1.Reason {
	switch cause {
	case disruption.VolumeOnNode, disruption.HostPathOnNode:
		return finding.VolumePinned
	case disruption.ClaimDeleted, disruption.VolumeDeleted:
		return finding.ClaimTerminating
	default:
		return finding.ReplicaCannotReturn
	}
}

func (in *Input) describeLoss(h *disruption.Harm) finding.Observation {
	w, l := h.Workload, h.Loss
	o := observe(w, reasonOfLoss(l.Cause))
	o.Structural, o.Nodes = true, h.Nodes
	explain := finding.Command("holdpoint", "explain", string(o.Reason))
	switch l.Cause {
	case disruption.VolumeOnNode, disruption.HostPathOnNode:
		return in.volumePinned(w, l)
	case disruption.ClaimDeleted:
		o.Grace, o.Since, o.Evidence = finding.GracePrompt, l.Claim.Deleted(), []string{describeFateOfData(l)}
		o.Message = fmt.Sprintf("PersistentVolumeClaim %s is being deleted, and goes as soon as pod %s is evicted from node %s.", l.Claim.Name, l.Replica.Name, l.Node)
		o.Remedy = keepDataRemedy(l).Then("A deletion cannot be undone. Take a backup, then bind a new claim to the volume:", explain)
	case disruption.VolumeDeleted:
		o.Grace, o.Since = finding.GracePrompt, l.Volume.Deleted()
		o.Message = fmt.Sprintf("PersistentVolume %s is being deleted, so pod %s may not get it back once it is evicted from node %s.", l.Volume.Name, l.Replica.Name, l.Node)
		o.Evidence = []string{fmt.Sprintf("only claim %s keeps volume %s in existence, and CSI does not attach a volume that is being deleted", l.Claim.Name, l.Volume.Name)}
		o.Remedy = keepDataRemedy(l).Then("A deletion cannot be undone. Take a backup, then create the PersistentVolume again for the same disk:", explain)
	default:
		return in.cannotReturn(h)
	}
	return o
}

func describeFateOfData(l *disruption.Loss) string {
	switch {
	case l.Volume == nil:
		return fmt.Sprintf("the volume of claim %s is not in the input, so its data may go with the claim", l.Claim.Name)
	case l.Volume.Reclaim == corev1.PersistentVolumeReclaimRetain:
		return fmt.Sprintf("volume %s is retained, but the pod's successor will not be given it", l.Volume.Name)
	}
	return fmt.Sprintf("volume %s is not retained, so its data goes with the claim", l.Volume.Name)
}

func keepDataRemedy(l *disruption.Loss) finding.Remedy {
	isRetained := l.Volume != nil && l.Volume.Reclaim == corev1.PersistentVolumeReclaimRetain
	if isRetained || l.Claim.Volume == "" {
		return finding.Advise(fmt.Sprintf("Leave pod %s running.", l.Replica.Name))
	}
	return finding.Advise(fmt.Sprintf("Leave pod %s running, and first make sure that the disk is kept:", l.Replica.Name),
		finding.Command("kubectl", "patch", "pv", l.Claim.Volume, "-p", `{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}`))
}

// cannotReturn is only a warning where an autoscaler or the scheduler may make a place for the pod.
func (in *Input) cannotReturn(h *disruption.Harm) finding.Observation {
	w, l := h.Workload, h.Loss
	o := observe(w, finding.ReplicaCannotReturn)
	o.Structural, o.Nodes, o.Since, o.Grace = true, h.Nodes, l.Replica.Pod.Created, finding.GraceNone
	if !h.Certain {
		o.Grace, o.Evidence = finding.GraceNormal, []string{"the autoscaler may add a node that suits it; Holdpoint does not read what it can add"}
	}
	switch l.Cause {
	case disruption.NoController:
		o.Message = fmt.Sprintf("Pod %s has no controller, so nothing creates it again once node %s is drained.", l.Replica.Name, l.Node)
		o.Evidence = []string{"kubectl drain stops at such a pod, unless --force lets it delete the pod for good"}
		if len(l.Replica.Claims) > 0 {
			o.Evidence = append(o.Evidence, fmt.Sprintf("pod %s uses claim %s", l.Replica.Name, finding.List(l.Replica.Claims)))
		}
		o.Remedy = finding.Advise("Save the pod's manifest. Then run it under a StatefulSet or a Deployment, or create it again after the drain:",
			finding.Kubectl(w.Namespace, "get", "pod", l.Replica.Name, "-o", "yaml"))
	case disruption.NamedNodesReplaced:
		o.Message = fmt.Sprintf("Pod %s asks for its nodes by name, so it would stay Pending once the upgrade has replaced them.", l.Replica.Name)
		o.Evidence = []string{fmt.Sprintf("pod %s is on node %s%s", l.Replica.Name, l.Node, in.whyReplaced(l.Node))}
		o.Remedy = finding.Advise("If the nodes keep their names through an upgrade, run Holdpoint with --upgrade.strategy=in-place. "+
			"If not, select them by a label that their successors will have, such as the pool's:", editCommand(w, l.Replica))
	case disruption.SpreadBars:
		o.Message = fmt.Sprintf("Once evicted from node %s, pod %s would stay Pending: its topology spread constraint allows no node that it can use, not even its own.", l.Node, l.Replica.Name)
		o.Evidence = append(o.Evidence, "the constraint has whenUnsatisfiable: DoNotSchedule, and another domain has fewer of the pods")
		o.Remedy = finding.Advise("Make the constraint ScheduleAnyway, raise its maxSkew, or keep the pods to the domains that have their volumes with a node affinity:",
			editCommand(w, l.Replica))
		if h.Cause == disruption.Gathered {
			// It refuses no node, as the first drains still find places.
			o.Nodes, o.Message = []string{}, fmt.Sprintf("Once its peers have been evicted too, a pod such as %s stays Pending: "+
				"they fill every domain that it can use, as far as its topology spread constraint allows.", l.Replica.Name)
		}
	case disruption.Displaced:
		o.Message = fmt.Sprintf("Once pod %s is evicted, its peers may take every place that its topology spread or anti-affinity allows it.", l.Replica.Name)
		o.Evidence = []string{"some of them can use more nodes than it can, and the scheduler does not keep its places for it"}
		o.Remedy = finding.Advise("Add a node that the pod can use, or make the rule a preference:", editCommand(w, l.Replica))
	case disruption.LeftBehind:
		o.Message = fmt.Sprintf("Once node %s is drained, pod %s would stay Pending: it requires other pods beside it, and cannot follow where they go.", l.Node, l.Replica.Name)
		o.Evidence = []string{"its required pod affinity is then met on no node that it can use, not even its own"}
		if !h.Certain {
			o.Message = fmt.Sprintf("Once node %s is drained, pod %s may stay Pending: it requires other pods beside it, and cannot follow them everywhere.", l.Node, l.Replica.Name)
		}
		o.Remedy = finding.Advise("Make the pod affinity preferred instead of required, or keep the other pods to this one's nodes with a node affinity:", editCommand(w, l.Replica))
	case disruption.EmptyPrimary:
		o.Message = fmt.Sprintf("Pod %s is the primary and has no volume. It comes back empty once node %s is drained, and its replicas copy that over their data.", l.Replica.Name, l.Node)
		o.Evidence = append(o.Evidence, "the replicas keep data on volumes, and nothing promotes one of them")
		o.Remedy = finding.Advise("Back the data up, and then give the primary a volume too, at its source. That restarts it, so restore the data afterwards:", editCommand(w, l.Replica))
	default:
		o.Message = fmt.Sprintf("Once evicted from node %s, pod %s would stay Pending: no node suits it any more, not even its own.", l.Node, l.Replica.Name)
		cause := "no node suits its selectors and tolerations"
		if l.Cause == disruption.VolumesOutOfReach {
			cause = "its volumes cannot be used from any node that suits its selectors and tolerations"
		}
		o.Evidence = append([]string{cause}, o.Evidence...)
		if selector := l.Replica.Scheduling().Nodes.Spec().NodeSelector; len(selector) > 0 {
			o.Evidence = append(o.Evidence, "its nodeSelector is "+labels.Set(selector).String())
		}
		o.Remedy = finding.Advise("Give the node back the label that the pod asks for, or lift the taint that it does not tolerate:",
			finding.Command("kubectl", "describe", "node", l.Node)).
			Then("Or add a node that suits the pod and can use its volumes, or change the pod's selectors and tolerations:", editCommand(w, l.Replica))
	}
	return o
}

func (in *Input) describeRestart(w *cluster.Workload, cause disruption.Cause) finding.Observation {
	o := observe(w, finding.ReplicaCannotReturn)
	o.Structural, o.Since = true, exposedSince(w, nil)
	if cause == disruption.Sealed {
		o.Message = "Each pod that is evicted comes back sealed, and serves nobody until a person unseals it."
		o.Evidence = []string{"its configuration has no seal stanza, and its pods have no variable or sidecar that unseals them"}
		o.Remedy = finding.Advise("Set up auto-unseal, or have the keys at hand and ask Holdpoint before each drain.").
			And(in.Systems.Named(w.Definition).Unseal.For(systems.NamesOf(w).WithPod(w.Sets[0].PodName(w.Sets[0].FirstOrdinal))))
		return o
	}
	o.Message = "Every copy of this database is in an emptyDir, which each eviction deletes."
	o.Evidence = []string{"no pod has a PersistentVolumeClaim, so only what its peers copy back in time survives an upgrade"}
	o.Remedy = finding.Advise("Back the data up, and give the pods volumes at their source. Or waive this finding if the data may go:",
		editCommand(w, cluster.Replica{Set: w.Sets[0]}))
	return o
}
