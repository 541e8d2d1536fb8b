// Package finding is the vocabulary of an evaluation: what collectors
// observe, what the engine makes of it, and the Report that every output reads.
package finding

import v1 "github.com/holdpoint/holdpoint/api/v1"

// Each reason has one alert and one runbook.
const (
	WorkloadSinglePointOfFailure v1.Reason = "WorkloadSinglePointOfFailure"
	MajorityOnOneNode            v1.Reason = "MajorityOnOneNode"
	SingleZone                   v1.Reason = "SingleZone"
	AntiAffinityUnsatisfiable    v1.Reason = "AntiAffinityUnsatisfiable"
	ReplicaUnschedulable         v1.Reason = "ReplicaUnschedulable"
	RolloutStuck                 v1.Reason = "RolloutStuck"
	ReplicaUnavailable           v1.Reason = "ReplicaUnavailable"
	TerminationStuck             v1.Reason = "TerminationStuck"
	RackRevisionSkew             v1.Reason = "RackRevisionSkew"
	SpecNotApplied               v1.Reason = "SpecNotApplied"
	ActionStuck                  v1.Reason = "ActionStuck"
	ActionFailed                 v1.Reason = "ActionFailed"
	ImageConfigDrift             v1.Reason = "ImageConfigDrift"
	ZnodeStatusMismatch          v1.Reason = "ZnodeStatusMismatch"
	QuorumLost                   v1.Reason = "QuorumLost"
	SystemDegraded               v1.Reason = "SystemDegraded"
	NotReconciled                v1.Reason = "NotReconciled"
	DrainBlocked                 v1.Reason = "DrainBlocked"
	VolumePinned                 v1.Reason = "VolumePinned"
	ClaimTerminating             v1.Reason = "ClaimTerminating"
	ReplicaCannotReturn          v1.Reason = "ReplicaCannotReturn"
	BudgetMissing                v1.Reason = "BudgetMissing"
	PlatformDegraded             v1.Reason = "PlatformDegraded"
	RemovedAPIInUse              v1.Reason = "RemovedAPIInUse"
	NotJudged                    v1.Reason = "NotJudged"
)

// ReadinessProbeMissing is reported only of manifests, and so has no alert.
const ReadinessProbeMissing v1.Reason = "ReadinessProbeMissing"

// Reasons returns every reason that a cluster can give.
func Reasons() []v1.Reason {
	return []v1.Reason{
		WorkloadSinglePointOfFailure, MajorityOnOneNode, SingleZone, AntiAffinityUnsatisfiable, ReplicaUnschedulable,
		RolloutStuck, ReplicaUnavailable, TerminationStuck,
		RackRevisionSkew, SpecNotApplied, ActionStuck, ActionFailed, ImageConfigDrift,
		ZnodeStatusMismatch, QuorumLost, SystemDegraded, NotReconciled,
		DrainBlocked, VolumePinned, ClaimTerminating, ReplicaCannotReturn, BudgetMissing,
		PlatformDegraded, RemovedAPIInUse, NotJudged,
	}
}

// SeverityOf returns a reason's usual severity.
func SeverityOf(r v1.Reason) v1.Severity {
	switch r {
	case SingleZone, ImageConfigDrift:
		return v1.Warning
	case NotJudged:
		return v1.SeverityUnknown
	default:
		return v1.Blocker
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
	CheckPlatform    = "platform"
)
