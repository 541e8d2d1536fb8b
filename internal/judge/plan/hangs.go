package plan

import (
	"cmp"
	"fmt"
	"slices"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
)

// hang is a Hang with what would avoid it.
type hang struct {
	v1.Hang
	remedy finding.Remedy
}

// hangsByNode returns the hangs that the drain check has found. The pods that
// cause them stay where they are until their node's turn. A waiver, or a
// namespace outside the gate, changes the verdict and not what a drain does.
func hangsByNode(view *disruption.View, report *finding.Report) map[string][]hang {
	hangs := map[string][]hang{}
	for i := range report.Findings {
		f := &report.Findings[i]
		if f.Reason != finding.DrainBlocked {
			continue
		}
		for _, instance := range report.Instances.Of(f) {
			// What a cordon causes ends with the drain under way, which has the first turn.
			possible := instance.Severity != v1.Blocker || f.Hold == v1.HeldByCordon
			for _, node := range instance.Nodes {
				h := v1.Hang{Workload: f.Workload, Node: node, Message: cmp.Or(instance.Message, f.Message), Possible: possible}
				hangs[node] = append(hangs[node], hang{h, finding.Remedy(cmp.Or(instance.Remedy, f.Remedy))})
			}
		}
	}
	// A stateful pod that is stuck is reported as TerminationStuck, which names no node.
	for _, found := range view.Hangs() {
		if found.Cause != disruption.StuckTerminating {
			continue
		}
		for _, m := range found.Pods {
			hangs[m.Node] = append(hangs[m.Node], waitForTermination(m.Workload, m.Pod, false))
		}
	}
	// Such a pod may yet go within its grace period, but that can be days long.
	slow := activeFindings(report, finding.TerminationStuck)
	for _, w := range view.Workloads {
		for _, pod := range w.Pods {
			if pod.Terminating() && slow[w.Address] != nil && view.Platform(pod.Node).Drains() {
				hangs[pod.Node] = append(hangs[pod.Node], waitForTermination(w, pod, true))
			}
		}
	}
	return hangs
}

func waitForTermination(w *cluster.Workload, pod *cluster.Pod, possible bool) hang {
	message := fmt.Sprintf("Pod %s is stuck terminating on node %s, and a drain waits for it to go.", pod.Name, pod.Node)
	return hang{
		v1.Hang{Workload: w.Address, Node: pod.Node, Message: finding.Printable(message), Possible: possible},
		finding.Advise("Find what the pod waits for:", finding.Kubectl(pod.Namespace, "describe", "pod", pod.Name)),
	}
}

// deadlocks words those that a wave meets after the earlier ones have moved pods.
func (p *planner) deadlocks(nodes []string) []hang {
	var hangs []hang
	for _, deadlock := range p.upgrade.Hangs(nodes...) {
		stranded := deadlock.Stranded[0].Name
		why, remedy := "once evicted, pod "+stranded+" has nowhere to go", finding.Advise(
			"Add a node that the pod can use, or give the pods anti-affinity so that no node comes to hold several.")
		if deadlock.Begun {
			why, remedy = "pod "+stranded+" has not come back from an earlier wave", finding.Advise(
				"Bring that pod back before this wave, on a node and a volume that it can use:",
				finding.Kubectl(deadlock.Stranded[0].Workload.Namespace, "describe", "pod", stranded))
		}
		holder := "Holdpoint's guard"
		if deadlock.Budget != nil {
			holder = "PodDisruptionBudget " + deadlock.Budget.Name
		}
		for _, m := range deadlock.Left {
			h := v1.Hang{Workload: m.Workload.Address, Node: p.upgrade.NodeOf(m), Possible: deadlock.Certainty == disruption.MayComeBack}
			h.Message = finding.Printable(fmt.Sprintf("On node %s, %s, and %s waits for it before it lets pod %s follow.",
				h.Node, why, holder, m.Name))
			hangs = append(hangs, hang{h, remedy})
		}
	}
	return hangs
}

// hangsOf returns a wave's hangs, the surest one for each node and workload.
func (p *planner) hangsOf(nodes []string, deadlocks []hang, refusals []disruption.Refusal) []hang {
	var hangs []hang
	for _, node := range nodes {
		hangs = append(hangs, p.knownHangs[node]...)
	}
	hangs = append(hangs, deadlocks...)
	for _, refusal := range refusals {
		if refusal.Reason == finding.DrainBlocked {
			h := v1.Hang{Workload: refusal.Workload, Node: refusal.Nodes[0], Message: finding.Printable(refusal.Message), Possible: refusal.Advisory}
			hangs = append(hangs, hang{h, refusal.Remedy})
		}
	}
	slices.SortStableFunc(hangs, func(a, b hang) int {
		return cmp.Or(cmp.Compare(a.Node, b.Node), a.Workload.Compare(b.Workload), firstIf(!a.Possible, !b.Possible))
	})
	return slices.CompactFunc(hangs, func(a, b hang) bool { return a.Node == b.Node && a.Workload == b.Workload })
}
