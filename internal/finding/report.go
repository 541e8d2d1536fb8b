package finding

import "time"

// The identity of the Report's JSON form.
const (
	APIVersion = "holdpoint.io/v1"
	ReportKind = "Report"
)

// Report is the outcome of one evaluation. It does not change once published.
type Report struct {
	APIVersion string  `json:"apiVersion"`
	Kind       string  `json:"kind"`
	Verdict    Verdict `json:"verdict"`
	// Summary gives the reason for the verdict in one line.
	Summary string `json:"summary"`
	// EvaluatedAt is zero for files that hold no time at all. So is every time
	// that is derived from it.
	EvaluatedAt time.Time  `json:"evaluatedAt,omitzero"`
	TimeSource  TimeSource `json:"timeSource"`
	// Node is set when the Report answers for one node.
	Node string `json:"node,omitempty"`
	// Effects says what draining that node does to each stateful pod on it.
	Effects []PodEffect `json:"effects,omitempty"`
	// Gate is nil in a one-shot Report and in one for a node.
	Gate *Gate `json:"gate,omitempty"`

	Findings []Finding     `json:"findings"`
	Checks   []CheckStatus `json:"checks"`
	// BlindSpots are what Holdpoint does not know, besides what failed checks would say.
	BlindSpots []BlindSpot `json:"blindSpots,omitempty"`
	// Notices are troubles of Holdpoint's own, such as an unusable state.
	Notices []string `json:"notices,omitempty"`
	// Waivers are those in force, whether or not they match anything.
	Waivers []Waiver `json:"waivers,omitempty"`
	// Moves are the one under way, if any, and the latest that have ended.
	Moves []Move `json:"moves,omitempty"`

	Totals       Totals       `json:"totals"`
	Measurements Measurements `json:"measurements,omitzero"`

	// Rehearse rehearses the drain of a node. It may be called concurrently, and
	// is nil in a Report that was read from JSON.
	Rehearse func(node string) Rehearsal `json:"-"`
	// FormerNames lists the controllers that each workload joins. What is stored
	// under one of their names is meant for the workload.
	FormerNames map[Workload][]Workload `json:"-"`
	// Masks are the circumstances that may be hiding blockers.
	Masks map[Workload][]Mask `json:"-"`
	// Layouts picture the workloads that have findings.
	Layouts map[Workload]Layout `json:"-"`
	// KnownNodes is the sorted names of every node that the input mentions.
	KnownNodes []string `json:"-"`
}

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
}

// Status says how well a check could run.
type Status string

// The statuses.
const (
	OK       Status = "ok"
	Partial  Status = "partial"
	Absent   Status = "absent"
	Disabled Status = "disabled"
	Failed   Status = "failed"
)

// Statuses returns every status.
func Statuses() []Status { return []Status{OK, Partial, Absent, Disabled, Failed} }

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

// Layout is where a workload's replicas are and what its racks run.
type Layout struct {
	Replicas []PlacedReplica
	Racks    []Rack
}

// PlacedReplica is a replica in a Layout. Node is empty if it has none.
type PlacedReplica struct {
	Name, Node, Zone, Rack string
	// Condition is one of ready, unready, pending, terminating and missing.
	Condition string
	// Outdated is true when the pod is not on its set's update revision.
	Outdated bool
}

// Rack is a rack in a Layout.
type Rack struct {
	Name string
	// Template is a short name, equal for racks that run the same template.
	Template string
	// Replicas is how many there should be; Updated are on the rack's template.
	Replicas, Ready, Updated int
}
