package engine

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/collectors"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
)

// precedent is the last evaluation's judgement, with what it was made from.
type precedent struct {
	*judgement
	from *evaluator
}

// revision is a judgement of the whole cluster.
type revision struct {
	*judgement
	view *disruption.View
	// fresh are the workloads that were judged just now.
	fresh []*cluster.Workload
}

// revise judges only the namespaces of which the precedent, which may be nil, is out of
// date. The result is the same as if it had judged them all.
func (e *evaluator) revise(last *precedent) revision {
	snapshot := e.inputs.Snapshot
	if last != nil && reflect.DeepEqual(e.premises(), last.from.premises()) && !e.now.Before(last.from.now) {
		if j, fresh := e.amend(last); j != nil {
			return revision{j, e.view(snapshot, j, nil, nil), fresh}
		}
	}
	e.placement, e.nodes = placement.New(snapshot), disruption.SummariseNodes(snapshot, e.now)
	j, view := e.judge(e.checks, snapshot, nil)
	return revision{j, view, j.workloads.All}
}

// amend returns nil if what has changed can bear on every namespace.
func (e *evaluator) amend(last *precedent) (whole *judgement, fresh []*cluster.Workload) {
	changed := e.inputs.Snapshot.ChangedSince(last.from.inputs.Snapshot)
	stale := sets.New(changed...).Insert(e.withNewAnswers(last)...)
	for namespace, deadline := range last.deadlines {
		if !e.now.Before(deadline) {
			stale.Insert(namespace)
		}
	}
	e.placement, e.nodes = last.from.placement, last.from.nodes
	switch {
	case len(stale) == 0:
		return last.judgement, nil
	case isAnyShared(last.ties, stale):
		return nil, nil
	}

	var shift placement.Shift
	e.placement, shift = e.placement.Update(e.inputs.Snapshot, changed)
	for namespace, questions := range last.questions {
		if shift.Affects(questions) {
			stale.Insert(namespace)
		}
	}
	if isAnyShared(last.ties, stale) {
		return nil, nil
	}

	namespaces := sets.List(stale.Union(last.ties.Shared))
	part, _ := e.judge(last.checksThatRan(), e.inputs.Snapshot.Only(namespaces), last.ties)
	hasOtherTraits := func(namespace string) bool { return !part.ties.Traits[namespace].Equal(last.ties.Traits[namespace]) }
	if isAnyShared(part.ties, stale) || slices.ContainsFunc(namespaces, hasOtherTraits) {
		return nil, nil
	}
	return last.with(part, namespaces), part.workloads.In(namespaces)
}

// checksThatRan have no Subjects, since theirs may be in the namespaces that are not judged.
func (p *precedent) checksThatRan() []collectors.Collector {
	var checks []collectors.Collector
	for i, check := range p.from.checks {
		if p.statuses[i].Ran() {
			check.Subjects = nil
			checks = append(checks, check)
		}
	}
	return checks
}

// isAnyShared takes every namespace to be if the ties are not known.
func isAnyShared(ties *disruption.Ties, namespaces sets.Set[string]) bool {
	return ties == nil || ties.Shared.Intersection(namespaces).Len() > 0
}

// premises are the inputs that bear on every namespace.
type premises struct {
	policy                             Policy
	waivers                            []v1.Waiver
	origin                             cluster.Origin
	leases                             []leaseState
	serverVersion                      string
	deprecatedAPIs                     []cluster.APIUse
	guardUnreachable                   bool
	dials, asksMembers, asksPrometheus bool
}

// leaseState leaves out the renewals of a Lease that holds.
type leaseState struct {
	cluster.Lease
	ranOut bool
}

func (e *evaluator) premises() premises {
	in := e.inputs
	p := premises{
		policy: e.policy, waivers: e.waivers, origin: in.Snapshot.Origin, serverVersion: in.Cluster.Version, deprecatedAPIs: in.DeprecatedAPIs,
		guardUnreachable: in.guardUnreachable(), dials: in.Probes.Dialling, asksMembers: in.Snapshot.Replies != nil, asksPrometheus: in.Answers != nil,
	}
	p.origin.Replies, p.origin.Interruption = nil, ""
	for _, lease := range in.Snapshot.Leases {
		state := leaseState{*lease, lease.RanOut(e.now)}
		if !state.ranOut {
			state.Lease = cluster.Lease{Meta: lease.Meta, Holder: lease.Holder}
		}
		p.leases = append(p.leases, state)
	}
	return p
}

// withNewAnswers names the namespaces whose members, or whose queries, have answered differently.
func (e *evaluator) withNewAnswers(last *precedent) []string {
	now, then := e.inputs, last.from.inputs
	var namespaces []string
	for _, ensemble := range differing(now.Probes.Ensembles, then.Probes.Ensembles).UnsortedList() {
		namespaces = append(namespaces, ensemble.Namespace)
	}
	pods, queries := differing(now.Snapshot.Replies, then.Snapshot.Replies), differing(now.Answers, then.Answers)
	if len(pods)+len(queries) == 0 {
		return namespaces
	}
	for _, w := range last.workloads.All {
		hasReplied := w.Definition != "" && slices.ContainsFunc(w.Pods, func(pod *cluster.Pod) bool { return pods.Has(pod.UID) })
		if hasReplied || slices.ContainsFunc(w.Queries, func(q cluster.Query) bool { return queries.Has(q.PromQL) }) {
			namespaces = append(namespaces, w.Namespace)
		}
	}
	return namespaces
}

// differing returns the keys under which two maps differ.
func differing[M ~map[K]V, K comparable, V any](a, b M) sets.Set[K] {
	keys := sets.New[K]()
	for key, value := range a {
		if other, both := b[key]; !both || !reflect.DeepEqual(value, other) {
			keys.Insert(key)
		}
	}
	for key := range b {
		if _, both := a[key]; !both {
			keys.Insert(key)
		}
	}
	return keys
}
