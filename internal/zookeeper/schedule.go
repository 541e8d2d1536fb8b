package zookeeper

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// schedule decides whose turn it is. Each ensemble keeps its own pace, so a
// frozen one holds up nothing but its own next round.
type schedule struct {
	interval time.Duration
	last     map[types.UID]turn
	running  map[types.UID]bool
}

// turn is an ensemble's latest round.
type turn struct {
	target target
	began  time.Time
}

func newSchedule(interval time.Duration) *schedule {
	return &schedule{interval: interval, last: map[types.UID]turn{}, running: map[types.UID]bool{}}
}

// start returns the targets to ask now: those that are due, longest waiting
// first, as far as there is room.
func (s *schedule) start(targets map[types.UID]target, now time.Time) []target {
	maps.DeleteFunc(s.last, func(uid types.UID, _ turn) bool {
		_, wanted := targets[uid]
		return !wanted
	})
	var due []target
	for uid, t := range targets {
		if !s.running[uid] && s.due(t, now) {
			due = append(due, t)
		}
	}
	slices.SortFunc(due, func(a, b target) int {
		return s.last[a.resource.UID].began.Compare(s.last[b.resource.UID].began)
	})
	due = due[:min(len(due), maxRounds-len(s.running))]
	for _, t := range due {
		s.last[t.resource.UID], s.running[t.resource.UID] = turn{t, now}, true
	}
	return due
}

func (s *schedule) due(t target, now time.Time) bool {
	last, asked := s.last[t.resource.UID]
	waited := now.Sub(last.began)
	return !asked || waited >= s.interval || waited >= lookEvery && !t.same(last.target)
}

func (s *schedule) finish(t target) { delete(s.running, t.resource.UID) }
