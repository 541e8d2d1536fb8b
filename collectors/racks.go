package collectors

import (
	"iter"
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/health"
	"github.com/holdpoint/holdpoint/internal/systems"
	"github.com/holdpoint/holdpoint/internal/systems/racks"
)

// surveys yields the workloads of some kinds of which the Snapshot
// has these parts, and observes NotJudged for the rest.
func surveys(in *Input, kinds []cluster.Kind, parts cluster.Part, result *finding.Result) iter.Seq[systems.Racked] {
	return func(yield func(systems.Racked) bool) {
		tasks := cluster.All[*racks.Task](in.Snapshot)
		for _, w := range in.Workloads {
			if !slices.Contains(kinds, w.Kind) || !judgeable(w, parts|cluster.PartResource, result) {
				continue
			}
			s := racks.NewSurvey(in.Snapshot, w, tasks, in.Clock(w.Namespace))
			if len(s.Unplaced) > 0 {
				result.Observe(doubtResource(w, "metadata.labels of StatefulSet "+finding.List(s.Unplaced)+" name no rack"))
			} else if !yield(systems.Racked{Survey: s, Workload: w}) {
				return
			}
		}
	}
}

// rackKinds returns the kinds whose hooks describe racks.
func rackKinds(catalog *systems.Catalog) []cluster.Kind { return catalog.KindsWith(systems.RacksModel) }

func doubtResource(w *cluster.Workload, evidence ...string) finding.Observation {
	return notJudged(w, finding.Advise("Look at the field that the evidence names. A missing status means that the operator has not run; "+
		"an unknown value, that the operator is newer than this Holdpoint:",
		finding.Kubectl(w.Namespace, "get", w.Kind.ForKubectl(), w.Name, "-o", "yaml")), evidence...)
}

// systemOf is for the words of a state, which need no more than the workload.
func systemOf(s systems.Racked) *health.System {
	return &health.System{Instance: systems.Instance{Workloads: []*cluster.Workload{s.Workload}}}
}
