package collectors

import (
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/systems"
)

func stuckAction() Collector {
	return Collector{
		Name:     finding.CheckStuckAction,
		Help:     "actions of operators that make no progress, or have failed",
		Needs:    []cluster.Kind{cluster.KindPod, cluster.KindStatefulSet},
		Wants:    []cluster.Kind{cluster.KindControllerRevision},
		Subjects: systems.Builtin().KindsWith(systems.RacksModel, systems.TaskModel),
		Collect:  collectStuckAction,
	}
}

func collectStuckAction(in *Input) finding.Result {
	var result finding.Result
	for s := range surveys(in, rackKinds(in.Systems), cluster.PartSets|cluster.PartPods, &result) {
		// What can be understood is still judged.
		if doubts := s.Doubts(); len(doubts) > 0 {
			result.Observe(doubtResource(s.Workload, doubts...))
		}
		for _, match := range s.Work(in.Snapshot.BudgetsIn(s.Namespace)) {
			judgeState(in, systemOf(s), match, &result)
		}
	}
	for _, s := range in.Health.Systems() {
		switch {
		case s.Frozen():
			// The status is not believed then, which the health check reports.
		case s.Work.Missing:
			result.Observe(doubtStatus(s, s.Work))
		case s.Work.Is != systems.Unapplied:
			judgeState(in, s, s.Work, &result)
		}
	}
	result.Partial = unreadResources(in)
	return result
}
