package v1

import (
	"fmt"
	"time"
)

// The values of apiVersion and kind.
const (
	APIVersion     = "holdpoint.io/v1"
	ReportKind     = "Report"
	ReportListKind = "ReportList"
)

// Report is the outcome of one evaluation of one cluster.
type Report struct {
	APIVersion string  `json:"apiVersion"`
	Kind       string  `json:"kind"`
	Cluster    Cluster `json:"cluster,omitzero"`
	Verdict    Verdict `json:"verdict"`
	// Summary gives the reason for the verdict in one line.
	Summary string `json:"summary"`
	// EvaluatedAt is zero for files that hold no time at all. So is every time
	// that is derived from it.
	EvaluatedAt time.Time  `json:"evaluatedAt,omitzero"`
	TimeSource  TimeSource `json:"timeSource"`
	// Redacted is true of what an exporter tells a caller that it does not know: the
	// verdict, reasons and workloads, and no message, remedy, pod or waiver.
	Redacted bool `json:"redacted,omitempty"`
	// Node is set when the Report answers for one node.
	Node string `json:"node,omitempty"`
	// Effects says what draining that node does to each stateful pod on it.
	Effects []PodEffect `json:"effects,omitempty"`
	// Gate is nil in a one-shot Report and in one for a node.
	Gate *Gate `json:"gate,omitempty"`

	// Findings has those that matter most first.
	Findings []Finding     `json:"findings"`
	Checks   []CheckStatus `json:"checks"`
	// Workloads says what the answer for each stateful workload rests on. The answer
	// for a node has those with a pod that serves there.
	Workloads []WorkloadBasis `json:"workloads,omitempty"`
	// BlindSpots are what Holdpoint does not know, besides what failed checks would say.
	BlindSpots []BlindSpot `json:"blindSpots,omitempty"`
	// Notices are troubles of Holdpoint's own, such as an unusable state.
	Notices []string `json:"notices,omitempty"`
	// Waivers are those in force, whether or not they match anything.
	Waivers []Waiver `json:"waivers,omitempty"`
	// Moves are the one under way, if any, and the latest that have ended.
	Moves []Move `json:"moves,omitempty"`
	// Upgrade is nil unless holdpoint upgrade has a node in hand.
	Upgrade *UpgradeProgress `json:"upgrade,omitempty"`
	// Guard is nil unless the Report is from an exporter whose guard is on.
	Guard *Guard `json:"guard,omitempty"`

	Totals       Totals       `json:"totals"`
	Measurements Measurements `json:"measurements,omitzero"`
}

// ReportList is the Reports of several clusters.
type ReportList struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// Verdict is the worst of the items' verdicts.
	Verdict Verdict  `json:"verdict"`
	Items   []Report `json:"items"`
}

// Cluster says which cluster a Report is about. Either field is empty if the
// input does not tell.
type Cluster struct {
	Name string `json:"name,omitempty"`
	// Version is that of Kubernetes, such as v1.34.2.
	Version string `json:"version,omitempty"`
}

// Verdict answers "is it safe to upgrade?" or, for a node, "may it be drained?".
type Verdict string

// The verdicts, worst first.
const (
	Blocked Verdict = "blocked"
	Unknown Verdict = "unknown"
	// Settling means that the only blockers are still within their grace.
	Settling Verdict = "settling"
	Safe     Verdict = "safe"
)

// Upgradeable reports whether the gate is open or, in a Report that has no
// gate, would be.
func (r *Report) Upgradeable() bool {
	if r.Gate != nil {
		return r.Gate.Upgradeable == GateOpen
	}
	return r.Verdict == Safe || r.Verdict == Settling
}

// outdatedAfter matches the HoldpointEvaluationStale alert. A working exporter
// evaluates every few seconds, even while the API server is down.
const outdatedAfter = 2 * time.Minute

// Outdated reports whether the Report is too old to act on. Files are judged
// as of their own time, so their Report is never outdated.
func (r *Report) Outdated(now time.Time) bool {
	return r.TimeSource == TimeFromClock && now.Sub(r.EvaluatedAt) > outdatedAfter
}

// AsOf returns what the Report is worth at a later time, and does not change it.
// An outdated one keeps its findings, but its verdict is unknown and its gate is
// not open.
func (r *Report) AsOf(now time.Time) *Report {
	if !r.Outdated(now) {
		return r
	}
	outdated := *r
	outdated.Verdict = Unknown
	outdated.Summary = fmt.Sprintf("the exporter last evaluated %s ago; see `holdpoint explain HoldpointEvaluationStale`",
		now.Sub(r.EvaluatedAt).Round(time.Second))
	if r.Gate != nil && r.Gate.Upgradeable == GateOpen {
		outdated.Gate = &Gate{Upgradeable: GateUnknown, Reason: "VerdictUnknown", Message: outdated.Summary}
	}
	return &outdated
}

// Status says how well a check could run.
type Status string

// The statuses.
const (
	OK Status = "ok"
	// Partial means that the check ran on less than it wanted.
	Partial Status = "partial"
	// Absent means that the cluster has nothing for the check to look at.
	Absent   Status = "absent"
	Disabled Status = "disabled"
	Failed   Status = "failed"
)

// CheckStatus is one check's status and its cause.
type CheckStatus struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Note   string `json:"note,omitempty"`
	// Waived is true when a waiver covers the whole check, failure included.
	Waived bool `json:"waived,omitempty"`
}

// Ran reports whether the check looked at the cluster.
func (c CheckStatus) Ran() bool { return c.Status == OK || c.Status == Partial }

// Blind reports whether the check's failure counts against the verdict.
func (c CheckStatus) Blind() bool { return c.Status == Failed && !c.Waived }

// BlindSpot is something that Holdpoint needs for a verdict and does not know,
// such as a journal that it cannot read. Unless it is waived, the verdict is
// at best unknown, for the cluster and for every node.
type BlindSpot struct {
	// Namespace is set when only that namespace is concerned. The blind spot
	// then counts only if the namespace is in the gate, and a waiver of the whole
	// namespace covers it. Any other takes a waiver of everything.
	Namespace string `json:"namespace,omitempty"`
	// Message says what is not known and how to mend that. It has no full stop.
	Message string `json:"message"`
	Waived  bool   `json:"waived,omitempty"`
}

// Counts reports whether the blind spot counts against the verdict.
func (b BlindSpot) Counts() bool { return !b.Waived }

// TimeSource says where a Report's "now" came from.
type TimeSource string

// The sources of time.
const (
	TimeFromClock    TimeSource = "clock"
	TimeFromFlag     TimeSource = "flag"
	TimeFromRecord   TimeSource = "recorded"
	TimeFromEvidence TimeSource = "newest-event"
)

// Totals counts what was evaluated.
type Totals struct {
	Workloads int `json:"workloads"`
	Pods      int `json:"pods"`
	Nodes     int `json:"nodes"`
	// SingleReplicas counts the workloads in the gate that are down while their one
	// replica's node is drained. In the answer for a node it counts that node's.
	SingleReplicas int `json:"singleReplicas,omitempty"`
	// Downtimes counts those and the others that are down for a while by their own
	// design, such as those with a fixed primary.
	Downtimes int `json:"downtimes,omitempty"`
	// PossibleHarms counts the workloads in the gate that may lose a pod, go down or
	// hang a drain, depending on what Holdpoint cannot foresee.
	PossibleHarms int `json:"possibleHarms,omitempty"`
}

// Upgradeable is the position of the gate, spelt as a condition's status.
type Upgradeable string

// The gate's positions.
const (
	GateOpen    Upgradeable = "True"
	GateClosed  Upgradeable = "False"
	GateUnknown Upgradeable = "Unknown"
)

// Gate is the verdict with inertia.
type Gate struct {
	Upgradeable Upgradeable `json:"upgradeable"`
	Reason      string      `json:"reason"`
	Message     string      `json:"message"`
}

// Move is the rebalancer's work on one pod.
type Move struct {
	Workload Workload  `json:"workload"`
	Pod      string    `json:"pod"`
	From     string    `json:"from,omitempty"`
	Step     string    `json:"step"`
	Started  time.Time `json:"started"`
	// Ended is zero while the move is under way.
	Ended  time.Time `json:"ended,omitzero"`
	Failed bool      `json:"failed,omitempty"`
	Detail string    `json:"detail,omitempty"`
}

// UnderWay reports whether the move has not ended.
func (m Move) UnderWay() bool { return m.Ended.IsZero() }
