// Package collectors holds the checks. Each is a pure function from a
// Snapshot to observations and measurements; ageing them is the engine's job.
package collectors

import (
	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/judge/relocate"
	"github.com/holdpoint/holdpoint/internal/systems/pravega"
)

// Collector is one check, with the kinds that decide its status.
type Collector struct {
	Name string
	Help string
	// Needs are kinds whose failure fails the check. A dump without one makes
	// it partial.
	Needs []cluster.Kind
	// Wants are kinds whose failure or absence makes the check partial.
	Wants []cluster.Kind
	// Subjects are the custom kinds that the check is about. It needs those
	// that are installed, and is absent when none is.
	Subjects []cluster.Kind

	Collect func(*Input) finding.Result
}

// All returns every check, in the order in which they run and are reported.
func All() []Collector {
	return []Collector{
		spread(),
		rollout(),
		rackSkew(),
		stuckAction(),
		imageConfig(),
		znode(),
		drain(),
		systemHealth(),
		platformCheck(),
	}
}

// Names returns the names of the checks, in order.
func Names() []string {
	var names []string
	for _, c := range All() {
		names = append(names, c.Name)
	}
	return names
}

// Input is everything that a check may look at.
type Input struct {
	*disruption.View
	Probes pravega.Probes
	// ServerVersion is the API server's, and DeprecatedAPIs are what its metrics say is in use.
	ServerVersion  string
	DeprecatedAPIs []cluster.APIUse
	// ImageConfigs are the configured ConfigMaps of the imageconfig check.
	ImageConfigs []cluster.Ref
	// planner is made when a remedy first needs it.
	planner *relocate.Planner
}

// observe starts an observation about a workload.
func observe(w *cluster.Workload, reason v1.Reason) finding.Observation {
	return finding.Observation{Workload: w.Address, Reason: reason}
}

// rolloutGrace is the grace for something that a rollout in the workload
// would mend: longer while it waits for a new pod.
func rolloutGrace(w *cluster.Workload) finding.Grace {
	if w.Starting() {
		return finding.GraceStarting
	}
	return finding.GraceNormal
}
