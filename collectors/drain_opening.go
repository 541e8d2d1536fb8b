package collectors

import (
	"cmp"
	"fmt"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// describeOpening adds why the operator does not get the pods past their budget.
func (in *Input) describeOpening(words *hangWords, h *disruption.Harm) {
	opening, first := h.Opening, h.Pods[0]
	remedy := openingRemedy(h)
	switch opening.Unmet {
	case disruption.OperatorDead:
		words.why += ", and the operator that would get the pod past it is not running"
		words.Evidence, remedy = append(words.Evidence, opening.Operator.Evidence...), reviveRemedy(opening.Operator)
		words.Since, words.FollowsFrom = cluster.Latest(words.Since, opening.Operator.Since), []v1.Reason{finding.NotReconciled}
	case disruption.OperatorPaused:
		words.why += ", and the operator that would get the pod past it is paused"
		words.Evidence, remedy = append(words.Evidence, opening.System.Work.Evidence...), stateRemedy(opening.System, opening.System.Work)
		words.FollowsFrom = []v1.Reason{finding.NotReconciled}
	case disruption.NoStandby:
		remedy = in.describeNoStandby(words, h)
	case disruption.Outstayed:
		words.why += fmt.Sprintf(", and pod %s is still there after the cordon, waiting until %s", first.Name, opening.Until)
		if cordoned := disruption.DrainingSince(in.Snapshot.Node(first.Node)); !cordoned.IsZero() {
			words.Since = cordoned
			words.Evidence = append(words.Evidence, fmt.Sprintf("node %s was cordoned at %s", first.Node, cordoned.UTC().Format(time.RFC3339)))
		}
	case disruption.NoHelper:
		words.why += ", and no " + opening.HelperName + " is running for its namespace"
	case disruption.HelperUnseen:
		describeUnseenOpening(words, h, "whether the "+opening.HelperName+" runs in a namespace outside the input")
	case disruption.Unseen:
		describeUnseenOpening(words, h, opening.CannotSee)
	case disruption.NotMigratable:
		words.why, words.Evidence = words.why+", and says that it cannot", []string{opening.Machine.WhyNotMigratable}
	case disruption.NowhereToMigrate:
		words.why += ", and pod " + first.Name + " has nowhere to migrate to"
		words.Evidence = append(words.Evidence, in.describeStranded(opening.Stranded))
	case disruption.NoOtherNode:
		words.why += ", and there is no other node to hand over to"
	case disruption.NoHelperOnNode:
		words.why += ", and no " + opening.HelperName + " runs on the node to open it"
	case disruption.LastCopy:
		words.why += ", and stays closed while the node has the last healthy replica of volume " + finding.List(opening.Volumes)
	case disruption.NoCordon:
		words.why = fmt.Sprintf("PodDisruptionBudget %s opens only once the node is cordoned, which %s does not do", h.Budget.Name, in.Platform(first.Node).Title)
		remedy = finding.Advise("When the node is due to be replaced, cordon it yourself:", finding.Command("kubectl", "cordon", first.Node))
	case disruption.NotYet:
		if h.Cause == disruption.Exhausted && opening.OpensOn == systems.OpensOnRecovery {
			return
		}
		words.why = fmt.Sprintf("PodDisruptionBudget %s stays closed until %s", h.Budget.Name, opening.Until)
		words.Structural, words.Grace, words.FollowsFrom = false, finding.GraceStarting, []v1.Reason{finding.SystemDegraded}
	case disruption.ControlPlaneAway:
		words.why = fmt.Sprintf("PodDisruptionBudget %s waits for the control plane on %s", h.Budget.Name, cmp.Or(finding.List(opening.Awaited), "another node"))
		words.Structural, words.Grace, words.Milestones = false, finding.GraceStarting, []string{words.why}
	}
	words.Remedy = cmp.Or(remedy, words.Remedy)
}

// openingRemedy returns the definition's remedy, or "".
func openingRemedy(h *disruption.Harm) finding.Remedy {
	names := systems.NamesOf(h.Workload).WithPod(h.Pods[0].Name)
	// A webhook can hold a pod that has no budget.
	if h.Budget != nil {
		names.Budget = h.Budget.Name
	}
	return h.Opening.Remedy.For(names)
}

func describeUnseenOpening(words *hangWords, h *disruption.Harm, unseen string) {
	words.why = "a PodDisruptionBudget holds pod " + h.Pods[0].Name + " until " + h.Opening.Until
	words.Evidence = append(words.Evidence, "Holdpoint cannot see "+unseen)
}

func (in *Input) describeNoStandby(words *hangWords, h *disruption.Harm) finding.Remedy {
	words.why += ", and the primary has no Ready replica on another schedulable node to switch over to"
	switch {
	case h.AwaitsCordon:
		return finding.Advise("Finish the drain of the replica's node first:", "kubectl get nodes")
	case h.Cause != disruption.Closed:
		return ""
	case h.Down != nil:
		// Nobody can switch over before one of them is back.
		words.Replicas = replicaNames(h.Down)
		return recoveryRemedy(in, h.Workload, h.Down)
	}
	return openingRemedy(h)
}
