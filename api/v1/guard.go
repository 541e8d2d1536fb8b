package v1

import "time"

// GuardMode is what the guard, a webhook on evictions, does with one that must wait.
type GuardMode string

// The modes of a guard that is on.
const (
	// GuardAudit lets the eviction through with a warning.
	GuardAudit GuardMode = "audit"
	// GuardEnforce refuses it with 429, so that the drainer asks again.
	GuardEnforce GuardMode = "enforce"
)

// Guard is the state of the guard in the exporter that made a Report.
type Guard struct {
	Mode GuardMode `json:"mode"`
	// Unreachable says why the API server does not call the guard, if it does not.
	Unreachable string `json:"unreachable,omitempty"`
	// Holds has the oldest first. Each replica knows only the evictions that it was sent.
	Holds []GuardHold `json:"holds,omitempty"`
}

// GuardHold is a pod whose eviction the guard keeps refusing.
type GuardHold struct {
	Workload Workload `json:"workload"`
	Pod      string   `json:"pod"`
	// Why is the message of the latest refusal.
	Why string `json:"why"`
	// Since and Latest are the times of the first refusal and of the latest.
	Since  time.Time `json:"since"`
	Latest time.Time `json:"latest"`
}

// Duration is how long the drainer has been asking in vain.
func (h GuardHold) Duration() time.Duration { return h.Latest.Sub(h.Since) }
