package finding

import (
	"cmp"
	"slices"
	"time"
)

// State is how far along a finding is.
type State string

// The states.
const (
	Pending State = "pending"
	Firing  State = "firing"
	Held    State = "held"
	Waived  State = "waived"
)

// rank is lower for the states that ask for more attention.
func (s State) rank() int { return slices.Index([]State{Firing, Pending, Held, Waived}, s) }

// Key identifies a finding within a Report.
type Key struct {
	Check    string   `json:"check"`
	Reason   Reason   `json:"reason"`
	Workload Workload `json:"workload"`
}

// Compare orders keys by workload, check and reason.
func (k Key) Compare(other Key) int {
	return cmp.Or(k.Workload.Compare(other.Workload), cmp.Compare(k.Check, other.Check), cmp.Compare(k.Reason, other.Reason))
}

// Finding is an observation with an age, a severity and a state.
type Finding struct {
	Key
	Severity Severity  `json:"severity"`
	State    State     `json:"state"`
	Since    time.Time `json:"since,omitzero"`
	Message  string    `json:"message"`
	Evidence []string  `json:"evidence"`
	Remedy   Remedy    `json:"remedy"`
	Runbook  string    `json:"runbook"`

	// Gating is true in the namespaces whose findings count towards the verdict.
	Gating bool `json:"gating"`
	// FiresAt is when a pending finding's grace ends.
	FiresAt time.Time `json:"firesAt,omitzero"`
	Hold    Hold      `json:"hold,omitempty"`
	Waiver  *Waiver   `json:"waiver,omitempty"`
	// Stale is true when the check has failed since this was last seen.
	Stale bool `json:"stale,omitempty"`
	// Nodes names the nodes whose drain this bears on, in order.
	Nodes []string `json:"nodes,omitempty"`
	// ExplainedBy names a finding that says why this one is so, and is at least
	// as alarming. This one is then shown under it, and counts all the same.
	ExplainedBy *Key `json:"explainedBy,omitempty"`

	// Instances are the observations behind the finding, gravest first.
	Instances []Instance `json:"-"`
}

// Verdict returns what this finding alone would make of the verdict.
func (f *Finding) Verdict() Verdict {
	switch {
	case !f.Gating, f.Severity == Warning:
		return Safe
	case f.State == Firing && f.Severity == Blocker:
		return Blocked
	case f.State == Firing:
		return Unknown
	case f.State == Pending, f.State == Held && f.Hold == HeldByCordon:
		return Settling
	}
	return Safe
}

// Sort puts the findings that matter most first.
func Sort(findings []Finding) {
	slices.SortFunc(findings, func(a, b Finding) int {
		return cmp.Or(
			cmp.Compare(a.Verdict().rank(), b.Verdict().rank()),
			cmp.Compare(a.State.rank(), b.State.rank()),
			a.Compare(b.Key),
		)
	})
}
