package systems

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/systems/racks"
)

// Racked is an instance whose hook describes racks. It says what states the instance is
// in, as a definition's tests do for the others, but it can be in several.
type Racked struct {
	*racks.Survey
	Workload *cluster.Workload
}

// Work returns what the operator is at, and what it has failed at.
func (s Racked) Work(budgets []*cluster.Budget) []Match {
	var matches []Match
	switch agenda := s.Agenda(); {
	case len(agenda.Current) > 0:
		matches = append(matches, s.current(agenda, budgets))
	case len(agenda.Overdue) > 0:
		matches = append(matches, s.overdue(agenda.Overdue))
	case len(agenda.Paused) > 0:
		matches = append(matches, s.paused(agenda.Paused))
	}
	if failures := s.Unmended(); len(failures) > 0 {
		matches = append(matches, s.failed(failures))
	}
	return matches
}

// awaiting starts a state that ends when some actions do.
func (s Racked) awaiting(is StateName, agenda racks.Agenda, lead racks.Action) Match {
	down := cluster.Down(s.Workload.Replicas)
	// New pods start one at a time, so one that has started may be why all are down.
	hasStarted := func(r cluster.Replica) bool {
		return r.Pod != nil && r.Pod.Phase == corev1.PodRunning && !s.Operator.AwaitsStart(r.Pod)
	}
	return Match{
		State: State{Is: is, Streams: agenda.Slow() && (down == nil || slices.ContainsFunc(down, hasStarted))},
		Began: s.Since(agenda), Advice: s.Operator.ActionRemedy(s.Cluster, lead),
		OncePodsAreUp: "The operator goes on by itself once the pod is Ready. " + s.Operator.BadTemplateAdvice(),
	}
}

func (s Racked) current(agenda racks.Agenda, budgets []*cluster.Budget) Match {
	lead := agenda.Leading()[0]
	match := s.awaiting(Progressing, agenda, lead)
	match.Message, match.Evidence, match.Milestones = nameAction(lead)+" has not finished", s.describeAgenda(agenda, budgets), actionMilestones(s, agenda)
	var down []string
	for _, replica := range cluster.Down(s.Workload.Replicas) {
		down = append(down, replica.Name)
	}
	switch checkpoint := s.Checkpoint(); {
	case checkpoint != nil && !checkpoint.Ailing() && lead.Work == racks.Rolling && lead.Task == "" && down == nil:
		match.Is, match.Advice = NeedsHuman, s.Operator.CanaryRemedy(s.Cluster)
		match.Message += ": the spec stops the rollout at " + checkpoint.Name + "."
		return match
	case down != nil:
		match.Message += ": it waits for " + finding.List(down) + "."
	case match.Streams:
		match.Message += "."
	default:
		match.Message += ", though every pod is Ready."
	}
	for _, action := range agenda.Current {
		measured := v1.Action{Name: action.Name}
		// A task can name any rack, and a label must be bounded.
		if rack := s.Rack(action.Rack); rack != nil {
			measured.Rack = rack.Name
		}
		if !slices.Contains(match.Actions, measured) {
			match.Actions = append(match.Actions, measured)
		}
	}
	return match
}

// overdue only warns, since a task that never began has left nothing half done.
func (s Racked) overdue(actions []racks.Action) Match {
	match := Match{
		State: State{Is: Progressing, Severity: Warning, Message: nameAction(actions[0]) + " is due and has not started."},
		Idle:  true, Advice: s.Operator.ActionRemedy(s.Cluster, actions[0]),
	}
	for _, action := range actions {
		match.Began = cluster.Earliest(match.Began, action.Started)
		match.Evidence = append(match.Evidence, action.Source+" has no startTime, and no other work is ahead of it")
	}
	return match
}

func (s Racked) paused(actions []racks.Action) Match {
	match := Match{
		State: State{Is: NeedsHuman, Message: nameAction(actions[0]) + " waits for a person to release it."},
		Began: s.LastProgress(s.Racks), Advice: s.Operator.ActionRemedy(s.Cluster, actions[0]),
	}
	for _, action := range actions {
		line := nameAction(action) + " is manual or paused"
		if len(action.Pods) > 0 {
			line += " on pod " + finding.List(action.Pods)
		}
		match.Evidence = append(match.Evidence, line)
	}
	return match
}

func (s Racked) failed(failures []racks.Failure) Match {
	match := Match{State: State{Is: Failed}}
	gravest := slices.DeleteFunc(slices.Clone(failures), func(f racks.Failure) bool { return !f.Blocks(s.Clock) })
	if len(gravest) == 0 {
		match.Severity, gravest = Warning, failures
	}
	for _, failure := range gravest {
		match.Began = cluster.Earliest(match.Began, failure.Ended)
	}
	for _, failure := range failures {
		match.Evidence = append(match.Evidence, describeFailure(failure)+" ("+failure.Source+")")
	}
	match.Message, match.Advice = "The operator gave up: "+describeFailure(gravest[0])+".", s.Operator.FailureRemedy(s.Cluster, gravest[0])
	return match
}

// actionMilestones lists the progress that pods and revisions do not show.
// None of it can be renewed by rewriting a time.
func actionMilestones(s Racked, agenda racks.Agenda) []string {
	var milestones []string
	for _, action := range agenda.Leading() {
		milestones = append(milestones, action.Done...)
		// So that an action does not inherit the hours that the one before it took.
		if !action.Started.IsZero() && action.Stage == racks.Running && s.Workload.AllReady() {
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
func recycled(s Racked, action racks.Action) []string {
	var milestones []string
	for _, pod := range s.Workload.Pods {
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

func (s Racked) describeAgenda(agenda racks.Agenda, budgets []*cluster.Budget) []string {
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
	for _, budget := range budgets {
		if budget.Owner().UID == s.UID && budget.OwnerRef() == s.Ref() && budget.Observed && budget.DisruptionsAllowed == 0 && s.Workload.AllReady() {
			lines = append(lines, "budget "+budget.Name+" allows no disruption though every pod is Ready")
		}
	}
	return append(lines, s.Remarks...)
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
