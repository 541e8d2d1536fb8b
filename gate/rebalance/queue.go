package rebalance

import (
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
)

const (
	// settleTime is how long a workload's annotations must stand unchanged.
	// `kubectl annotate --all` reaches the oldest replica's claim first.
	settleTime = 5 * time.Second
	// reconsiderAfter spaces the dry runs of a request that is being refused.
	reconsiderAfter = 5 * time.Second
	// remindAfter is within the hour for which an Event is kept.
	remindAfter = 30 * time.Minute
)

// queue paces the requests. Losing it only delays them.
type queue map[v1.Workload]*waiter

type waiter struct {
	fingerprint string
	due         time.Time
	refusal     string
	told        time.Time
}

// due takes note of all the requests there are, and returns those to answer.
func (q *queue) due(requests []request, now time.Time) []request {
	var due []request
	present := queue{}
	for _, r := range requests {
		w := (*q)[r.workload]
		if w == nil || w.fingerprint != r.fingerprint {
			w = &waiter{fingerprint: r.fingerprint, due: now.Add(settleTime)}
		}
		present[r.workload] = w
		if !now.Before(w.due) {
			due = append(due, r)
		}
	}
	*q = present
	return due
}

// refused puts a request off, and reports whether the reason is worth an Event.
func (q *queue) refused(r request, why string, now time.Time) bool {
	w := (*q)[r.workload]
	w.due = now.Add(reconsiderAfter)
	if w.refusal == why && now.Sub(w.told) < remindAfter {
		return false
	}
	w.refusal, w.told = why, now
	return true
}

func (q *queue) forget(r request) { delete(*q, r.workload) }
