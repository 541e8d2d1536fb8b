package health

import (
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// Condition is what a system's status says of sparing a member.
type Condition int

// The conditions. Under the last three nobody knows, which is not the same as well.
const (
	Well Condition = iota
	Degraded
	// StatusUnlisted is a status that the definition takes for neither good nor bad.
	StatusUnlisted
	// StatusMissing is a resource without the fields by which it is judged.
	StatusMissing
	// StatusFrozen is a status that nothing keeps true, and that alone could show
	// the data to be safe.
	StatusFrozen
)

// Condition also returns the state that shows it.
func (s *System) Condition() (Condition, systems.Match) {
	isShortOfCopies := s.Data.Is == systems.Lost || s.Data.Is == systems.Fragile
	onlyOperatorKnows := s.Definition.Operator != nil && s.Definition.Operator.VouchesForData
	lastWordWasBad := isShortOfCopies && s.Data.Severity != systems.Warning
	switch {
	case s.Frozen() && (onlyOperatorKnows || lastWordWasBad):
		return StatusFrozen, s.Data
	case s.Frozen():
		return Well, s.Data
	case s.Work.Missing:
		return StatusMissing, s.Work
	case s.Data.Missing:
		return StatusMissing, s.Data
	case s.Data.Is == systems.Unknown && s.Data.Severity == "":
		return StatusUnlisted, s.Data
	case s.Data.Is == systems.Unknown, isShortOfCopies:
		return Degraded, s.Data
	}
	return Well, s.Data
}

// WhyFrozenMatters is the cause of the doubt under StatusFrozen.
const WhyFrozenMatters = "its operator no longer updates the status, which alone shows whether the data is safe"

// Concerns returns the pods that a condition bears on.
func (s *System) Concerns(condition Condition) []*cluster.Pod {
	if condition == Degraded || condition == StatusUnlisted {
		return s.Refused(s.Data.Refuses)
	}
	return s.Pods()
}
