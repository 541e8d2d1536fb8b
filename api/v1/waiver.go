package v1

import "time"

// Waiver takes findings out of the verdict and the alerts. An empty field
// matches anything.
type Waiver struct {
	Namespace string `json:"namespace,omitempty"`
	Workload  string `json:"workload,omitempty"`
	Check     string `json:"check,omitempty"`
	Reason    Reason `json:"reason,omitempty"`
	Why       string `json:"why"`
	// By is who ran `holdpoint waive`, by that command's own account. Whoever may
	// waive can write anything here; the API server's audit log is the proof.
	By string `json:"by,omitempty"`
	// GateOnly keeps the waiver out of the answer for a node. The upgrade may
	// start, and a drain that would do harm is still refused.
	GateOnly bool `json:"gateOnly,omitempty"`
	// Expires is zero for a lasting waiver.
	Expires time.Time `json:"expires,omitzero"`
}

// Active reports whether the waiver is in force.
func (w *Waiver) Active(now time.Time) bool { return w.Expires.IsZero() || now.Before(w.Expires) }

// Covers reports whether the waiver matches a finding.
func (w *Waiver) Covers(key Key) bool {
	return matches(w.Namespace, key.Workload.Namespace) && matches(w.Workload, key.Workload.Name) &&
		matches(w.Check, key.Check) && matches(w.Reason, key.Reason)
}

// CoversCheck reports whether the waiver matches everything that a check
// could find, so that the check's failure does not matter either.
func (w *Waiver) CoversCheck(check string) bool { return w.Covers(Key{Check: check}) }

func matches[T ~string](pattern, value T) bool { return pattern == "" || pattern == value }
