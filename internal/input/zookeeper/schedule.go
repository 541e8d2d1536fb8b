package zookeeper

import (
	"maps"
	"slices"
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// schedule decides whose turn it is. Each ensemble keeps its own pace, so a
// frozen one holds up nothing but its own next round.
type schedule struct {
	interval time.Duration
	last     map[cluster.Ref]turn
	running  map[cluster.Ref]bool
}

// turn is an ensemble's latest round.
type turn struct {
	target target
	began  time.Time
}

func newSchedule(interval time.Duration) *schedule {
	return &schedule{interval: interval, last: map[cluster.Ref]turn{}, running: map[cluster.Ref]bool{}}
}

// start returns the targets to ask now: those that are due, longest waiting
// first, as far as there is room.
func (s *schedule) start(targets map[cluster.Ref]target, now time.Time) []target {
	maps.DeleteFunc(s.last, func(ref cluster.Ref, _ turn) bool {
		_, wanted := targets[ref]
		return !wanted
	})
	var due []target
	for ref, t := range targets {
		if !s.running[ref] && s.due(t, now) {
			due = append(due, t)
		}
	}
	slices.SortFunc(due, func(a, b target) int {
		return s.last[a.resource.Ref()].began.Compare(s.last[b.resource.Ref()].began)
	})
	due = due[:min(len(due), maxRounds-len(s.running))]
	for _, t := range due {
		s.last[t.resource.Ref()], s.running[t.resource.Ref()] = turn{t, now}, true
	}
	return due
}

func (s *schedule) due(t target, now time.Time) bool {
	last, asked := s.last[t.resource.Ref()]
	waited := now.Sub(last.began)
	return !asked || waited >= s.interval || waited >= lookEvery && !t.same(last.target)
}

func (s *schedule) finish(t target) { delete(s.running, t.resource.Ref()) }
