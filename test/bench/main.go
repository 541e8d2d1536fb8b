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
	pods, operators, dumpMiB int
	settle, churn            time.Duration
	evaluate, live           bool
}

func main() {
	var o options
	flag.IntVar(&o.pods, "pods", 10_000, "size of the fleet")
	flag.IntVar(&o.operators, "operators", 300, "resources of operators that are added to it, each with its own pods")
	flag.DurationVar(&o.settle, "settle", 5*time.Minute, "how long the programs rest before their memory counts as settled")
	flag.DurationVar(&o.churn, "churn", 45*time.Second, "length of each of the two runs under pod updates")
	flag.IntVar(&o.dumpMiB, "dump-mib", 1024, "size of the dumps to read; 0 leaves them out")
	flag.BoolVar(&o.evaluate, "evaluate", true, "measure one evaluation of generated clusters, healthy and sick")
	flag.BoolVar(&o.live, "live", true, "measure against a running control plane, and on its dumps")
	flag.Parse()
	os.Exit(lab.Main(func(t lab.T) {
		if o.evaluate {
			t.Logf("evaluating generated clusters")
			fmt.Print(evaluationTable(t), shapeTable(t), planTable(t))
		}
		if o.live {
			runLive(t, o)
		}
	}))
}

func runLive(t lab.T, o options) {
	t.Logf("building Holdpoint and kube-state-metrics")
	lab.Binary(t)
	peer := installPeer(t)
	b := &bench{t: t, cluster: lab.Start(t, lab.Options{OpenShift: true}), fleet: newFleet(o.pods, time.Now()), operators: o.operators}
	t.Logf("loading %d pods", b.fleet.pods())
	b.load()
	b.loadOperators()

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
	for _, s := range all[1:] {
		s.Kill()
	}
	t.Logf("updating pods for twice %s", o.churn)
	r.cores, r.delays = b.measureCost(r.streaming.holdpoint, o.churn), b.measureDelays(r.streaming.holdpoint, o.churn)
	r.streaming.holdpoint.Kill()
	fmt.Print(r.liveTable(t))

	if o.dumpMiB > 0 {
		t.Logf("reading dumps of %d MiB", o.dumpMiB)
		fmt.Print(dumpTable(b.measureDumps(o.dumpMiB << 20)))
	}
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
