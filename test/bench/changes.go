package main

import (
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/source"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
	"github.com/holdpoint/holdpoint/test/lab"
)

// podChange is a row of the table. apply is nil if nothing changes.
type podChange struct {
	name, title string
	apply       func(pod *cluster.Pod, otherNode string)
}

func podChanges() []podChange {
	return []podChange{
		{"ready", "A replica turns unready, or Ready again", func(pod *cluster.Pod, _ string) { pod.ReadyCondition = false }},
		{"move", "A replica moves to another node, or back", func(pod *cluster.Pod, otherNode string) { pod.Node = otherNode }},
		{"idle", "Nothing: an idle tick", nil},
	}
}

// changing is a fleet as an exporter holds it.
type changing struct {
	input
	byNamespace map[string][]cluster.Record
	sets        []*cluster.StatefulSet
	evaluation  engine.Evaluation
	memory      engine.Memory
	steps       int
}

func newChanging(in input) *changing {
	c := &changing{input: in, byNamespace: map[string][]cluster.Record{}}
	for _, record := range in.records {
		c.byNamespace[record.Metadata().Namespace] = append(c.byNamespace[record.Metadata().Namespace], record)
	}
	c.evaluation, c.memory = in.evaluate(engine.Memory{})
	c.sets = slices.SortedFunc(slices.Values(c.evaluation.Snapshot.StatefulSets()), func(a, b *cluster.StatefulSet) int { return a.Ref().Compare(b.Ref()) })
	return c
}

// step changes a pod or, every other time, changes it back. It takes the namespaces in
// a scattered order, so that the sick ones have their share.
func (c *changing) step(change podChange) {
	const stride = 7919
	snapshot, changed := c.evaluation.Snapshot, map[string][]cluster.Record{}
	if change.apply != nil {
		turn := c.steps / 2 * stride
		set := c.sets[turn%len(c.sets)]
		records := slices.Clone(c.byNamespace[set.Namespace])
		for i, record := range records {
			if pod, isPod := record.(*cluster.Pod); isPod && pod.Name == set.Name+"-0" && c.steps%2 == 0 {
				pod = new(*pod)
				change.apply(pod, snapshot.Nodes[turn%len(snapshot.Nodes)].Name)
				records[i] = pod
			}
		}
		changed[set.Namespace] = records
	}
	c.steps, c.now = c.steps+1, c.now.Add(time.Second)
	c.evaluation, c.memory = c.evaluateSnapshot(snapshot.Update(c.origin, changed, nil), c.memory)
}

// changeTable gives means over enough changes to include their share of the garbage
// collections, and of the changes that bear on every namespace.
func changeTable(t lab.T) string {
	const pods, steps = 150_000, 400
	defer debug.SetGCPercent(debug.SetGCPercent(source.GCPercent))
	out, c := newTable("What changes among 150,000 pods in 1,500 namespaces", "Processor time"), newChanging(fleetOf(t, pods, pods/100))
	for _, change := range podChanges() {
		start := ownProcessorTime(t)
		for range steps {
			c.step(change)
		}
		out.row(change.title, fmt.Sprintf("%d ms", ((ownProcessorTime(t)-start)/steps).Milliseconds()))
	}
	return out.String()
}
