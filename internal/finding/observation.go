package finding

import (
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
)

// Observation is something that is wrong now, however briefly it has been.
// The engine ages it into a Finding. A collector makes one for each workload
// and reason; if it makes more, the engine merges them.
type Observation struct {
	Workload v1.Workload
	Reason   v1.Reason
	// AlsoHoldsUp are the other workloads that the same cause, such as a node,
	// bears on. There is one finding for them all, filed under one of them.
	AlsoHoldsUp []v1.Workload
	// EvenIfStopped is true of a hang that does not need the workload to be running.
	EvenIfStopped bool
	// Advisory makes a warning of a reason that usually blocks.
	Advisory bool

	// Message is one sentence, and Evidence one line for each instance. The
	// engine makes both printable and bounds them.
	Message  string
	Evidence []string
	Remedy   Remedy

	// Since is the best guess at when this began, from timestamps that no loop
	// can reset. It is used only if Holdpoint was not watching, and if it is
	// zero the workload's last pod change stands in.
	Since time.Time
	Grace Grace
	Hold  v1.Hold

	// Structural is true of a fault that a rollout does not mend, so that
	// progress elsewhere in the workload does not restart its clock.
	Structural bool
	// Milestones name steps achieved, such as "cleanup done on pod x". One
	// that was never seen before is progress for the whole workload. New
	// revisions and pods first Ready on them are milestones already.
	Milestones []string
	// Replicas names the replicas that are down. When they have all recovered
	// and others have taken their place, the clock starts again.
	Replicas []string
	// FollowsFrom lists reasons that would say why this is so. If the workload has
	// such a finding, and it is as alarming, this one is shown under it.
	FollowsFrom []v1.Reason
	// Rules names the rules that fail, for a reason that has several. When they
	// are all mended and others fail instead, the clock starts again.
	Rules []string

	// Nodes names the nodes whose drain this bears on. Nil means every node
	// that holds a pod of the workload.
	Nodes []string
}

// Grace is how patient to be with an observation.
type Grace int

// The grace classes; the engine knows their lengths.
const (
	GraceNormal Grace = iota
	// GracePrompt is for what is never legitimate for long.
	GracePrompt
	// GraceStarting applies while a new pod has not yet been Ready.
	GraceStarting
	// GraceStreaming is for actions that stream data. It extends to the
	// workload's GraceStarting observations, since a joining pod is unready.
	GraceStreaming
	// GraceNone is for a fault that waiting cannot mend.
	GraceNone
)

// Result is what one collector returns.
type Result struct {
	Observations []Observation
	Measurements v1.Measurements
	// Masks are the circumstances under which the check held back a blocker.
	Masks map[v1.Workload][]Mask
	// Racks pictures workloads' racks for the status page.
	Racks map[v1.Workload][]Rack
	// Partial lists what the check had to do without, beyond missing kinds.
	Partial []string
	// PartialIn has the namespaces in which some of those were met.
	PartialIn map[string][]string
	// Note tells how the check ran, without making it partial.
	Note string
}

// Observe adds an observation.
func (r *Result) Observe(o Observation) { r.Observations = append(r.Observations, o) }

// DoWithout adds to Partial what the check lacked for a workload, once for all that lack it.
func (r *Result) DoWithout(workload v1.Workload, what string) {
	if r.PartialIn == nil {
		r.PartialIn = map[string][]string{}
	}
	if r.PartialIn[what] == nil {
		r.Partial = append(r.Partial, what)
	}
	r.PartialIn[what] = append(r.PartialIn[what], workload.Namespace)
}

// Mask records that a workload's reasons are not reported as blockers only
// because of a circumstance, which why names.
func (r *Result) Mask(workload v1.Workload, why string, reasons ...v1.Reason) {
	if r.Masks == nil {
		r.Masks = map[v1.Workload][]Mask{}
	}
	r.Masks[workload] = append(r.Masks[workload], Mask{Reasons: reasons, Why: why})
}
