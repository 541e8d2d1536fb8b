package engine

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/collectors"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/judge/group"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
)

// judgement is what the checks make of some namespaces, or of all, before anything
// is aged. It does not change once it is made.
type judgement struct {
	collection
	workloads   *cluster.Workloads
	bases       []v1.WorkloadBasis
	formerNames map[v1.Workload][]v1.Workload
	// notRunning has the workloads that lack a running pod which they should have.
	notRunning sets.Set[v1.Workload]
	// totals, deadlines and questions are by namespace.
	totals    map[string]v1.Totals
	deadlines map[string]time.Time
	questions map[string]*placement.Questions
	// ties is nil if no namespace can be judged without all the others.
	ties *disruption.Ties
}

// evaluator is all that one evaluation goes by.
type evaluator struct {
	checks []collectors.Collector
	inputs Inputs
	policy Policy
	now    time.Time
	// waivers are those in force.
	waivers []v1.Waiver
	// These two are of the whole cluster, whichever namespaces are judged.
	placement *placement.Index
	nodes     disruption.NodeSummary
}

// judge runs some checks on the Snapshot or, given the ties of the whole, on a part of it.
func (e *evaluator) judge(checks []collectors.Collector, snapshot *cluster.Snapshot, whole *disruption.Ties) (*judgement, *disruption.View) {
	workloads := group.Gather(snapshot, e.policy.Grouping)
	j := &judgement{workloads: workloads, formerNames: formerNames(workloads), notRunning: sets.New[v1.Workload](), totals: map[string]v1.Totals{}}
	deadlines, stopNoting := &cluster.Deadlines{}, e.placement.NoteQuestions()
	view := e.view(snapshot, j, whole, deadlines)
	j.collection = collect(checks, &collectors.Input{
		View: view, Probes: e.inputs.Probes, ImageConfigs: e.policy.ImageConfigs,
		ServerVersion: e.inputs.Cluster.Version, DeprecatedAPIs: e.inputs.DeprecatedAPIs,
	}, workloads, e.policy, filer{gating: e.policy.Gating, rules: view.Rules})
	j.bases = bases(view, e.inputs.Probes)

	// A check that has failed may have failed in the simulator.
	canSimulate := !slices.ContainsFunc(j.statuses, func(c v1.CheckStatus) bool { return c.Status == v1.Failed })
	for _, w := range workloads.All {
		var tally disruption.Tally
		if canSimulate && e.policy.Gating.Matches(w.Namespace) {
			tally = view.Tally(w)
		}
		j.totals[w.Namespace] = count(j.totals[w.Namespace], w, tally)
		if !w.Running() || podsAway(w) {
			j.notRunning.Insert(w.Address)
		}
	}
	// What a dump lacks is told from all that it has, and it never changes.
	if canSimulate && !snapshot.FromFiles && !e.policy.OneShot {
		j.ties = view.Ties()
		for cause, namespaces := range j.partialIn {
			for _, namespace := range namespaces {
				j.ties.Add(namespace, disruption.Trait{Description: cause})
			}
		}
	}
	j.deadlines, j.questions = deadlines.Next(), stopNoting()
	return j, view
}

func (e *evaluator) view(snapshot *cluster.Snapshot, j *judgement, whole *disruption.Ties, deadlines *cluster.Deadlines) *disruption.View {
	policy, rules := e.policy, e.policy.rules()
	rules.Waivers, rules.FormerNames = e.waivers, j.formerNames
	return disruption.New(disruption.Cluster{
		Snapshot: snapshot, Workloads: j.workloads.All, Placement: e.placement, Nodes: e.nodes, Now: e.now, Deadlines: deadlines, Whole: whole,
		Systems: policy.Grouping.Catalog(), Strategy: policy.Strategy, UpgradeTo: policy.UpgradeTo,
		Rebalanced: policy.Rebalanced, OnDeleteBlocks: policy.OnDeleteBlocks, OwnDrain: policy.OwnDrain,
		Rules: rules, GuardUnreachable: e.inputs.guardUnreachable(), Queries: policy.Grouping.Queries, Answers: e.inputs.Answers,
	})
}

// count adds a workload to some totals, with what an upgrade costs it though nothing blocks.
func count(totals v1.Totals, w *cluster.Workload, tally disruption.Tally) v1.Totals {
	one := func(counts bool) int {
		if counts {
			return 1
		}
		return 0
	}
	return sum(totals, v1.Totals{
		Workloads: one(w.Stateful), SingleReplicas: one(tally.SingleReplica), Downtimes: one(tally.Downtime), PossibleHarms: one(tally.PossibleHarm),
	})
}

func sum(totals, more v1.Totals) v1.Totals {
	totals.Workloads += more.Workloads
	totals.SingleReplicas += more.SingleReplicas
	totals.Downtimes += more.Downtimes
	totals.PossibleHarms += more.PossibleHarms
	return totals
}

// with returns the judgement with that of some namespaces, which are in order, in place
// of its own. They have the same ties as before, so the statuses of the checks still hold.
func (j *judgement) with(part *judgement, namespaces []string) *judgement {
	isJudged := sets.New(namespaces...).Has
	holds := func(w v1.Workload) bool { return isJudged(w.Namespace) }
	next := &judgement{
		collection: collection{
			statuses:     j.statuses,
			observations: replaced(j.observations, part.observations, holds),
			masks:        replaced(j.masks, part.masks, holds),
			racks:        replaced(j.racks, part.racks, holds),
			measurements: v1.Measurements{
				Spread:          spliced(j.measurements.Spread, part.measurements.Spread, namespaces, namespaceOfSpread),
				RackSkew:        spliced(j.measurements.RackSkew, part.measurements.RackSkew, namespaces, namespaceOfCount),
				ZnodeMismatches: spliced(j.measurements.ZnodeMismatches, part.measurements.ZnodeMismatches, namespaces, namespaceOfCount),
				Actions:         spliced(j.measurements.Actions, part.measurements.Actions, namespaces, namespaceOfAction),
			},
		},
		workloads:   j.workloads.Update(namespaces, part.workloads),
		bases:       spliced(j.bases, part.bases, namespaces, func(b *v1.WorkloadBasis) string { return b.Workload.Namespace }),
		formerNames: replaced(j.formerNames, part.formerNames, holds),
		notRunning:  replaced(j.notRunning, part.notRunning, holds),
		totals:      replaced(j.totals, part.totals, isJudged),
		deadlines:   replaced(j.deadlines, part.deadlines, isJudged),
		questions:   replaced(j.questions, part.questions, isJudged),
		ties:        j.ties,
	}
	// A shared namespace has also been asked about for those that were not judged now.
	for namespace := range j.ties.Shared {
		if deadline, has := j.deadlines[namespace]; has {
			next.deadlines[namespace] = cluster.Earliest(deadline, part.deadlines[namespace])
		}
		if asked := j.questions[namespace]; asked != nil {
			next.questions[namespace] = asked.And(part.questions[namespace])
		}
	}
	return next
}

// replaced takes the entries under some keys from a second map.
func replaced[M ~map[K]V, K comparable, V any](old, fresh M, isReplaced func(K) bool) M {
	next := make(M, len(old))
	maps.Copy(next, old)
	maps.DeleteFunc(next, func(key K, _ V) bool { return isReplaced(key) })
	for key, value := range fresh {
		if isReplaced(key) {
			next[key] = value
		}
	}
	return next
}

// spliced copies a long list only if it changes.
func spliced[T any](old, fresh []T, namespaces []string, namespaceOf func(*T) string) []T {
	if reflect.DeepEqual(cluster.Within(old, namespaces, namespaceOf), cluster.Within(fresh, namespaces, namespaceOf)) {
		return old
	}
	return cluster.Splice(old, fresh, namespaces, namespaceOf)
}

func sortByNamespace[T any](list []T, namespaceOf func(*T) string) {
	slices.SortStableFunc(list, func(a, b T) int { return cmp.Compare(namespaceOf(&a), namespaceOf(&b)) })
}

func namespaceOfSpread(s *v1.Spread) string { return s.Workload.Namespace }
func namespaceOfCount(c *v1.Count) string   { return c.Workload.Namespace }
func namespaceOfAction(a *v1.Action) string { return a.Workload.Namespace }
