package racks

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// concerns reports whether a task is for this resource, and not for an earlier
// one of its name. A task with no legible target may be for any beside it.
func (t *Task) concerns(c *Cluster) bool {
	switch {
	case t.Terminating():
		return false
	case t.Owner().Kind == c.Kind:
		return t.Namespace == c.Namespace && t.Owner().Name == c.Name && t.Owner().UID == c.UID
	case t.Target.Name == "":
		return t.Namespace == c.Namespace
	}
	before := func(at time.Time) bool { return !at.IsZero() && at.Before(c.Created) }
	return t.Target == c.Ref() && (!before(t.Created) || !before(t.Ended))
}

// redoes reports whether t is a later attempt at all that failed did.
func (t *Task) redoes(failed *Task) bool {
	within := func(limit, value string) bool { return limit == "" || limit == value }
	return t.Action.Name == failed.Action.Name && t.Action.Stage == Running && t.Problem == "" && t.Failure == "" &&
		t.Action.Started.After(failed.Action.Started) &&
		within(t.Scope.Rack, failed.Scope.Rack) && within(t.Scope.Keyspace, failed.Scope.Keyspace) &&
		(within(t.Scope.Pod, failed.Scope.Pod) || slices.Equal(failed.FailedPods, []string{t.Scope.Pod}))
}

// Unmended returns the failures that no later work has made good.
func (s *Survey) Unmended() []Failure {
	if s.Terminating() || len(s.InUse()) == 0 {
		return nil
	}
	var failures []Failure
	for _, failure := range s.Failures {
		// Nothing is owed to a pod that has since been scaled away.
		owed := slices.DeleteFunc(slices.Clone(failure.Pods), s.Rack(failure.Rack).scaledAway)
		if len(owed) > 0 || len(failure.Pods) == 0 {
			failure.Pods = owed
			failures = append(failures, failure)
		}
	}
	for _, task := range s.tasks {
		if task.Failure != "" && task.Problem == "" && !slices.ContainsFunc(s.tasks, func(t *Task) bool { return t.redoes(task) }) {
			failures = append(failures, Failure{
				Name: task.Action.Name, Rack: task.Action.Rack, Source: task.Action.Source, Task: task.Name,
				Detail: task.Failure, Pods: task.FailedPods, Ended: task.Ended, Harm: task.Harm,
			})
		}
	}
	slices.SortStableFunc(failures, func(a, b Failure) int { return int(a.Harm) - int(b.Harm) })
	return failures
}

// scaledAway reports whether a pod's name is one that the rack no longer has a place for.
func (r *Rack) scaledAway(pod string) bool {
	if r == nil || r.Set == nil {
		return false
	}
	suffix, ours := strings.CutPrefix(pod, r.Set.Name+"-")
	ordinal, err := strconv.Atoi(suffix)
	return ours && err == nil && !r.Set.Wants(ordinal)
}

// Blocks reports whether a failure should hold an upgrade up. Records of
// failure can stay for ever; a cluster that has served for a day with the tail
// of a change undone is no worse off in an upgrade.
func (f Failure) Blocks(clock cluster.Clock) bool {
	const day = 24 * time.Hour
	return f.Harm == Lasting || f.Harm == Unfinished && (f.Ended.IsZero() || !clock.Reached(f.Ended.Add(day)))
}
