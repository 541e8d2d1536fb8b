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

// loss is something that an upgrade would cost a replica for good.
type loss struct {
	disruption.Loss
	replica cluster.Replica
}

// judgeLosses observes the replicas that would not come back, or not with their data.
func judgeLosses(in *Input, w *cluster.Workload, result *finding.Result) {
	var pinned []loss
	for _, replica := range w.Replicas {
		for _, found := range in.Losses(w, replica) {
			if reasonOfLoss(found.Cause) == finding.VolumePinned {
				pinned = append(pinned, loss{found, replica})
			} else {
				result.Observe(in.describeLoss(w, loss{found, replica}))
			}
		}
	}
	if pinned != nil {
		result.Observe(in.volumePinned(w, pinned))
	}
}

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

func (in *Input) describeLoss(w *cluster.Workload, l loss) finding.Observation {
	switch l.Cause {
	case disruption.VolumeOnNode, disruption.HostPathOnNode:
		return in.volumePinned(w, []loss{l})
	case disruption.ClaimDeleted:
		return claimTerminating(w, l)
	case disruption.VolumeDeleted:
		return volumeTerminating(w, l)
	default:
		return in.cannotReturn(w, l)
	}
}

// observe starts an observation that bears on one node, and that no rollout mends.
func (l loss) observe(w *cluster.Workload, reason v1.Reason) finding.Observation {
	o := observe(w, reason)
	o.Structural, o.Nodes = true, []string{l.Node}
	return o
}

func claimTerminating(w *cluster.Workload, l loss) finding.Observation {
	o := l.observe(w, finding.ClaimTerminating)
	o.Grace, o.Since = finding.GracePrompt, l.Claim.Deleted()
	o.Message = fmt.Sprintf("PersistentVolumeClaim %s is being deleted, and goes as soon as pod %s is evicted from node %s.", l.Claim.Name, l.replica.Name, l.Node)
	switch {
	case l.Volume == nil:
		o.Evidence = []string{fmt.Sprintf("the volume of claim %s is not in the input, so its data may go with the claim", l.Claim.Name)}
	case l.Volume.Reclaim == corev1.PersistentVolumeReclaimRetain:
		o.Evidence = []string{fmt.Sprintf("volume %s is retained, but the pod's successor will not be given it", l.Volume.Name)}
	default:
		o.Evidence = []string{fmt.Sprintf("volume %s is not retained, so its data goes with the claim", l.Volume.Name)}
	}
	o.Remedy = keepDataRemedy(l).Then("A deletion cannot be undone. Take a backup, then bind a new claim to the volume:",
		finding.Command("holdpoint", "explain", string(finding.ClaimTerminating)))
	return o
}

func volumeTerminating(w *cluster.Workload, l loss) finding.Observation {
	o := l.observe(w, finding.ClaimTerminating)
	o.Grace, o.Since = finding.GracePrompt, l.Volume.Deleted()
	o.Message = fmt.Sprintf("PersistentVolume %s is being deleted, so pod %s may not get it back once it is evicted from node %s.", l.Volume.Name, l.replica.Name, l.Node)
	o.Evidence = []string{fmt.Sprintf("only claim %s keeps volume %s in existence, and CSI does not attach a volume that is being deleted", l.Claim.Name, l.Volume.Name)}
	o.Remedy = keepDataRemedy(l).Then("A deletion cannot be undone. Take a backup, then create the PersistentVolume again for the same disk:",
		finding.Command("holdpoint", "explain", string(finding.ClaimTerminating)))
	return o
}

func keepDataRemedy(l loss) finding.Remedy {
	isRetained := l.Volume != nil && l.Volume.Reclaim == corev1.PersistentVolumeReclaimRetain
	if isRetained || l.Claim.Volume == "" {
		return finding.Advise(fmt.Sprintf("Leave pod %s running.", l.replica.Name))
	}
	return finding.Advise(fmt.Sprintf("Leave pod %s running, and first make sure that the disk is kept:", l.replica.Name),
		finding.Command("kubectl", "patch", "pv", l.Claim.Volume, "-p", `{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}`))
}

// cannotReturn is only a warning where an autoscaler may make a place for the pod.
func (in *Input) cannotReturn(w *cluster.Workload, l loss) finding.Observation {
	o := l.observe(w, finding.ReplicaCannotReturn)
	o.Since, o.Grace, o.Advisory = l.replica.Pod.Created, finding.GraceNone, l.PoolGrows
	if l.PoolGrows {
		o.Grace, o.Evidence = finding.GraceNormal, []string{"the autoscaler may add a node that suits it; Holdpoint does not read what it can add"}
	}
	switch l.Cause {
	case disruption.NoController:
		o.Message = fmt.Sprintf("Pod %s has no controller, so nothing creates it again once node %s is drained.", l.replica.Name, l.Node)
		o.Evidence = []string{"kubectl drain stops at such a pod, unless --force lets it delete the pod for good"}
		if len(l.replica.Claims) > 0 {
			o.Evidence = append(o.Evidence, fmt.Sprintf("pod %s uses claim %s", l.replica.Name, finding.List(l.replica.Claims)))
		}
		o.Remedy = finding.Advise("Save the pod's manifest. Then run it under a StatefulSet or a Deployment, or create it again after the drain:",
			finding.Kubectl(w.Namespace, "get", "pod", l.replica.Name, "-o", "yaml"))
	case disruption.NamedNodesReplaced:
		o.Message = fmt.Sprintf("Pod %s asks for its nodes by name, so it would stay Pending once the upgrade has replaced them.", l.replica.Name)
		o.Evidence = []string{fmt.Sprintf("pod %s is on node %s%s", l.replica.Name, l.Node, in.whyReplaced(l.Node))}
		o.Remedy = finding.Advise("If the nodes keep their names through an upgrade, run Holdpoint with --upgrade.strategy=in-place. "+
			"If not, select them by a label that their successors will have, such as the pool's:", editCommand(w, l.replica))
	case disruption.SpreadBars:
		o.Message = fmt.Sprintf("Once evicted from node %s, pod %s would stay Pending: its topology spread constraint allows no node that it can use, not even its own.", l.Node, l.replica.Name)
		o.Evidence = append(o.Evidence, "the constraint has whenUnsatisfiable: DoNotSchedule, and another domain has fewer of the pods")
		o.Remedy = finding.Advise("Make the constraint ScheduleAnyway, raise its maxSkew, or keep the pods to the domains that have their volumes with a node affinity:",
			editCommand(w, l.replica))
	case disruption.EmptyPrimary:
		o.Message = fmt.Sprintf("Pod %s is the primary and has no volume. It comes back empty once node %s is drained, and its replicas copy that over their data.", l.replica.Name, l.Node)
		o.Evidence = append(o.Evidence, "the replicas keep data on volumes, and nothing promotes one of them")
		o.Remedy = finding.Advise("Back the data up, and then give the primary a volume too, at its source. That restarts it, so restore the data afterwards:", editCommand(w, l.replica))
	default:
		o.Message = fmt.Sprintf("Once evicted from node %s, pod %s would stay Pending: no node suits it any more, not even its own.", l.Node, l.replica.Name)
		cause := "no node suits its selectors and tolerations"
		if l.Cause == disruption.VolumesOutOfReach {
			cause = "its volumes cannot be used from any node that suits its selectors and tolerations"
		}
		o.Evidence = append([]string{cause}, o.Evidence...)
		if selector := l.replica.Scheduling().Nodes.Spec().NodeSelector; len(selector) > 0 {
			o.Evidence = append(o.Evidence, "its nodeSelector is "+labels.Set(selector).String())
		}
		o.Remedy = finding.Advise("Give the node back the label that the pod asks for, or lift the taint that it does not tolerate:",
			finding.Command("kubectl", "describe", "node", l.Node)).
			Then("Or add a node that suits the pod and can use its volumes, or change the pod's selectors and tolerations:", editCommand(w, l.replica))
	}
	return o
}

// describeRestart only warns: the owner may not care about the data, and may have the keys at hand.
func (in *Input) describeRestart(w *cluster.Workload, cause disruption.Cause) finding.Observation {
	o := observe(w, finding.ReplicaCannotReturn)
	o.Structural, o.Advisory, o.Since = true, true, exposedSince(w, nil)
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
