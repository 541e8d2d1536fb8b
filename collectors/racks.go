package collectors

import (
	"iter"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/systems"
	"github.com/holdpoint/holdpoint/internal/systems/racks"
)

// surveyed is a workload that has racks, with its survey.
type surveyed struct {
	*racks.Survey
	workload *cluster.Workload
}

// surveys yields the workloads of some kinds of which the Snapshot
// has these parts, and observes NotJudged for the rest.
func surveys(in *Input, kinds []cluster.Kind, parts cluster.Part, result *finding.Result) iter.Seq[surveyed] {
	return func(yield func(surveyed) bool) {
		tasks := cluster.All[*racks.Task](in.Snapshot)
		for _, w := range in.Workloads {
			if !slices.Contains(kinds, w.Kind) || !judgeable(w, parts|cluster.PartResource, result) {
				continue
			}
			s := racks.NewSurvey(in.Snapshot, w, tasks, in.Now)
			if len(s.Unplaced) > 0 {
				result.Observe(doubtResource(w, "metadata.labels of StatefulSet "+finding.List(s.Unplaced)+" name no rack"))
			} else if !yield(surveyed{s, w}) {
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

// pace gives an observation the age, the patience and the excuse that are due
// to the actions that it waits for.
func (s surveyed) pace(in *Input, o *finding.Observation, agenda racks.Agenda) {
	o.Since, o.Grace = s.Since(agenda), rolloutGrace(s.workload)
	down := s.down()
	if agenda.Slow() && s.mayBeStreaming(down) {
		o.Grace = finding.GraceStreaming
	}
	if len(down) > 0 {
		o.Hold = observeDown(in, s.workload, o.Reason, down).Hold
	}
}

// actionRemedy says how to get an action moving.
func (s surveyed) actionRemedy(action racks.Action, grace finding.Grace) finding.Remedy {
	if down := s.down(); len(down) > 0 && grace != finding.GraceStreaming && !s.workload.Lacks(cluster.PartPods) {
		return diagnoseRemedy(s.workload, down).Then("The operator goes on by itself once the pod is Ready. " + s.Operator.BadTemplateAdvice())
	}
	return s.Operator.ActionRemedy(s.Cluster, action)
}

func (s surveyed) down() []cluster.Replica {
	return cluster.Down(s.workload.Replicas)
}

// mayBeStreaming reports whether the replicas that are down may be so because
// data is streaming to them. New pods start one at a time, so one is enough.
func (s surveyed) mayBeStreaming(down []cluster.Replica) bool {
	started := func(r cluster.Replica) bool {
		return r.Pod != nil && r.Pod.Phase == corev1.PodRunning && !s.Operator.AwaitsStart(r.Pod)
	}
	return len(down) == 0 || (slices.ContainsFunc(down, started) && !slices.ContainsFunc(down, cannotStream))
}

// cannotStream reports whether a replica is down for a cause that hours of
// patience will not mend.
func cannotStream(replica cluster.Replica) bool {
	const crashLoop = 3
	pod := replica.Pod
	return pod != nil && (pod.Unscheduled() || pod.Restarts >= crashLoop ||
		strings.HasSuffix(pod.Trouble, "BackOff") || strings.Contains(pod.Trouble, "Err"))
}

func rackList(some []*racks.Rack) string { return finding.List(racks.Names(some)) }
