package guard

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/source"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
	"github.com/holdpoint/holdpoint/internal/judge/group"
)

// maxParallelReads bounds the requests that one review has under way.
const maxParallelReads = 8

// query is one request for some objects of a namespace.
type query struct {
	kind cluster.Kind
	source.Selection
}

func byName(at cluster.Ref) query {
	return query{at.Kind, source.Selection{Namespace: at.Namespace, Name: at.Name}}
}

func podNamed(namespace, name string) query {
	return byName(cluster.Ref{Namespace: namespace, Kind: cluster.KindPod, Name: name})
}

// readLive returns the view of one workload as it is now. The cache says which
// objects make it up. Its pods, StatefulSets, resource and PodDisruptionBudgets
// are then read again, since they change from one eviction to the next.
func (g *Guard) readLive(ctx context.Context, evaluation *engine.Evaluation, w *cluster.Workload, pod string, now time.Time) (*disruption.View, error) {
	cached := evaluation.Snapshot
	for _, kind := range []cluster.Kind{cluster.KindPod, cluster.KindStatefulSet} {
		if coverage := cached.Coverage.Of(kind); coverage.Availability.Broken() {
			return nil, errors.New(coverage.Cause)
		}
	}
	live, err := g.read(ctx, evaluation, queriesFor(cached, w))
	if err != nil {
		return nil, err
	}
	// A pod whose labels have changed must not pass for one that has gone.
	relabelled, err := g.read(ctx, evaluation, podsLeftOut(w, pod, live))
	if err != nil {
		return nil, err
	}
	live = append(live, relabelled...)

	snapshot := cluster.NewSnapshot(cached.Origin, append(live, surroundings(cached, w, live)...))
	workloads := group.Gather(snapshot, evaluation.Policy.Grouping)
	// What the members said before the last eviction is worth nothing now.
	if current := workloadOf(workloads.All, w.Namespace, pod); current != nil && g.options.Members != nil {
		ctx, cancel := context.WithTimeout(ctx, deadline/2)
		defer cancel()
		snapshot = snapshot.WithReplies(g.options.Members.Afresh(ctx, current, evaluation.Disruption.Systems))
		workloads = group.Gather(snapshot, evaluation.Policy.Grouping)
	}
	return evaluation.Disruption.Of(snapshot, workloads, now), nil
}

func queriesFor(cached *cluster.Snapshot, w *cluster.Workload) []query {
	queries := []query{{cluster.KindPod, source.Selection{Namespace: w.Namespace, LabelSelector: podSelector(w).String()}}}
	for _, set := range w.Sets {
		queries = append(queries, byName(set.Ref()))
	}
	if w.Resource != nil {
		queries = append(queries, byName(w.Resource.Metadata().Ref()))
	}
	// An operator moves the labels by which its budgets select, so any that holds
	// a pod of the workload may hold this one by now.
	for _, budget := range cached.BudgetsIn(w.Namespace) {
		selects := func(p *cluster.Pod) bool { return budget.Selector.Matches(&p.Labels) }
		if slices.ContainsFunc(w.Pods, selects) {
			queries = append(queries, byName(budget.Ref()))
		}
	}
	return queries
}

// podSelector selects the workload's present and future pods, and few others. It
// requires each label that they all have, and that does not tell apart the pods
// of one controller.
func podSelector(w *cluster.Workload) labels.Selector {
	var all []cluster.Labels
	owners := sets.New[cluster.Ref]()
	for _, set := range w.Sets {
		all = append(all, set.PodLabels)
		owners.Insert(set.Ref())
	}
	for _, pod := range w.Pods {
		all = append(all, pod.Labels)
		owners.Insert(pod.OwnerRef())
	}
	selector := labels.NewSelector()
	if all == nil {
		return selector
	}
	for key := range all[0].All() {
		if slices.ContainsFunc(all, func(l cluster.Labels) bool { return !l.Has(key) }) {
			continue
		}
		values := sets.New[string]()
		for _, l := range all {
			values.Insert(l.Get(key))
		}
		requirement, err := labels.NewRequirement(key, selection.In, sets.List(values))
		if err == nil && values.Len() <= owners.Len() {
			selector = selector.Add(*requirement)
		}
	}
	return selector
}

// podsLeftOut asks by name for the pod to be evicted, and for each cached pod of
// the workload, unless it has been read.
func podsLeftOut(w *cluster.Workload, pod string, read []cluster.Record) []query {
	wanted := sets.New(pod)
	for _, cached := range w.Pods {
		wanted.Insert(cached.Name)
	}
	for _, record := range read {
		if meta := record.Metadata(); meta.Kind == cluster.KindPod {
			wanted.Delete(meta.Name)
		}
	}
	var queries []query
	for name := range wanted {
		queries = append(queries, podNamed(w.Namespace, name))
	}
	return queries
}

// surroundings returns the cached records that bear on the live ones. Nodes are
// among them, since a node is marked as down long after the fact in any case.
func surroundings(cached *cluster.Snapshot, w *cluster.Workload, live []cluster.Record) []cluster.Record {
	found := sets.New[cluster.Record]()
	for _, record := range live {
		pod, isPod := record.(*cluster.Pod)
		if !isPod {
			continue
		}
		if node := cached.Node(pod.Node); node != nil {
			found.Insert(node)
		}
		if set := cached.ReplicaSetOf(pod); set != nil {
			found.Insert(set)
		}
	}
	if w.Owner != nil {
		found.Insert(w.Owner)
	}
	if w.Definition == "" {
		return found.UnsortedList()
	}
	// An operator's claims and related resources can show a replica whose pod is missing.
	for _, claim := range cached.ClaimsIn(w.Namespace) {
		found.Insert(claim)
	}
	for _, record := range cluster.All[cluster.Record](cached) {
		if meta := record.Metadata(); meta.Namespace == w.Namespace && meta.Kind.IsCustom() && record != w.Resource {
			found.Insert(record)
		}
	}
	return found.UnsortedList()
}

// mayBeMember reads a pod that the cache lacks, and reports whether it may
// serve, and is of a sort that groups are made of.
func (g *Guard) mayBeMember(ctx context.Context, evaluation *engine.Evaluation, r request) (bool, error) {
	records, err := g.read(ctx, evaluation, []query{podNamed(r.namespace, r.pod)})
	if err != nil {
		return false, err
	}
	alone := group.Gather(cluster.NewSnapshot(evaluation.Snapshot.Origin, records), evaluation.Policy.Grouping)
	w := workloadOf(alone.All, r.namespace, r.pod)
	if w == nil || !w.Stateful {
		return false, nil
	}
	pod := podOf(w, r.pod)
	return pod != nil && !pod.Terminating() && !pod.Finished() && (r.uid == "" || r.uid == pod.UID), nil
}

func (g *Guard) read(ctx context.Context, evaluation *engine.Evaluation, queries []query) ([]cluster.Record, error) {
	if len(queries) == 0 {
		return nil, nil
	}
	kinds := source.Kinds(source.Scope{Systems: evaluation.Policy.Grouping.Systems})
	var mu sync.Mutex
	var all []cluster.Record
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(maxParallelReads)
	for _, q := range queries {
		reads.Go(func() error {
			i := slices.IndexFunc(kinds, func(kind source.Kind) bool { return kind.Name == q.kind })
			if i < 0 {
				return fmt.Errorf("no definition says how to read a %s", q.kind)
			}
			records, err := g.options.Read(ctx, kinds[i], q.Selection)
			mu.Lock()
			defer mu.Unlock()
			all = append(all, records...)
			return err
		})
	}
	err := reads.Wait()
	return all, err
}
