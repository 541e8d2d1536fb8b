package guard

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/judge/eviction"
)

// decide judges an eviction by a view that was read just now. It also returns
// the reservations that must be stored before the answer is given, or nil.
// degraded is why the workload's system cannot spare a member, or "".
func decide(view *disruption.View, r request, reserved reservations, degraded string) (answer, reservations) {
	w := workloadOf(view.Workloads, r.namespace, r.pod)
	if w == nil || !takesServingPod(w, r) {
		return answer{result: resultAllowed}, nil
	}
	if err := whatIsLacking(w); err != nil {
		return notJudged(r, err), nil
	}
	if why := reserved.whyShrunk(w, view.Now); why != "" {
		return held(r, why), nil
	}
	if !slices.ContainsFunc(w.GroupsOf(r.pod), func(g *cluster.Group) bool { return g.Desired > 1 }) {
		return answer{result: resultAllowed}, nil
	}

	// The webhook is not told when a PodDisruptionBudget refuses after it. Such a
	// pod must claim no turn, or it would keep its peers waiting for nothing.
	budgetRefusal := askBudget(view, podOf(w, r.pod))
	wait := view.MayEvictGiven(w, r.pod, reserved.inForce(w, view.Now))
	switch {
	case wait != nil && budgetRefusal != "":
		return held(r, describeWait(wait)), nil
	case wait != nil:
		return held(r, describeWait(wait)), reserved.withWaiter(r.pod, wait.Peers, view.Now)
	case degraded != "":
		return held(r, degraded), nil
	case budgetRefusal != "":
		return answer{result: resultBudget, why: budgetRefusal}, nil
	}
	if next := reserved.yieldsTo(w, r.pod); next != "" {
		return held(r, fmt.Sprintf("it has had its turn, and pod %s has been waiting since", next)), nil
	}
	return answer{result: resultAllowed}, reserved.with(w, r, view.Now)
}

// takesServingPod is false if the API server will find no such pod, and of a
// pod that is down already: evicting it costs nothing, and may be its cure.
func takesServingPod(w *cluster.Workload, r request) bool {
	pod := podOf(w, r.pod)
	if pod == nil || (r.uid != "" && r.uid != pod.UID) {
		return false
	}
	if replica := replicaOf(w, r.pod); replica != nil {
		return replica.Healthy()
	}
	return pod.Healthy()
}

func whatIsLacking(w *cluster.Workload) error {
	for _, gap := range w.Gaps {
		if gap.Part&(cluster.PartSets|cluster.PartPods|cluster.PartGroups) != 0 {
			return errors.New(gap.Detail)
		}
	}
	return nil
}

// askBudget returns why a PodDisruptionBudget would refuse the eviction for now,
// or "". Waiting does not cure an overlap, so that is the API server's to report.
func askBudget(view *disruption.View, pod *cluster.Pod) string {
	budgets := eviction.NewIndex(view.Snapshot.Budgets).Selecting(pod)
	said := eviction.Ask(pod, budgets)
	if said == eviction.Allowed || said == eviction.Overlap {
		return ""
	}
	return fmt.Sprintf("pod %s must wait for PodDisruptionBudget %s: %s", pod.Name, budgets[0].Name, said)
}

func held(r request, why string) answer {
	return answer{result: resultHeld, why: fmt.Sprintf("pod %s must wait: %s", r.pod, why)}
}

func describeWait(wait *disruption.Wait) string {
	const most = 3
	lines := wait.Lines()
	if len(lines) > most {
		lines = append(lines[:most], fmt.Sprintf("and %d more", len(lines)-most))
	}
	return strings.Join(lines, "; ")
}
