package finding

import (
	"context"

	v1 "github.com/holdpoint/holdpoint/api/v1"
)

// Report is the outcome of one evaluation: what is sent to programs, and what
// only this process can use. It does not change once published.
type Report struct {
	v1.Report

	// Instances are the observations behind each finding.
	Instances Instances `json:"-"`
	// Rehearse rehearses the drain of a node. It may be called concurrently, and
	// is nil in a Report that was read from JSON.
	Rehearse func(node string) Rehearsal `json:"-"`
	// Planner rehearses a whole upgrade for Plan. It may be called concurrently,
	// and is nil in a Report that was read from JSON.
	Planner func(context.Context, v1.PlanOptions) (*v1.Plan, error) `json:"-"`
	// FormerNames lists the controllers that each workload joins. What is stored
	// under one of their names is meant for the workload.
	FormerNames map[v1.Workload][]v1.Workload `json:"-"`
	// Masks are the circumstances that may be hiding blockers.
	Masks map[v1.Workload][]Mask `json:"-"`
	// Layouts picture the workloads that have findings.
	Layouts map[v1.Workload]Layout `json:"-"`
	// Interruption is why the cluster's latest changes may be missing, or "". The
	// verdict outlasts that, and the answer for a node does not.
	Interruption string `json:"-"`
	// KnownNodes is the sorted names of every node that the input mentions.
	KnownNodes []string `json:"-"`
}

// Statuses returns every status.
func Statuses() []v1.Status { return []v1.Status{v1.OK, v1.Partial, v1.Absent, v1.Disabled, v1.Failed} }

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
	// Crowded is true when its node holds too many members of one of its groups.
	Crowded bool
}

// Rack is a rack in a Layout.
type Rack struct {
	Name string
	// Template is a short name, equal for racks that run the same template.
	Template string
	// Replicas is how many there should be; Updated are on the rack's template.
	Replicas, Ready, Updated int
}
