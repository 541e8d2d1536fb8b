// Package health says how the instances of defined systems are doing: what
// their states make of them, and whether their operators live.
package health

import (
	"slices"
	"sync"
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// System is one instance of a definition that has states or an operator, or of any other operator.
type System struct {
	systems.Instance
	Definition *systems.Definition
	// Owner is set if the status is read by convention. The Definition is then empty.
	Owner    *cluster.OwnerStatus
	Operator Liveness
	// Work is what the operator last said that it was at, and Data how the data was.
	Work, Data systems.Match
}

// Lead returns the workload under which the whole system is reported.
func (s *System) Lead() *cluster.Workload { return s.Workloads[0] }

// Paused reports whether the operator has been told to leave the system alone.
func (s *System) Paused() bool { return s.Work.Is == systems.Paused }

// Frozen reports whether nothing keeps the status true.
func (s *System) Frozen() bool { return s.Operator.Dead || (s.Paused() && !s.Work.KeepsStatus) }

// WaitsForPerson reports whether the operator leaves a StatefulSet as it is on purpose.
func (s *System) WaitsForPerson(set *cluster.Set) bool {
	if !s.Paused() && s.Work.Is != systems.NeedsHuman {
		return false
	}
	return s.Work.Sets == nil || slices.Contains(s.Work.Sets, set)
}

// View answers for a cluster at one moment. It is safe for concurrent use.
type View struct {
	snapshot *cluster.Snapshot
	// readAt is when the objects were read.
	readAt    time.Time
	deadlines *cluster.Deadlines

	index     func() index
	operators map[*systems.Definition]func() candidates
}

type index struct {
	all []*System
	of  map[*cluster.Workload]*System
}

// New returns the View of a cluster. It does its work when it is first asked.
func New(snapshot *cluster.Snapshot, workloads []*cluster.Workload, catalog *systems.Catalog, now time.Time, deadlines *cluster.Deadlines) *View {
	v := &View{snapshot: snapshot, readAt: now, deadlines: deadlines, operators: map[*systems.Definition]func() candidates{}}
	if snapshot.FromFiles {
		v.readAt = cluster.Earliest(now, cluster.Latest(snapshot.RecordedAt, snapshot.NewestEvent))
	}
	v.index = sync.OnceValue(func() index { return v.assess(workloads, catalog) })
	operatorPods := sync.OnceValue(func() map[*systems.Operator][]*cluster.Pod { return catalog.OperatorPods(snapshot.Pods()) })
	for _, d := range catalog.All {
		if d.Operator != nil {
			v.operators[d] = sync.OnceValue(func() candidates { return findCandidates(snapshot, d.Operator, operatorPods()[d.Operator]) })
		}
	}
	return v
}

// Systems returns those that are meant to run, in the order of their workloads.
func (v *View) Systems() []*System { return v.index().all }

// Of returns the one of Systems that a workload belongs to, or nil.
func (v *View) Of(w *cluster.Workload) *System { return v.index().of[w] }

func (v *View) assess(workloads []*cluster.Workload, catalog *systems.Catalog) index {
	found := index{of: map[*cluster.Workload]*System{}}
	byResource := map[cluster.Record]*System{}
	for _, w := range workloads {
		definition, resource := catalog.Named(w.Definition), w.Resource
		isDescribed := definition != nil && definition.DescribesHealth()
		if (!isDescribed && w.Owner == nil) || !isMeantToRun(w) {
			continue
		}
		var owner *cluster.OwnerStatus
		if !isDescribed {
			definition, resource, owner = &systems.Definition{Name: string(w.Owner.Kind)}, w.Owner, w.Owner
		}
		s := byResource[resource]
		if s == nil {
			record, _ := resource.(*systems.Record)
			s = &System{Definition: definition, Owner: owner, Instance: systems.Instance{Record: record, Clock: v.deadlines.Clock(v.readAt, w.Namespace)}}
			found.all = append(found.all, s)
		}
		if resource != nil {
			byResource[resource] = s
		}
		s.Workloads = append(s.Workloads, w)
		found.of[w] = s
	}
	for _, s := range found.all {
		if s.Owner != nil {
			s.Work, s.Data = systems.OwnerStates(s.Owner, s.Instance)
			continue
		}
		s.Operator = v.OperatorOf(s.Definition, s.Lead().Namespace)
		s.Work, s.Data = s.Definition.Work(s.Instance), s.Definition.Data(s.Instance)
	}
	return found
}

func isMeantToRun(w *cluster.Workload) bool {
	scaledToZero := len(w.Sets) > 0 && w.Desired == 0
	beingDeleted := (w.Resource != nil && w.Resource.Metadata().Terminating()) || (w.Owner != nil && w.Owner.Terminating())
	return !w.Stopped && !scaledToZero && !beingDeleted
}
