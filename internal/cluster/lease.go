package cluster

import "time"

// KindLease is read only under the names that definitions give their operators' Leases.
const KindLease Kind = "Lease.coordination.k8s.io"

// Lease is the lock that an operator's leader renews every few seconds.
type Lease struct {
	Meta
	// Holder is empty once the leader has let go.
	Holder   string
	Renewed  time.Time
	Duration time.Duration
}

// RanOut reports whether the Lease had lost its holder at some time. It allows
// for a watch that lags, and for clocks that differ a little.
func (l *Lease) RanOut(at time.Time) bool {
	const allowance = 25 * time.Second
	return l.Holder == "" || at.Sub(l.Renewed) > l.Duration+allowance
}

// Prolongs reports whether the Lease says no more than that an earlier record of it still holds.
func (l *Lease) Prolongs(earlier *Lease) bool {
	return l.UID == earlier.UID && l.Holder == earlier.Holder && !earlier.RanOut(l.Renewed)
}
