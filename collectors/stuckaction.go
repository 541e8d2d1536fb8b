package collectors

import (
	"fmt"
	"slices"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/systems"
	"github.com/holdpoint/holdpoint/internal/systems/racks"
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
			result.Observe(doubtResource(s.workload, doubts...))
		}
		switch agenda := s.Agenda(); {
		case len(agenda.Current) > 0:
			judgeCurrent(in, s, agenda, &result)
		case len(agenda.Overdue) > 0:
			judgeOverdue(s, agenda.Overdue, &result)
		case len(agenda.Paused) > 0:
			judgePaused(s, agenda.Paused, &result)
		}
		judgeFailures(in, s, &result)
	}
	for _, s := range in.Health.Systems() {
		judgeWork(in, s, &result)
	}
	result.Partial = unreadResources(in)
	return result
}

func judgeCurrent(in *Input, s surveyed, agenda racks.Agenda, result *finding.Result) {
	lead := agenda.Leading()[0]
	o := observe(s.workload, finding.ActionStuck)
	s.pace(in, &o, agenda)
	o.Milestones = actionMilestones(s, agenda)
	o.Evidence = describeAgenda(in, s, agenda)
	o.Message, o.Remedy = nameAction(lead)+" has not finished", s.actionRemedy(lead, o.Grace)

	down, checkpoint := s.down(), s.Checkpoint()
	switch {
	case checkpoint != nil && !checkpoint.Ailing() && lead.Work == racks.Rolling && lead.Task == "" && len(down) == 0:
		o.Hold, o.Remedy = v1.HeldOnPurpose, s.Operator.CanaryRemedy(s.Cluster)
		o.Message += ": the spec stops the rollout at " + checkpoint.Name + "."
		result.Observe(o)
		return
	case len(down) > 0:
		o.Message += ": it waits for " + finding.List(replicaNames(down)) + "."
		o.Evidence = append(o.Evidence, describeDown(down)...)
	case o.Grace == finding.GraceStreaming:
		o.Message += "."
	default:
		o.Message += ", though every pod is Ready."
	}
	result.Observe(o)
	measureActions(s, agenda.Current, result)
}

func measureActions(s surveyed, actions []racks.Action, result *finding.Result) {
	for _, action := range actions {
		measured := v1.Action{Workload: s.workload.Address, Name: action.Name}
		// A task can name any rack, and a label must be bounded.
		if rack := s.Rack(action.Rack); rack != nil {
			measured.Rack = rack.Name
		}
		if !slices.Contains(result.Measurements.Actions, measured) {
			result.Measurements.Actions = append(result.Measurements.Actions, measured)
		}
	}
}

// actionMilestones lists the progress that pods and revisions do not show.
// None of it can be renewed by rewriting a time.
func actionMilestones(s surveyed, agenda racks.Agenda) []string {
	var milestones []string
	for _, action := range agenda.Leading() {
		milestones = append(milestones, action.Done...)
		// So that an action does not inherit the hours that the one before it took.
		if !action.Started.IsZero() && action.Stage == racks.Running && s.workload.AllReady() {
			milestones = append(milestones, fmt.Sprintf("began %s %s", action.Name, action.Task))
		}
		if action.Work == racks.Streaming {
			milestones = append(milestones, fmt.Sprintf("scaled to %d", s.Replicas()))
		}
		if action.Recycles {
			milestones = append(milestones, recycled(s, action)...)
		}
	}
	return milestones
}

// recycled has a milestone for each pod that an action has brought back. They
// are told from those of an earlier such action by when this one began, which
// gives nothing to a loop: moving that time only empties the list.
func recycled(s surveyed, action racks.Action) []string {
	var milestones []string
	for _, pod := range s.workload.Pods {
		if pod.Healthy() && !pod.Created.Before(action.Started) {
			milestones = append(milestones, fmt.Sprintf("%s of %d brought back %s", action.Name, action.Started.Unix(), pod.Name))
		}
	}
	return milestones
}

func nameAction(action racks.Action) string {
	name := "Action " + action.Name
	if action.Task != "" {
		name = fmt.Sprintf("Task %s (%s)", action.Task, action.Name)
	}
	if action.Rack != "" {
		name += " on rack " + action.Rack
	}
	return name
}

func describeAgenda(in *Input, s surveyed, agenda racks.Agenda) []string {
	var lines []string
	for _, action := range agenda.Current {
		line := action.Source
		if action.Task != "" {
			line += " is running " + action.Name
		}
		if len(action.Pods) > 0 {
			line += ", at pod " + finding.List(action.Pods)
		}
		lines = append(append(lines, line), action.Done...)
		if rack := s.Rack(action.Rack); rack != nil && rack.Settled() && action.Work == racks.Rolling {
			lines = append(lines, fmt.Sprintf("StatefulSet %s is at rest: every pod is Ready on revision %s", rack.Set.Name, rack.Set.UpdateRevision))
		}
	}
	// They are counted and not named, since they are not at fault.
	if len(agenda.Behind) > 0 {
		lines = append(lines, finding.Plural(len(agenda.Behind), "more action")+" queued behind")
	}
	for _, budget := range in.Snapshot.Budgets {
		if budget.Owner().UID == s.UID && budget.OwnerRef() == s.Ref() && budget.Observed && budget.DisruptionsAllowed == 0 && s.workload.AllReady() {
			lines = append(lines, "budget "+budget.Name+" allows no disruption though every pod is Ready")
		}
	}
	return append(lines, s.Remarks...)
}

// judgeOverdue only warns, since a task that never began has left nothing half done.
func judgeOverdue(s surveyed, overdue []racks.Action, result *finding.Result) {
	o := observe(s.workload, finding.ActionStuck)
	o.Advisory, o.Structural = true, true
	o.Message, o.Remedy = nameAction(overdue[0])+" is due and has not started.", s.Operator.ActionRemedy(s.Cluster, overdue[0])
	for _, action := range overdue {
		o.Since = cluster.Earliest(o.Since, action.Started)
		o.Evidence = append(o.Evidence, action.Source+" has no startTime, and no other work is ahead of it")
	}
	result.Observe(o)
}

func judgePaused(s surveyed, paused []racks.Action, result *finding.Result) {
	o := observe(s.workload, finding.ActionStuck)
	o.Hold, o.Since = v1.HeldOnPurpose, s.LastProgress(s.Racks)
	o.Message, o.Remedy = nameAction(paused[0])+" waits for a person to release it.", s.Operator.ActionRemedy(s.Cluster, paused[0])
	for _, action := range paused {
		line := nameAction(action) + " is manual or paused"
		if len(action.Pods) > 0 {
			line += " on pod " + finding.List(action.Pods)
		}
		o.Evidence = append(o.Evidence, line)
	}
	result.Observe(o)
}

func judgeFailures(in *Input, s surveyed, result *finding.Result) {
	failures := s.Unmended()
	if len(failures) == 0 {
		return
	}
	blocking := slices.DeleteFunc(slices.Clone(failures), func(f racks.Failure) bool { return !f.Blocks(in.Now) })
	o := observe(s.workload, finding.ActionFailed)
	o.Structural, o.Advisory = true, len(blocking) == 0
	gravest := blocking
	if o.Advisory {
		gravest = failures
	}
	for _, failure := range gravest {
		o.Since = cluster.Earliest(o.Since, failure.Ended)
	}
	for _, failure := range failures {
		o.Evidence = append(o.Evidence, describeFailure(failure)+" ("+failure.Source+")")
	}
	o.Message = "The operator gave up: " + describeFailure(gravest[0]) + "."
	o.Remedy = s.Operator.FailureRemedy(s.Cluster, gravest[0])
	result.Observe(o)
}

func describeFailure(failure racks.Failure) string {
	line := failure.Name + " failed"
	if failure.Task != "" {
		line = fmt.Sprintf("task %s (%s) failed", failure.Task, failure.Name)
	}
	if failure.Rack != "" {
		line += " in rack " + failure.Rack
	}
	if len(failure.Pods) > 0 {
		line += " on " + finding.List(failure.Pods)
	}
	if failure.Detail != "" {
		line += ": " + failure.Detail
	}
	return line
}
