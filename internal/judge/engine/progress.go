package engine

import (
	"slices"
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// milestonesOf lists what a workload has achieved as of now.
func milestonesOf(w *cluster.Workload, observed []observation) []Mark {
	var marks []Mark
	for _, set := range w.Sets {
		marks = append(marks, markOf("revision", set.Name, set.UpdateRevision))
	}
	for _, replica := range w.Replicas {
		// Outside a StatefulSet a replaced pod has a new name, and would pass for progress.
		if replica.Set != nil && replica.Healthy() && !replica.Outdated() {
			marks = append(marks, markOf("ready", replica.Name, replica.Set.UpdateRevision))
		}
	}
	for i := range observed {
		for _, milestone := range observed[i].Milestones {
			marks = append(marks, markOf("step", milestone))
		}
	}
	return marks
}

// advance adds the current marks to those seen, and reports whether any is
// new. Old marks stay for a while, so that going back and forth between two
// revisions is not progress.
func advance(seen, current []Mark) (marks []Mark, progressed bool) {
	known := make(map[Mark]bool, len(seen))
	for _, mark := range seen {
		known[mark] = true
	}
	marks = slices.Clip(seen)
	for _, mark := range current {
		if !known[mark] {
			marks, known[mark] = append(marks, mark), true
		}
	}
	if len(marks) == len(seen) {
		return seen, false
	}
	const history = 256
	excess := len(marks) - len(current) - history
	return slices.DeleteFunc(marks, func(mark Mark) bool {
		if excess <= 0 || slices.Contains(current, mark) {
			return false
		}
		excess--
		return true
	}), true
}

// lastProgress estimates when a workload last moved, for want of having seen it.
func lastProgress(snapshot *cluster.Snapshot, w *cluster.Workload) time.Time {
	var last time.Time
	for _, set := range w.Sets {
		last = cluster.Latest(last, snapshot.RevisionCreated(set.StatefulSet))
	}
	for _, replica := range w.Replicas {
		switch pod := replica.Pod; {
		case pod == nil || replica.Set == nil:
		case replica.Outdated():
			last = cluster.Latest(last, pod.Deleted())
		case pod.Healthy() && pod.ReadyChanged.Sub(cluster.Latest(pod.Created, pod.Scheduled)) <= startingGrace:
			last = cluster.Latest(last, pod.ReadyChanged)
		default:
			// Readiness that changes in an old pod is a flap, not an arrival.
			last = cluster.Latest(last, pod.Created)
		}
	}
	return last
}
