package v1

import (
	"cmp"
	"strings"
	"time"
)

// Finding is something that is wrong with a workload.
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
	// File and Line are set by holdpoint lint, and name the manifest to change.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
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

// Workload is the address of a workload.
type Workload struct {
	Namespace string `json:"namespace"`
	Kind      string `json:"kind"`
	Name      string `json:"name"`
}

// String leaves the namespace out of what has none, as in a finding of the platform.
func (w Workload) String() string { return strings.TrimPrefix(w.Namespace+"/"+w.Name, "/") }

// Compare orders workloads by namespace, name and kind.
func (w Workload) Compare(other Workload) int {
	return cmp.Or(cmp.Compare(w.Namespace, other.Namespace), cmp.Compare(w.Name, other.Name), cmp.Compare(w.Kind, other.Kind))
}

// Reason is the CamelCase name of a kind of finding, such as DrainBlocked.
// `holdpoint explain` describes each.
type Reason string

// Alert returns the name of the reason's alert and runbook.
func (r Reason) Alert() string { return "Holdpoint" + string(r) }

// Severity says what a finding does to the verdict.
type Severity string

// The severities.
const (
	Blocker         Severity = "blocker"
	Warning         Severity = "warning"
	SeverityUnknown Severity = "unknown"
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

// Hold is an explanation that keeps a finding from firing.
type Hold string

// The holds.
const (
	NotHeld Hold = ""
	// HeldOnPurpose is a canary, a partition, OnDelete or a paused operation.
	HeldOnPurpose Hold = "deliberate"
	// HeldByCordon lasts as long as a node's upgrade reasonably can.
	HeldByCordon Hold = "cordon"
)

// Remedy says how to mend a finding: lines of prose, and commands on lines of
// their own, indented by two spaces.
type Remedy string

// RemedyLine is a sentence or a command.
type RemedyLine struct {
	Text    string
	Command bool
}

// Lines takes a remedy apart for display.
func (r Remedy) Lines() []RemedyLine {
	var lines []RemedyLine
	for line := range strings.Lines(string(r)) {
		text, command := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "  ")
		lines = append(lines, RemedyLine{Text: text, Command: command})
	}
	return lines
}
