// Command bench loads a large fleet into the lab, runs Holdpoint beside
// kube-state-metrics, and prints the tables of docs/performance.md. It needs
// Linux, for /proc.
package main

import (
	"flag"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/test/lab"
)

type options struct {
	pods, largePods, operators, dumpMiB int
	settle, churn                       time.Duration
	evaluate, live                      bool
}

func main() {
	var o options
	flag.IntVar(&o.pods, "pods", 10_000, "size of the fleet")
	flag.IntVar(&o.largePods, "large-pods", 50_000, "size of a second fleet, on which Holdpoint runs alone; 0 leaves it out")
	flag.IntVar(&o.operators, "operators", 300, "resources of operators that are added to it, each with its own pods")
	flag.DurationVar(&o.settle, "settle", 5*time.Minute, "how long the programs rest before their memory counts as settled")
	flag.DurationVar(&o.churn, "churn", 45*time.Second, "length of each of the runs under pod updates")
	flag.IntVar(&o.dumpMiB, "dump-mib", 1024, "size of the dumps to read; 0 leaves them out")
	flag.BoolVar(&o.evaluate, "evaluate", true, "measure one evaluation of generated clusters, healthy and sick")
	flag.BoolVar(&o.live, "live", true, "measure against a running control plane, and on its dumps")
	flag.Parse()
	os.Exit(lab.Main(func(t lab.T) {
		if o.evaluate {
			t.Logf("evaluating generated clusters")
			fmt.Print(changeTable(t), evaluationTable(t), shapeTable(t), planTable(t))
		}
		if o.live {
			runLive(t, o)
		}
		if o.live && o.largePods > 0 {
			runLarge(t, o)
		}
	}))
}

func runLive(t lab.T, o options) {
	t.Logf("building Holdpoint and kube-state-metrics")
	lab.Binary(t)
	peer := installPeer(t)
	b := newBench(t, o.pods, o.operators)
	// The large fleet needs the cores and the memory.
	defer b.cluster.APIServer.Kill()

	// One at a time, so that none waits for the API server on another's account.
	t.Logf("starting the programs")
	r := results{options: o, fleet: b.fleet, operatedPods: b.operated[cluster.KindPod]}
	r.streaming = pair{b.startHoldpoint(true), b.startPeer(peer, true)}
	r.paged = pair{b.startHoldpoint(false), b.startPeer(peer, false)}
	all := []*subject{r.streaming.holdpoint, r.streaming.peer, r.paged.holdpoint, r.paged.peer}

	t.Logf("letting them settle for %s", o.settle)
	r.requests = b.settle(all, o.settle)
	for _, s := range all {
		s.measureAtRest(t)
	}
	r.paged.holdpoint.Kill()
	r.paged.peer.Kill()
	t.Logf("updating pods for three times %s", o.churn)
	r.coresInOneNamespace = b.measureCost(b.inOneNamespace(), o.churn, r.streaming.holdpoint, r.streaming.peer)
	r.streaming.peer.Kill()
	r.underChurn = b.measureChurn(r.streaming.holdpoint, o.churn)
	r.streaming.holdpoint.Kill()
	fmt.Print(r.liveTable(t))

	if o.dumpMiB > 0 {
		t.Logf("reading dumps of %d MiB", o.dumpMiB)
		fmt.Print(dumpTable(b.measureDumps(o.dumpMiB << 20)))
	}
}

func runLarge(t lab.T, o options) {
	b := newBench(t, o.largePods, o.operators)
	s := b.startHoldpoint(true)
	t.Logf("updating pods for twice %s", o.churn)
	measured := b.measureChurn(s, o.churn)
	out := newTable(fmt.Sprintf("At %d pods", b.fleet.pods()), "Holdpoint")
	out.row("First complete answer", fmt.Sprintf("%.1f s", s.firstAnswer.Seconds()))
	for _, row := range measured.rows() {
		out.row(row...)
	}
	out.row("Peak RSS, after those updates", fmt.Sprintf("%.0f MiB", memory(t, s.PID(), "VmHWM")))
	fmt.Print(out)
}

// bench is a fleet in a running cluster.
type bench struct {
	t       lab.T
	cluster *lab.Cluster
	fleet   fleet
	// operators is the number of their resources, and operated counts the objects that came with them.
	operators int
	operated  map[cluster.Kind]int
}

func newBench(t lab.T, pods, operators int) *bench {
	b := &bench{t: t, cluster: lab.Start(t, lab.Options{OpenShift: true}), fleet: newFleet(pods, time.Now()), operators: operators}
	t.Logf("loading %d pods", b.fleet.pods())
	b.load()
	b.loadOperators()
	return b
}

func (b *bench) load() {
	const loaders = 8
	create := func(object runtime.Object) { b.cluster.Create(b.t, object) }
	b.fleet.base(create)
	var next atomic.Int64
	var wg sync.WaitGroup
	for range loaders {
		wg.Go(func() {
			for i := int(next.Add(1) - 1); i < b.fleet.workloads() && !b.t.Failed(); i = int(next.Add(1) - 1) {
				b.fleet.workload(i, create)
			}
		})
	}
	wg.Wait()
	if b.t.Failed() {
		b.t.Fatalf("the fleet did not load")
	}
}

// every calls step at an interval until the period is over.
func every(t lab.T, interval, period time.Duration, step func(i int)) {
	ticker, end := time.NewTicker(interval), time.After(period)
	defer ticker.Stop()
	for i := 0; ; i++ {
		select {
		case <-t.Context().Done():
			t.Fatalf("interrupted")
		case <-end:
			return
		case <-ticker.C:
			step(i)
		}
	}
}

func must(t lab.T, err error) {
	if err != nil {
		t.Fatalf("%v", err)
	}
}
