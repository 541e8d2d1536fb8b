package racks

import (
	"slices"
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// Agenda is what an operator has yet to do.
type Agenda struct {
	// Current are the actions that should be moving now, the operator's own
	// before those of tasks. Each names the rack at fault, if one is.
	Current []Action
	// Behind are waiting their turn, through no fault of their racks.
	Behind []Action
	// Paused wait for a person.
	Paused []Action
	// Overdue are tasks that nothing keeps from starting.
	Overdue []Action
}

// Agenda sorts out the actions of the resource and its tasks.
func (s *Survey) Agenda() Agenda {
	var agenda Agenda
	if len(s.Missing())+len(s.InUse()) == 0 {
		return agenda // Stopped.
	}
	own := slices.DeleteFunc(slices.Clone(s.Actions), s.moot)
	agenda.Paused = s.pausedOnPods()
	own = agenda.setPausedAside(own)
	inferred := slices.IndexFunc(own, func(a Action) bool { return a.Stage == Inferred })
	agenda.Current, agenda.Behind = splitQueue(own)
	s.addTasks(&agenda)
	if inferred >= 0 && len(agenda.Current) == 0 {
		agenda.Current = own[inferred : inferred+1]
	}
	for i := range agenda.Current {
		action := &agenda.Current[i]
		if rack := s.blame(*action); rack != nil {
			action.Rack = rack.Name
			if len(action.Pods) == 0 {
				action.Pods = rack.suspects()
			}
		}
		if action.Work == Starting && s.joinsLater(action.Rack) {
			action.Work = Streaming
		}
	}
	return agenda
}

// moot reports whether an action no longer stands for any work: the resource
// is going away, or the change that queued the action was taken back.
func (s *Survey) moot(action Action) bool {
	if s.Terminating() {
		return action.Work != Streaming
	}
	rack := s.Rack(action.Rack)
	if action.Stage != Queued || rack == nil || !rack.Settled() {
		return false
	}
	if action.Work == Rolling {
		return s.Skew() == 0 && len(s.Unmet()) == 0
	}
	return action.Work == Streaming && rack.Set.Replicas == rack.RackSpec.Replicas
}

// splitQueue picks the actions that the operator is at. It takes racks one at
// a time, so what a later rack records is either waiting or out of date.
func splitQueue(actions []Action) (current, behind []Action) {
	head := slices.IndexFunc(actions, func(a Action) bool { return a.Stage == Running && a.Work != Rewriting })
	if head < 0 {
		head = slices.IndexFunc(actions, func(a Action) bool { return a.Stage == Queued })
	}
	for i, action := range actions {
		switch {
		case action.Stage == Inferred:
		case i == head:
			current = slices.Insert(current, 0, action)
		case action.Stage == Running && (action.Work == Rewriting || action.Rack == actions[head].Rack):
			current = append(current, action)
		default:
			behind = append(behind, action)
		}
	}
	return current, behind
}

// pausedOnPods returns the operations that pods hold back, one for each rack.
func (s *Survey) pausedOnPods() []Action {
	var paused []Action
	for _, rack := range s.InUse() {
		for _, pod := range rack.Set.Pods {
			action := Action{Name: s.Operator.Paused(pod), Rack: rack.Name, Work: Rewriting, Stage: Paused}
			if action.Name == "" {
				continue
			}
			i := slices.IndexFunc(paused, action.same)
			if i < 0 {
				i, paused = len(paused), append(paused, action)
			}
			paused[i].Pods = append(paused[i].Pods, pod.Name)
		}
	}
	return paused
}

func (a Action) same(other Action) bool { return a.Name == other.Name && a.Rack == other.Rack }

// setPausedAside returns the actions that neither are paused nor have only
// paused pods left to work on.
func (a *Agenda) setPausedAside(actions []Action) []Action {
	var rest []Action
	for _, action := range actions {
		i := slices.IndexFunc(a.Paused, action.same)
		switch {
		case action.Stage == Paused:
			if i < 0 {
				a.Paused = append(a.Paused, action)
			}
		case i < 0 || slices.ContainsFunc(action.Pods, func(pod string) bool { return !slices.Contains(a.Paused[i].Pods, pod) }):
			rest = append(rest, action)
		}
	}
	return rest
}

func (s *Survey) addTasks(agenda *Agenda) {
	var waiting []Action
	var lastEnded time.Time
	for _, task := range s.tasks {
		lastEnded = cluster.Latest(lastEnded, task.Ended)
		action := task.Action
		switch {
		case task.Problem != "" || !task.Ended.IsZero() || s.Terminating():
		case action.Stage == Running:
			agenda.Current = append(agenda.Current, action)
		case s.Clock.Reached(task.Due):
			action.Started = task.Due
			waiting = append(waiting, action)
		}
	}
	if len(agenda.Current) > 0 {
		agenda.Behind = append(agenda.Behind, waiting...)
		return
	}
	for _, action := range waiting {
		action.Started = cluster.Latest(action.Started, lastEnded)
		agenda.Overdue = append(agenda.Overdue, action)
	}
}

// blame returns the rack that keeps an action from ending, or nil.
func (s *Survey) blame(action Action) *Rack {
	named := s.Rack(action.Rack)
	if named == nil && len(action.Pods) > 0 {
		named = s.rackOfPod(action.Pods[0])
	}
	if action.Work == Rewriting || named != nil && named.Set != nil && !named.Settled() {
		return named
	}
	// A new cluster's racks can each get one pod before any is finished.
	if i := slices.IndexFunc(s.Racks, (*Rack).Ailing); i >= 0 && action.Work == Starting {
		return s.Racks[i]
	}
	// The operator gets no further than the first rack that is not at rest.
	for _, rack := range s.Racks {
		if rack == named || rack.Set != nil && !rack.Settled() && (named == nil || len(rack.Down()) > 0) {
			return rack
		}
	}
	if racks := s.InUse(); action.Work == Rolling && action.Task == "" {
		if i := slices.IndexFunc(racks, func(r *Rack) bool { return !agree(r, racks[0]) }); i >= 0 {
			return racks[i]
		}
	}
	return nil
}

// suspects names the pods of a rack that exist and are not serving.
func (r *Rack) suspects() []string {
	var names []string
	for _, replica := range r.Down() {
		if replica.Pod != nil {
			names = append(names, replica.Name)
		}
	}
	return names
}

func (s *Survey) rackOfPod(name string) *Rack {
	for _, rack := range s.Racks {
		if slices.ContainsFunc(rack.Replicas, func(r cluster.Replica) bool { return r.Name == name }) {
			return rack
		}
	}
	return nil
}

// joinsLater reports whether a rack was added to a cluster that had long been
// running, and so has data to stream to it.
func (s *Survey) joinsLater(name string) bool {
	const installation = 6 * time.Hour
	rack := s.Rack(name)
	return rack != nil && rack.Set != nil && rack != s.Racks[0] && rack.Set.Created.Sub(s.Created) > installation
}

// Since estimates when the current actions last made progress.
func (s *Survey) Since(agenda Agenda) time.Time {
	since := cluster.Latest(s.LastProgress(s.Racks), s.LastDone)
	for _, action := range agenda.Leading() {
		since = cluster.Latest(since, action.Started, action.Advanced)
	}
	return since
}

// Leading returns the current actions that set the pace. Upkeep that runs
// beside the operator's own work neither excuses nor advances it.
func (a Agenda) Leading() []Action {
	leading := slices.DeleteFunc(slices.Clone(a.Current), func(action Action) bool { return action.Work == Rewriting })
	if len(leading) == 0 {
		return a.Current
	}
	return leading
}

// Rollout returns the agenda without what has no bearing on templates.
func (a Agenda) Rollout() Agenda {
	return Agenda{Current: slices.DeleteFunc(slices.Clone(a.Current), func(action Action) bool {
		return action.Work == Rewriting || action.Task != "" && action.Work != Rolling
	})}
}

// Slow reports whether the work at hand takes as long as the data is large.
func (a Agenda) Slow() bool {
	return slices.ContainsFunc(a.Leading(), func(action Action) bool { return action.Work == Streaming || action.Work == Rewriting })
}

// Doubts names the fields that keep the resource's actions from being known.
func (s *Survey) Doubts() []string {
	doubts := slices.Clone(s.Problems)
	for _, unreported := range s.Unreported {
		// The operator makes no entry for a rack until it gets to it.
		if s.Rack(unreported.Rack).Set != nil {
			doubts = append(doubts, unreported.Field+" is missing")
		}
	}
	for _, task := range s.tasks {
		if task.Problem != "" {
			doubts = append(doubts, task.Kind.Name()+" "+task.Name+": "+task.Problem)
		}
	}
	return doubts
}
