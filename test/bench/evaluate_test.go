package main

import (
	"fmt"
	"math"
	"reflect"
	"runtime"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/input/source"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

// generate converts a fleet as a watch would, without an API server.
func generate(f fleet) (cluster.Origin, []cluster.Record) {
	origin := cluster.Origin{Coverage: cluster.Coverage{}}
	kinds := map[string]source.Kind{}
	for _, kind := range source.Kinds(source.Scope{}) {
		kinds[kind.Name.Name()] = kind
		origin.Coverage[kind.Name] = cluster.KindCoverage{Availability: cluster.Synced}
	}
	var records []cluster.Record
	create := func(created kruntime.Object) {
		kind, read := kinds[reflect.TypeOf(created).Elem().Name()]
		object, ok := created.(interface {
			metav1.Object
			kruntime.Object
		})
		if read && ok {
			object.SetUID(types.UID(fmt.Sprintf("%036d", len(records))))
			object.SetCreationTimestamp(metav1.NewTime(f.started))
			records = append(records, kind.FromObject(object))
		}
	}
	f.base(create)
	for i := range f.workloads() {
		f.workload(i, create)
	}
	return origin, records
}

func evaluate(f fleet, origin cluster.Origin, records []cluster.Record, memory engine.Memory) (engine.Evaluation, engine.Memory) {
	inputs := engine.Inputs{Snapshot: cluster.NewSnapshot(origin, records)}
	return engine.Evaluate(inputs, memory, engine.Policy{}, engine.At(f.started.Add(time.Hour)))
}

// The figures mean something only if every check runs, and finds what was planted.
func TestTheFleetIsJudged(t *testing.T) {
	t.Parallel()
	f := newFleet(2000, time.Now())
	origin, records := generate(f)
	evaluation, _ := evaluate(f, origin, records, engine.Memory{})
	for _, check := range evaluation.Report.Checks {
		if check.Status != finding.OK {
			t.Errorf("check %s is %s: %s", check.Name, check.Status, check.Note)
		}
	}
	var got []string
	for _, found := range evaluation.Report.Findings {
		got = append(got, found.Workload.Name+" "+string(found.Reason))
	}
	slices.Sort(got)
	if want := []string{"db-199 WorkloadSinglePointOfFailure", "db-99 WorkloadSinglePointOfFailure"}; !slices.Equal(got, want) {
		t.Errorf("got %q; want %q", got, want)
	}
}

// BenchmarkEvaluate times all that follows a change: indexing the records,
// grouping them and running every check. The larger size is Kubernetes' limit.
// With one namespace, every budget is a candidate for every pod.
func BenchmarkEvaluate(b *testing.B) {
	for _, podsPerNamespace := range []int{100, math.MaxInt} {
		for _, pods := range []int{15_000, 150_000} {
			f := newFleet(pods, time.Now())
			f.nodes, f.namespaces = pods/30, max(pods/podsPerNamespace, 1)
			name := fmt.Sprintf("%d pods, %d nodes, %d StatefulSets, %s", pods, f.nodes, f.sets, finding.Plural(f.namespaces, "namespace"))
			b.Run(name, func(b *testing.B) { benchmarkEvaluate(b, f) })
		}
	}
}

func benchmarkEvaluate(b *testing.B, f fleet) {
	origin, records := generate(f)
	previous, memory := evaluate(f, origin, records, engine.Memory{})
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	for b.Loop() {
		previous, memory = evaluate(f, origin, records, memory)
	}
	runtime.ReadMemStats(&after)
	runtime.KeepAlive(previous)
	// The records, the published evaluation, and all that the next one allocates.
	heap := before.HeapAlloc + (after.TotalAlloc-before.TotalAlloc)/uint64(b.N)
	b.ReportMetric(float64(heap)/(1<<20), "heap-MiB")
}
