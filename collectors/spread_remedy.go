package collectors

import (
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/relocate"
)

// moveRemedy says how to get a replica onto another node: the one that the
// rebalancer would choose, which need not be the one in question.
func moveRemedy(in *Input, w *cluster.Workload, replica cluster.Replica) finding.Remedy {
	if in.planner == nil {
		in.planner = relocate.New(in.View)
	}
	move, ok := in.planner.Best(w)
	if !ok {
		move = in.planner.MoveFrom(w, replica, replica.Node())
	}
	if slices.Contains(in.Rebalanced, w.Namespace) {
		return move.Remedy()
	}
	return move.RemedyWithoutRebalancer(ok)
}

// pinningClaim returns a claim whose volume ties a replica to one machine.
func pinningClaim(in *Input, w *cluster.Workload, replica cluster.Replica) *cluster.Claim {
	for _, name := range replica.Claims {
		if volume := in.Snapshot.VolumeOf(w.Namespace, name); volume != nil && in.Placement.TiedToNode(volume) {
			return in.Snapshot.Claim(w.Namespace, name)
		}
	}
	return nil
}

// editCommand opens the object that a replica's pod template comes from. The replica
// may be zero, for a workload that has only pods.
func editCommand(w *cluster.Workload, replica cluster.Replica) string {
	switch {
	case w.UID != "" || w.Kind == cluster.KindDeployment:
		return finding.Kubectl(w.Namespace, "edit", w.Kind.ForKubectl(), w.Name)
	case replica.Set != nil && replica.Set.Owner().Kind.IsCustom():
		// An operator would undo a change to its StatefulSet.
		return finding.Kubectl(w.Namespace, "edit", replica.Set.Owner().Kind.ForKubectl(), replica.Set.Owner().Name)
	case replica.Set != nil:
		return finding.Kubectl(w.Namespace, "edit", "statefulset", replica.Set.Name)
	}
	return finding.Kubectl(w.Namespace, "get", "pods", "-o", "wide")
}
