package plan

import (
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
)

const (
	// longestStart is the most that is believed of a pod's start. A pod that turned
	// Ready later than that had most likely been Ready before.
	longestStart = time.Hour
	// usualStart stands in where a pod does not show how long it took.
	usualStart = time.Minute
)

// timeToRecover is how long the slowest of some evicted pods takes to be up
// again. Those that a PodDisruptionBudget or the guard lets go in turn take longer.
func (p *planner) timeToRecover(pods []disruption.Member) time.Duration {
	type queue struct {
		pods    int
		slowest time.Duration
	}
	var longest time.Duration
	queues := map[*disruption.Budget]queue{}
	for _, m := range pods {
		replica, _ := m.Replica()
		start, turns := timeToStart(m.Pod), 1
		if budget := p.view.BudgetOf(m.Pod); budget != nil {
			q := queue{queues[budget].pods + 1, max(queues[budget].slowest, start)}
			queues[budget] = q
			atOnce := max(budget.Slack, 1)
			start, turns = q.slowest, (q.pods+atOnce-1)/atOnce
		}
		longest = max(longest, time.Duration(turns)*start+replica.Settle)
	}
	for w, ofWorkload := range disruption.ByWorkload(pods) {
		turns := p.upgrade.GuardTurns(w, ofWorkload)
		for _, m := range ofWorkload {
			// Unlike a PodDisruptionBudget, the guard waits for each pod to settle.
			replica, _ := m.Replica()
			longest = max(longest, time.Duration(turns)*(timeToStart(m.Pod)+replica.Settle))
		}
	}
	return longest
}

// timeToStart is how long a pod took from being scheduled to being Ready.
func timeToStart(pod *cluster.Pod) time.Duration {
	took := pod.ReadyChanged.Sub(cluster.Latest(pod.Created, pod.Scheduled))
	if !pod.ReadyCondition || pod.ReadyChanged.IsZero() || took < 0 || took > longestStart {
		return usualStart
	}
	return took
}
