package collectors

import (
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/judge/eviction"
)

// migratingMachines returns the virtual machines whose pods leave only by migration.
func migratingMachines(snapshot *cluster.Snapshot) map[cluster.Ref]*cluster.VirtualMachine {
	machines := map[cluster.Ref]*cluster.VirtualMachine{}
	for _, machine := range cluster.All[*cluster.VirtualMachine](snapshot) {
		if machine.MustMigrate {
			machines[machine.Ref()] = machine
		}
	}
	return machines
}

// judgeMigration observes the virtual machines of a workload that must migrate
// and cannot. A webhook holds their pods, so no PodDisruptionBudget need show it.
func (d *drainCheck) judgeMigration(w *cluster.Workload) {
	if len(d.machines) == 0 {
		return
	}
	for _, pod := range w.Pods {
		machine := d.machines[pod.OwnerRef()]
		if machine == nil || machine.Terminating() || pod.Terminating() || pod.Phase != corev1.PodRunning || !eviction.Drained(pod) {
			continue
		}
		blocked := &blockedDrain{
			cause: causeNever, pods: []disruption.Member{{Pod: pod, Workload: w}}, structural: true, since: pod.Created,
			why: "virtual machine " + machine.Name + " must migrate before its pod can be evicted",
		}
		e := excuse{drainCheck: d, Budget: d.Systems.ExplainMigration(pod), blocked: blocked}
		switch {
		case e.Budget == nil:
		case machine.WhyNotMigratable != "":
			blocked.why += ", and says that it cannot"
			blocked.evidence = []string{machine.WhyNotMigratable}
			e.useRemedy()
			d.report(blocked)
		case !e.canMigrate() || !e.leavesInTime():
			d.report(blocked)
		}
	}
}

// hasNodeToMigrateTo reports whether another node could run the blocked pod. If
// none could, it leaves the blocked drain saying so.
func (d *drainCheck) hasNodeToMigrateTo(blocked *blockedDrain) bool {
	first := blocked.pods[0]
	node := d.Snapshot.Node(first.Node)
	if node == nil {
		return true
	}
	stranded, certainty := d.EvictAlone(first, node)
	if certainty < disruption.AwaitsOtherNode {
		return true
	}
	blocked.why += ", and pod " + first.Name + " has nowhere to migrate to"
	blocked.evidence = append(blocked.evidence, d.describeStranded(stranded, node))
	if certainty == disruption.AwaitsOtherNode {
		blocked.hold = v1.HeldByCordon
	}
	return false
}
