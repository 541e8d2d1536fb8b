package disruption

import (
	"slices"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
)

// Wave is nodes that are to be drained together, in the making.
type Wave struct {
	world *World
	nodes []*cluster.Node
	// away has the members that would be down in each group that the nodes take from,
	// serving how many pods they take from each workload, and under their pods under each budget.
	away    map[*cluster.Group]cluster.Absence
	serving map[*cluster.Workload]int
	under   map[*Budget][]Member
	// sound is how many of the nodes are known to drain together without a deadlock.
	sound int
	// pods is how many the nodes have, and soundPods how many those first ones have.
	pods, soundPods int
	stuck           bool
	// isAlone is true if its first node has a pod without which the others' would not come back.
	isAlone bool
}

// NewWave starts a wave with one node.
func (w *World) NewWave(first *cluster.Node) *Wave {
	wave := &Wave{
		world: w, sound: 1,
		away: map[*cluster.Group]cluster.Absence{}, serving: map[*cluster.Workload]int{}, under: map[*Budget][]Member{},
	}
	departures := wave.departuresFrom(first)
	wave.isAlone = takesOnlyCreator(w.view, departures)
	wave.add(first, departures)
	wave.soundPods = wave.pods
	return wave
}

func takesOnlyCreator(v *View, departures []*Departure) bool {
	return slices.ContainsFunc(departures, func(d *Departure) bool { return v.IsOnlyCreator(d.member.Pod) })
}

// Len returns the number of nodes that have joined.
func (wave *Wave) Len() int { return len(wave.nodes) }

// Stuck reports whether the wave has grown into a deadlock, and can take no more.
func (wave *Wave) Stuck() bool { return wave.stuck }

// Join adds a node, unless that would take something down that the nodes one by one would not.
func (wave *Wave) Join(node *cluster.Node) bool {
	wave.world.work++
	departures := wave.departuresFrom(node)
	if wave.isAlone || takesOnlyCreator(wave.world.view, departures) || !wave.maySpare(departures) {
		return false
	}
	wave.add(node, departures)
	// Rehearsing the wave after every node would take the square of its size.
	if len(wave.nodes) > wave.sound+wave.sound/2 && wave.pods > wave.soundPods+wave.soundPods/2 {
		wave.rehearse()
	}
	return true
}

// Nodes returns the first of the nodes that have joined, as far as they drain
// together without a deadlock.
func (wave *Wave) Nodes() []*cluster.Node {
	if !wave.stuck && wave.sound < len(wave.nodes) {
		wave.rehearse()
	}
	return wave.nodes[:wave.sound]
}

func (wave *Wave) departuresFrom(node *cluster.Node) []*Departure {
	var departures []*Departure
	for _, m := range wave.world.Residents(node.Name) {
		departures = append(departures, wave.world.departureFrom(m))
	}
	return departures
}

func (wave *Wave) add(node *cluster.Node, departures []*Departure) {
	wave.nodes, wave.pods = append(wave.nodes, node), wave.pods+len(departures)
	for _, d := range departures {
		if d.serves {
			wave.serving[d.Workload]++
		}
		for _, g := range d.groups {
			away, known := wave.away[g]
			if !known {
				away = absenceOf(wave.world.awayFrom(g)).With(wave.world.downBefore(d.Workload, g)...)
			}
			wave.away[g] = away.With(d.Replica)
		}
		if d.Budget != nil {
			wave.under[d.Budget] = append(wave.under[d.Budget], d.member)
		}
	}
}

func (wave *Wave) maySpare(departures []*Departure) bool {
	w := wave.world
	serving, leaving := map[*cluster.Workload]int{}, map[*cluster.Group][]cluster.Replica{}
	for _, d := range departures {
		if !d.serves || wave.serving[d.Workload] == 0 {
			continue
		}
		serving[d.Workload]++
		takesLastPod := !d.Workload.Stateful && wave.serving[d.Workload]+serving[d.Workload] >= w.healthyPods.of(d.Workload, countHealthyPods)
		if takesLastPod || !knowsGroups(d.Workload) {
			return false
		}
		for _, g := range d.groups {
			leaving[g] = append(leaving[g], d.Replica)
			if away, isShared := wave.away[g]; isShared && !g.Allows(away.With(leaving[g]...)) {
				return false
			}
		}
	}
	return true
}

func countHealthyPods(workload *cluster.Workload) int {
	count := 0
	for _, pod := range workload.Pods {
		if pod.Healthy() {
			count++
		}
	}
	return count
}

// rehearse drains the pods of the budgets that the wave would use up.
func (wave *Wave) rehearse() {
	w := wave.world
	var pods []Member
	for b, under := range wave.under {
		if b.Slack > 0 && len(under)+len(w.awayUnder(b)) > b.Slack {
			pods = append(pods, under...)
		}
	}
	if pods != nil {
		defer w.fork()()
		w.AddSurgeNodes(wave.nodes...)
		slices.SortFunc(pods, compareMembers)
		wave.stuck = slices.ContainsFunc(w.drainPods(Names(wave.nodes), pods).harms(), func(h Harm) bool { return h.Kind == v1.CostHang })
	}
	if !wave.stuck {
		wave.sound, wave.soundPods = len(wave.nodes), wave.pods
	}
}

// Names returns those of some nodes.
func Names(nodes []*cluster.Node) []string {
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = node.Name
	}
	return names
}
