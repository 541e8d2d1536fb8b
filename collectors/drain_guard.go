package collectors

import (
	"fmt"
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
)

// judgeGuard observes the drains that Holdpoint's guard would hold for ever.
// Without it they would finish, with several members down at once.
func (d *drainCheck) judgeGuard(w *cluster.Workload) {
	if !d.Guards(w) {
		return
	}
	for i := range w.Groups {
		g := &w.Groups[i]
		for _, deadlock := range d.GuardDeadlocks(w, g) {
			rule := fmt.Sprintf("the guard lets the %d replicas%s leave only in turn", g.Desired, g.Of())
			d.report(d.deadlockUnder("Holdpoint's guard", rule, deadlock, d.guardDeadlockRemedy(deadlock.Stranded[0])))
		}
	}
}

func (d *drainCheck) guardDeadlockRemedy(s disruption.Stranded) finding.Remedy {
	remedy := finding.Advise("Add a node that the pod can use, or loosen its selectors, tolerations or anti-affinity:",
		"kubectl get nodes --show-labels", editCommand(s.Workload))
	if s.Obstacle == placement.VolumeAffinity && slices.ContainsFunc(s.Successor.Volumes, d.Placement.TiedToNode) {
		remedy = finding.Advise("Rebuild a replica on a new volume on another node. That deletes its copy of the data. The steps:",
			finding.Command("holdpoint", "explain", string(finding.WorkloadSinglePointOfFailure)))
	}
	return remedy.Then("Or open the guard for this workload, so that its replicas on the node go down together:",
		finding.Command("holdpoint", "waive", s.Workload.Address.String(), "--for", "4h", "--why", "REASON"))
}

// guardRemedy is the second choice for a group without a PodDisruptionBudget. It
// is empty for one that the guard would leave alone.
func (d *drainCheck) guardRemedy(w *cluster.Workload) finding.Remedy {
	if !d.Guardable(w) {
		return ""
	}
	return finding.Advise("Or, if no budget can cover the group, have Holdpoint's guard enforce in this namespace. It holds drains only while Holdpoint runs.")
}
