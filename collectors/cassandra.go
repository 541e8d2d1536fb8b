package collectors

import (
	"iter"
	"slices"
	"strings"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/operators/cassandra"
)

// surveyed is a Cassandra workload with its survey.
type surveyed struct {
	*cassandra.Survey
	workload *cluster.Workload
}

// surveys yields the Cassandra workloads of some kinds of which the Snapshot
// has these parts, and observes NotJudged for the rest.
func surveys(in *Input, kinds []cluster.Kind, parts cluster.Part, result *finding.Result) iter.Seq[surveyed] {
	return func(yield func(surveyed) bool) {
		tasks := cluster.All[*cassandra.Task](in.Snapshot)
		for _, w := range in.Workloads {
			if w.System != cluster.Cassandra || !slices.Contains(kinds, w.Kind) || !judgeable(w, parts|cluster.PartResource, result) {
				continue
			}
			s := cassandra.NewSurvey(in.Snapshot, w, tasks, in.Now)
			if len(s.Unplaced) > 0 {
				result.Observe(doubtResource(w, "metadata.labels of StatefulSet "+finding.List(s.Unplaced)+" name no rack"))
			} else if !yield(surveyed{s, w}) {
				return
			}
		}
	}
}

func cassandraKinds() []cluster.Kind {
	return []cluster.Kind{cluster.KindCassandraCluster, cluster.KindCassandraDatacenter}
}

func doubtResource(w *cluster.Workload, evidence ...string) finding.Observation {
	return notJudged(w, finding.Advise("Look at the field that the evidence names. A missing status means that the operator has not run; "+
		"an unknown value, that the operator is newer than this Holdpoint:",
		finding.Kubectl(w.Namespace, "get", strings.ToLower(string(w.Kind)), w.Name, "-o", "yaml")), evidence...)
}

// pace gives an observation the age, the patience and the excuse that are due
// to the actions that it waits for.
func (s surveyed) pace(in *Input, o *finding.Observation, agenda cassandra.Agenda) {
	o.Since, o.Grace = s.Since(agenda), rolloutGrace(s.workload)
	down := s.down()
	if agenda.Slow() && !slices.ContainsFunc(down, cannotStream) {
		o.Grace = finding.GraceStreaming
	}
	if len(down) > 0 {
		o.Hold = observeDown(in, s.workload, o.Reason, down).Hold
	}
}

// actionRemedy says how to get an action moving.
func (s surveyed) actionRemedy(action cassandra.Action, grace finding.Grace) finding.Remedy {
	if down := s.down(); len(down) > 0 && grace != finding.GraceStreaming && !s.workload.Lacks(cluster.PartPods) {
		return diagnoseRemedy(s.workload, down).Then("The operator goes on by itself once the pod is Ready. " + s.Operator.BadTemplateAdvice())
	}
	return s.Operator.ActionRemedy(s.Cluster, action)
}

func (s surveyed) down() []cluster.Replica {
	return slices.DeleteFunc(slices.Clone(s.workload.Replicas), cluster.Replica.Healthy)
}

// cannotStream reports whether a replica is down for a cause that hours of
// patience will not mend.
func cannotStream(replica cluster.Replica) bool {
	const crashLoop = 3
	pod := replica.Pod
	return pod != nil && (pod.Unscheduled() || pod.Restarts >= crashLoop ||
		strings.HasSuffix(pod.Trouble, "BackOff") || strings.Contains(pod.Trouble, "Err"))
}

func rackList(racks []*cassandra.Rack) string { return finding.List(cassandra.Names(racks)) }
