package upgrade

import (
	"slices"
	"sync"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
)

// witness keeps the record of a run. It is safe for concurrent use.
type witness struct {
	name string

	mu      sync.Mutex
	written v1.UpgradeRecord
	last    map[v1.Workload]condition
}

// condition is a workload as last seen.
type condition struct {
	down      v1.CostKind
	primaries []string
}

func newWitness(name string) *witness {
	return &witness{name: name, last: map[v1.Workload]condition{}, written: v1.UpgradeRecord{
		APIVersion: v1.APIVersion, Kind: v1.UpgradeRecordKind, Name: name, Began: toSecond(time.Now()), Nodes: []v1.NodeTimes{}, Costs: []v1.CostAsSeen{},
	}}
}

func toSecond(t time.Time) time.Time { return t.UTC().Truncate(time.Second) }

func (w *witness) foretell(plan *v1.Plan) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.written.Cluster, w.written.ForetoldSeconds, w.written.Began = plan.Cluster, plan.Seconds, toSecond(time.Now())
	for _, cost := range plan.Costs {
		seen := w.cost(cost.Kind, cost.Workload)
		seen.Foretold, seen.ForetoldSeconds = true, max(seen.ForetoldSeconds, cost.Seconds)
	}
}

func (w *witness) foretellEffects(answer *finding.Report) {
	plan := &v1.Plan{Cluster: answer.Cluster}
	for _, effect := range answer.Effects {
		if kind := v1.CostKind(effect.Effect); slices.Contains([]v1.CostKind{v1.CostLost, v1.CostOutage, v1.CostDowntime, v1.CostFailover}, kind) {
			plan.Costs = append(plan.Costs, v1.Cost{Kind: kind, Workload: effect.Workload})
		}
	}
	w.foretell(plan)
}

func (w *witness) find(kind v1.CostKind, workload v1.Workload) int {
	return slices.IndexFunc(w.written.Costs, func(c v1.CostAsSeen) bool { return c.Kind == kind && c.Workload == workload })
}

func (w *witness) cost(kind v1.CostKind, workload v1.Workload) *v1.CostAsSeen {
	if w.find(kind, workload) < 0 {
		w.written.Costs = append(w.written.Costs, v1.CostAsSeen{Kind: kind, Workload: workload, Seen: []v1.Sighting{}})
	}
	return &w.written.Costs[w.find(kind, workload)]
}

// see notes what has changed since the last evaluation. Of the stateless workloads it
// follows those that the plan names.
func (w *witness) see(view *disruption.View) {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := toSecond(view.Now)
	for _, workload := range view.Workloads {
		if !workload.Stateful && w.find(v1.CostDowntime, workload.Address) < 0 {
			continue
		}
		last, known := w.last[workload.Address]
		next := condition{view.Down(workload), primariesOf(workload, last.primaries)}
		if w.last[workload.Address] = next; !known || len(w.written.Nodes) == 0 {
			continue
		}
		if i := w.find(last.down, workload.Address); i >= 0 && last.down != next.down && len(w.written.Costs[i].Seen) > 0 {
			w.written.Costs[i].Seen[len(w.written.Costs[i].Seen)-1].Ended = now
		}
		if next.down != "" && next.down != last.down {
			cost := w.cost(next.down, workload.Address)
			cost.Seen = append(cost.Seen, v1.Sighting{Began: now})
		}
		if last.primaries != nil && !slices.Equal(last.primaries, next.primaries) {
			cost := w.cost(v1.CostFailover, workload.Address)
			cost.Seen = append(cost.Seen, v1.Sighting{Began: now, Ended: now})
		}
	}
}

// primariesOf keeps the last ones while there are fewer or more, as during an election.
func primariesOf(workload *cluster.Workload, last []string) []string {
	var names []string
	for _, replica := range workload.Replicas {
		if replica.Primary && replica.Healthy() {
			names = append(names, replica.Name)
		}
	}
	if last != nil && len(names) != len(last) {
		return last
	}
	return names
}

// begin puts a node in the record, unless it is there.
func (w *witness) begin(node string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.ContainsFunc(w.written.Nodes, func(n v1.NodeTimes) bool { return n.Name == node }) {
		w.written.Nodes = append(w.written.Nodes, v1.NodeTimes{Name: node})
	}
}

// time notes that a step of a node has just ended.
func (w *witness) time(node string, step func(*v1.NodeTimes) *time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	i := slices.IndexFunc(w.written.Nodes, func(n v1.NodeTimes) bool { return n.Name == node })
	*step(&w.written.Nodes[i]) = toSecond(time.Now())
}

// nodeTime is how long the command took for the latest node, or the guess before that.
func (w *witness) nodeTime(guess time.Duration) time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, node := range slices.Backward(w.written.Nodes) {
		if !node.Upgraded.IsZero() {
			return min(max(node.Upgraded.Sub(node.Drained), time.Second), 24*time.Hour)
		}
	}
	return guess
}

func (w *witness) record(stopped error) *v1.UpgradeRecord {
	w.mu.Lock()
	defer w.mu.Unlock()
	record := w.written
	if record.Ended = toSecond(time.Now()); stopped != nil {
		record.Stopped = finding.Printable(stopped.Error())
	}
	return &record
}
