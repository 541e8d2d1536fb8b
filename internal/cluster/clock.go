package cluster

import (
	"maps"
	"sync"
	"time"
)

// Clock says whether a time has come. A check asks it and never compares times with
// the present itself, so that it is known when the check's answer will change.
type Clock struct {
	now       time.Time
	namespace string
	deadlines *Deadlines
}

// Reached reports whether it is that time, or later.
func (c Clock) Reached(t time.Time) bool {
	if !c.now.Before(t) {
		return true
	}
	if d := c.deadlines; d != nil {
		d.mutex.Lock()
		defer d.mutex.Unlock()
		if d.next == nil {
			d.next = map[string]time.Time{}
		}
		d.next[c.namespace] = Earliest(d.next[c.namespace], t)
	}
	return false
}

// Passed reports whether it is later than that time.
func (c Clock) Passed(t time.Time) bool { return c.Reached(t.Add(time.Nanosecond)) }

// Deadlines notes the times that Clocks were asked about, and that had not come. It is
// safe for concurrent use. If it is nil, its Clocks note nothing.
type Deadlines struct {
	mutex sync.Mutex
	next  map[string]time.Time
}

// Clock returns the one for the objects of a namespace.
func (d *Deadlines) Clock(now time.Time, namespace string) Clock { return Clock{now, namespace, d} }

// Next returns the first deadline of each namespace that has one.
func (d *Deadlines) Next() map[string]time.Time {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return maps.Clone(d.next)
}
