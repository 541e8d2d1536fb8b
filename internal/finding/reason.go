// Package finding is the vocabulary of an evaluation: what collectors
// observe, what the engine makes of it, and the Report that every output reads.
package finding

// Each reason has one alert and one runbook.
const (
	WorkloadSinglePointOfFailure Reason = "WorkloadSinglePointOfFailure"
	MajorityOnOneNode            Reason = "MajorityOnOneNode"
	SingleZone                   Reason = "SingleZone"
	AntiAffinityUnsatisfiable    Reason = "AntiAffinityUnsatisfiable"
	ReplicaUnschedulable         Reason = "ReplicaUnschedulable"
	RolloutStuck                 Reason = "RolloutStuck"
	ReplicaUnavailable           Reason = "ReplicaUnavailable"
	TerminationStuck             Reason = "TerminationStuck"
	RackRevisionSkew             Reason = "RackRevisionSkew"
	SpecNotApplied               Reason = "SpecNotApplied"
	ActionStuck                  Reason = "ActionStuck"
	ActionFailed                 Reason = "ActionFailed"
	ImageConfigDrift             Reason = "ImageConfigDrift"
	ZnodeStatusMismatch          Reason = "ZnodeStatusMismatch"
	QuorumLost                   Reason = "QuorumLost"
	SystemDegraded               Reason = "SystemDegraded"
	NotReconciled                Reason = "NotReconciled"
	DrainBlocked                 Reason = "DrainBlocked"
	VolumePinned                 Reason = "VolumePinned"
	ClaimTerminating             Reason = "ClaimTerminating"
	ReplicaCannotReturn          Reason = "ReplicaCannotReturn"
	BudgetMissing                Reason = "BudgetMissing"
	NotJudged                    Reason = "NotJudged"
)

// Reasons returns every reason.
func Reasons() []Reason {
	return []Reason{
		WorkloadSinglePointOfFailure, MajorityOnOneNode, SingleZone, AntiAffinityUnsatisfiable, ReplicaUnschedulable,
		RolloutStuck, ReplicaUnavailable, TerminationStuck,
		RackRevisionSkew, SpecNotApplied, ActionStuck, ActionFailed, ImageConfigDrift,
		ZnodeStatusMismatch, QuorumLost, SystemDegraded, NotReconciled,
		DrainBlocked, VolumePinned, ClaimTerminating, ReplicaCannotReturn, BudgetMissing, NotJudged,
	}
}

// SeverityOf returns a reason's usual severity.
func SeverityOf(r Reason) Severity {
	switch r {
	case SingleZone, ImageConfigDrift:
		return Warning
	case NotJudged:
		return SeverityUnknown
	default:
		return Blocker
	}
}

// The names of the checks.
const (
	CheckSpread      = "spread"
	CheckRollout     = "rollout"
	CheckRackSkew    = "rackskew"
	CheckStuckAction = "stuckaction"
	CheckImageConfig = "imageconfig"
	CheckZnode       = "znode"
	CheckHealth      = "health"
	CheckDrain       = "drain"
)
