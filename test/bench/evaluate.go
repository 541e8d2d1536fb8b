package main

import (
	"fmt"
	"reflect"
	"runtime"
	"runtime/debug"
	"strconv"
	"syscall"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/input/source"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
	"github.com/holdpoint/holdpoint/test/lab"
)

// input is what an evaluation starts from.
type input struct {
	origin  cluster.Origin
	records []cluster.Record
	now     time.Time
}

// evaluate is all that follows the first list, or a change to a node: indexing the
// records, grouping them and running every check.
func (in input) evaluate(memory engine.Memory) (engine.Evaluation, engine.Memory) {
	return in.evaluateSnapshot(cluster.NewSnapshot(in.origin, in.records), memory)
}

func (in input) evaluateSnapshot(snapshot *cluster.Snapshot, memory engine.Memory) (engine.Evaluation, engine.Memory) {
	return engine.Evaluate(engine.Inputs{Snapshot: snapshot}, memory, engine.Policy{}, engine.At(in.now))
}

// scenario is a row of the table.
type scenario struct {
	name, title string
	size        int
	// twin is nil for a cluster that is healthy already.
	build, twin func(size int) input
}

// scenarios returns two fleets at Kubernetes' own limits, and the sick shapes.
func scenarios(t lab.T) []scenario {
	all := []scenario{{
		name: "fleet", title: "150,000 pods on 5,000 nodes in 1,500 namespaces, and 300 operator resources", size: 150_000,
		build: func(pods int) input { return fleetOf(t, pods, pods/100) },
	}, {
		// In one namespace, every PodDisruptionBudget is a candidate for every pod.
		name: "one-namespace", title: "The same, with the 150,000 pods in one namespace", size: 150_000,
		build: func(pods int) input { return fleetOf(t, pods, 1) },
	}}
	for _, shape := range fixture.SickShapes() {
		all = append(all, scenario{name: shape.Name, title: shape.Title, size: shape.Size, build: fromFixture(shape.Build), twin: fromFixture(shape.Twin)})
	}
	return all
}

func fleetOf(t lab.T, pods, namespaces int) input {
	f := newFleet(pods, time.Now())
	f.nodes, f.namespaces = pods/30, namespaces
	return generate(t, f)
}

func fromFixture(build func(nodes int) *fixture.Cluster) func(int) input {
	return func(nodes int) input {
		c := build(nodes)
		return input{origin: c.Origin, records: c.AllRecords(), now: fixture.At(time.Hour)}
	}
}

// generate converts a fleet as a watch would, without an API server, and adds
// the operators' resources.
func generate(t lab.T, f fleet) input {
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
	records = append(records, operatorRecords(operatorObjects(t, f.pods()/podsPerOperatorResource))...)
	return input{origin: origin, records: records, now: f.started.Add(time.Hour)}
}

// cost is that of one evaluation.
type cost struct {
	processor time.Duration
	// heap is the records and the published evaluation, plus all that the next one allocates.
	heap     uint64
	findings int
}

// measure gives the mean of several evaluations, so that each bears its share
// of the garbage collections. Processor time depends far less than the wall
// clock on what else the machine is doing.
func measure(t lab.T, in input) cost {
	const leastRuns, leastTime = 3, 500 * time.Millisecond
	published, memory := in.evaluate(engine.Memory{})
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	start, runs := ownProcessorTime(t), 0
	for ; runs < leastRuns || ownProcessorTime(t)-start < leastTime; runs++ {
		next, nextMemory := in.evaluate(memory)
		runtime.KeepAlive(published)
		published, memory = next, nextMemory
	}
	spent := ownProcessorTime(t) - start
	runtime.ReadMemStats(&after)
	return cost{
		processor: spent / time.Duration(runs),
		heap:      before.HeapAlloc + (after.TotalAlloc-before.TotalAlloc)/uint64(runs),
		findings:  len(published.Report.Findings),
	}
}

// ownProcessorTime is what all of this process's threads have used.
func ownProcessorTime(t lab.T) time.Duration {
	var usage syscall.Rusage
	must(t, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func evaluationTable(t lab.T) string {
	// The collector runs as often as it does in the exporter.
	defer debug.SetGCPercent(debug.SetGCPercent(source.GCPercent))
	out := newTable("One evaluation", "Findings", "Processor time", "Heap", "Times its healthy twin", "Times a tenth of it")
	for _, s := range scenarios(t) {
		whole := measure(t, s.build(s.size))
		times := func(other input) string {
			return fmt.Sprintf("%.1f", whole.processor.Seconds()/measure(t, other).processor.Seconds())
		}
		timesTwin := ""
		if s.twin != nil {
			timesTwin = times(s.twin(s.size))
		}
		out.row(s.title, strconv.Itoa(whole.findings), fmt.Sprintf("%d ms", whole.processor.Milliseconds()),
			fmt.Sprintf("%d MiB", whole.heap>>20), timesTwin, times(s.build(s.size/10)))
	}
	return out.String()
}
