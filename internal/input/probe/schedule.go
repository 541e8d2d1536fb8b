package probe

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

const (
	// MaxRounds is how many workloads are asked at once.
	MaxRounds = 64
	// LookEvery is how soon a new or changed target is noticed.
	LookEvery = 500 * time.Millisecond
)

// Target is the members of one workload.
type Target[T any] interface {
	// Same reports whether nothing has happened that would change the answers.
	Same(other T) bool
}

// Repeat runs a round for each target at every interval, and as soon as it appears or
// changes. Each keeps its own pace, so a frozen one holds up nothing but its own next
// round. Once ctx ends it returns, leaving no goroutine behind.
func Repeat[T Target[T]](ctx context.Context, interval time.Duration, targets func() map[cluster.Ref]T, round func(T)) {
	var rounds sync.WaitGroup
	defer rounds.Wait()
	finished := make(chan cluster.Ref, MaxRounds)
	ticker := time.NewTicker(LookEvery)
	defer ticker.Stop()
	s := &schedule[T]{interval: interval, last: map[cluster.Ref]turn[T]{}, running: map[cluster.Ref]bool{}}
	for current := targets(); ; {
		for _, at := range s.start(current, time.Now()) {
			target := current[at]
			rounds.Go(func() {
				round(target)
				finished <- at
			})
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			current = targets()
		case at := <-finished:
			delete(s.running, at)
		}
	}
}

type schedule[T Target[T]] struct {
	interval time.Duration
	last     map[cluster.Ref]turn[T]
	running  map[cluster.Ref]bool
}

// turn is a target's latest round.
type turn[T any] struct {
	target T
	began  time.Time
}

// start returns the targets to ask now: those that are due, longest waiting first, as far
// as there is room.
func (s *schedule[T]) start(targets map[cluster.Ref]T, now time.Time) []cluster.Ref {
	maps.DeleteFunc(s.last, func(at cluster.Ref, _ turn[T]) bool {
		_, wanted := targets[at]
		return !wanted
	})
	var due []cluster.Ref
	for at, t := range targets {
		last, asked := s.last[at]
		waited := now.Sub(last.began)
		if !s.running[at] && (!asked || waited >= s.interval || (waited >= LookEvery && !t.Same(last.target))) {
			due = append(due, at)
		}
	}
	slices.SortFunc(due, func(a, b cluster.Ref) int { return s.last[a].began.Compare(s.last[b].began) })
	due = due[:min(len(due), MaxRounds-len(s.running))]
	for _, at := range due {
		s.last[at], s.running[at] = turn[T]{targets[at], now}, true
	}
	return due
}
