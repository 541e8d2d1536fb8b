package finding

import v1 "github.com/holdpoint/holdpoint/api/v1"

//nolint:revive // What goes over the wire is defined, and described, in api/v1.
type (
	Action       = v1.Action
	BlindSpot    = v1.BlindSpot
	CheckStatus  = v1.CheckStatus
	Cluster      = v1.Cluster
	Count        = v1.Count
	Effect       = v1.Effect
	Finding      = v1.Finding
	Gate         = v1.Gate
	Hold         = v1.Hold
	Key          = v1.Key
	Measurements = v1.Measurements
	Move         = v1.Move
	PodEffect    = v1.PodEffect
	Reason       = v1.Reason
	Severity     = v1.Severity
	Spread       = v1.Spread
	State        = v1.State
	Status       = v1.Status
	TimeSource   = v1.TimeSource
	Totals       = v1.Totals
	Upgradeable  = v1.Upgradeable
	Verdict      = v1.Verdict
	Waiver       = v1.Waiver
	Workload     = v1.Workload
)

// The values of those types.
const (
	APIVersion = v1.APIVersion
	ReportKind = v1.ReportKind

	Blocked  = v1.Blocked
	Unknown  = v1.Unknown
	Settling = v1.Settling
	Safe     = v1.Safe

	Blocker         = v1.Blocker
	Warning         = v1.Warning
	SeverityUnknown = v1.SeverityUnknown

	Pending = v1.Pending
	Firing  = v1.Firing
	Held    = v1.Held
	Waived  = v1.Waived

	NotHeld       = v1.NotHeld
	HeldOnPurpose = v1.HeldOnPurpose
	HeldByCordon  = v1.HeldByCordon

	OK       = v1.OK
	Partial  = v1.Partial
	Absent   = v1.Absent
	Disabled = v1.Disabled
	Failed   = v1.Failed

	GateOpen    = v1.GateOpen
	GateClosed  = v1.GateClosed
	GateUnknown = v1.GateUnknown

	TimeFromClock    = v1.TimeFromClock
	TimeFromFlag     = v1.TimeFromFlag
	TimeFromRecord   = v1.TimeFromRecord
	TimeFromEvidence = v1.TimeFromEvidence

	EffectMoves    = v1.EffectMoves
	EffectWaits    = v1.EffectWaits
	EffectFailover = v1.EffectFailover
	EffectUpdate   = v1.EffectUpdate
	EffectDowntime = v1.EffectDowntime
	EffectOutage   = v1.EffectOutage
	EffectLost     = v1.EffectLost
)
