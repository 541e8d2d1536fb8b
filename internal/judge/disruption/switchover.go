package disruption

import "slices"

// DeadlockAfterSwitchover rehearses the rest of a primary's drain. The old
// primary is a replica by then, and so falls under the replicas' budget. It
// returns that budget and the deadlock that it causes, or nil for none.
func (v *View) DeadlockAfterSwitchover(primary Member) (*Budget, *Deadlock) {
	for _, replica := range primary.Workload.Replicas {
		budget := v.BudgetOf(replica.Pod)
		if budget == nil || budget == v.BudgetOf(primary.Pod) || budget.Slack <= 0 {
			continue
		}
		afterwards := *budget
		afterwards.Members = append(slices.Clip(budget.Members), primary)
		return budget, v.deadlockOn(&afterwards, v.Snapshot.Node(primary.Node))
	}
	return nil, nil
}
