package placement

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/bits-and-blooms/bitset"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// amounts has a figure for each resource: the three that every node has, then a room's
// extended resources, then the attachments of each of its CSI drivers.
type amounts []int64

const (
	memory = iota
	milliCPU
	podCount
	firstExtended
)

const unlimited = math.MaxInt64 / 2

// demand is an amount of the resource that has this place among the amounts.
type demand struct {
	resource int
	amount   int64
}

func (d demand) isMetBy(free amounts) bool { return d.amount <= free[d.resource] }

// room is what the Snapshot's nodes have left.
type room struct {
	// These lack what no node offers, as the scheduler leaves that to an extender or to nobody.
	extended, drivers []string
	// free is by id. A figure is negative on a node that is overcommitted.
	free    []amounts
	holders memo[demand, *bitset.BitSet]
}

func (x *Index) measureRoom() *room {
	extended, drivers := sets.New[string](), sets.New[string]()
	for _, node := range x.nodes {
		for name := range node.Allocatable.EachExtended() {
			extended.Insert(name)
		}
	}
	for _, node := range cluster.All[*cluster.CSINode](x.snapshot) {
		drivers.Insert(slices.Collect(maps.Keys(node.Limits))...)
	}
	r := &room{extended: sets.List(extended), drivers: sets.List(drivers)}
	for _, node := range x.nodes {
		r.free = append(r.free, r.freeOn(x.snapshot, node))
	}
	return r
}

// freeOn takes processors, memory and pods that a node does not report to suffice.
func (r *room) freeOn(snapshot *cluster.Snapshot, node *cluster.Node) amounts {
	free := r.none()
	r.add(free, snapshot, resident{Requests: node.Allocatable}, +1)
	free[memory], free[milliCPU], free[podCount] = cmp.Or(free[memory], unlimited), cmp.Or(free[milliCPU], unlimited), cmp.Or(node.MaxPods, unlimited)
	registered := cluster.Find[*cluster.CSINode](snapshot, cluster.Ref{Kind: cluster.KindCSINode, Name: node.Name})
	for i, driver := range r.drivers {
		free[firstExtended+len(r.extended)+i] = attachments(registered, driver)
	}
	for _, pod := range snapshot.PodsOn(node.Name) {
		r.add(free, snapshot, residentOf(pod), -1)
	}
	return free
}

// attachments is how many of a driver's volumes a node can mount. The kubelet lists
// a driver in the CSINode for as long as its node plugin runs.
func attachments(registered *cluster.CSINode, driver string) int64 {
	if registered == nil {
		return unlimited
	}
	limit, pluginRuns := registered.Limits[driver]
	if pluginRuns && limit == 0 {
		return unlimited
	}
	return limit
}

func (r *room) none() amounts { return make(amounts, firstExtended+len(r.extended)+len(r.drivers)) }

// add adds (+1) or subtracts (-1) what a pod takes of a node.
func (r *room) add(to amounts, snapshot *cluster.Snapshot, pod resident, sign int64) {
	to[memory] += sign * pod.Requests.Memory
	to[milliCPU] += sign * pod.Requests.MilliCPU
	to[podCount] += sign
	for name, amount := range pod.Requests.EachExtended() {
		if i := slices.Index(r.extended, name); i >= 0 {
			to[firstExtended+i] += sign * amount
		}
	}
	for _, claim := range pod.claims {
		if volume := snapshot.VolumeOf(pod.Namespace, claim); volume != nil && slices.Contains(r.drivers, volume.Driver) {
			to[firstExtended+len(r.extended)+slices.Index(r.drivers, volume.Driver)] += sign
		}
	}
}

// demandsOf leaves out what a pod asks none of, since an overcommitted node has that much too.
func (x *Index) demandsOf(pod resident) []demand {
	requested := x.room().none()
	x.room().add(requested, x.snapshot, pod, +1)
	demands := make([]demand, 0, firstExtended)
	for resource, amount := range requested {
		if amount > 0 {
			demands = append(demands, demand{resource, amount})
		}
	}
	return demands
}

// holding returns the nodes that meet a demand. The caller must not change the result.
func (r *room) holding(wanted demand) *bitset.BitSet {
	return r.holders.get(wanted, func() *bitset.BitSet {
		nodes := bitset.New(uint(len(r.free)))
		for id, free := range r.free {
			nodes.SetTo(uint(id), wanted.isMetBy(free))
		}
		return nodes
	})
}

// roomChanges is what is left on the nodes that a Rehearsal has added, or moved pods to or from.
type roomChanges struct {
	free map[uint]amounts
	// touched has the node of each change. The holders catch up with it when they are asked for.
	touched []uint
	holders map[demand]*changedHolders
}

type changedHolders struct {
	nodes *bitset.BitSet
	// applied is how many of the changes are in the set.
	applied int
}

// freeOn returns figures that the caller must not change.
func (r *Rehearsal) freeOn(id uint) amounts {
	if free, changed := r.free[id]; changed {
		return free
	}
	return r.index.room().free[id]
}

// freeAfter returns what a pod's node has left once the pod has come (+1) or gone (-1).
func (r *Rehearsal) freeAfter(c change) amounts {
	free := slices.Clone(r.freeOn(c.node))
	if !c.nominated {
		r.index.room().add(free, r.index.snapshot, c.resident, int64(-c.delta))
	}
	return free
}

func (r *Rehearsal) setFree(id uint, free amounts) {
	if r.free == nil {
		r.free, r.holders = map[uint]amounts{}, map[demand]*changedHolders{}
	}
	r.free[id], r.touched = free, append(r.touched, id)
}

// holding judges only the nodes that have changed since it was last asked. The caller
// must not change the result.
func (r *Rehearsal) holding(wanted demand) *bitset.BitSet {
	if r.free == nil {
		return r.index.room().holding(wanted)
	}
	holders := r.holders[wanted]
	if holders == nil {
		holders = &changedHolders{nodes: r.index.room().holding(wanted).Clone()}
		r.holders[wanted] = holders
	}
	changed := r.touched[holders.applied:]
	if len(changed) > len(r.free) {
		changed = slices.Collect(maps.Keys(r.free))
	}
	for _, id := range changed {
		holders.nodes.SetTo(id, wanted.isMetBy(r.free[id]))
	}
	holders.applied = len(r.touched)
	return holders.nodes
}

// withRoom returns the nodes that hold a pod once the old one, if any, is gone.
func (r *Rehearsal) withRoom(pod resident, old *boundPod) *bitset.BitSet {
	nodes, demands := r.existing(), r.index.demandsOf(pod)
	for _, wanted := range demands {
		nodes.InPlaceIntersection(r.holding(wanted))
	}
	if old != nil {
		free := r.freeAfter(change{old, -1})
		nodes.SetTo(old.node, !slices.ContainsFunc(demands, func(wanted demand) bool { return !wanted.isMetBy(free) }))
	}
	return nodes
}

// Lacking names what a node has too little of for a candidate. It serves to explain NoRoom.
func (r *Rehearsal) Lacking(c Candidate, node *cluster.Node) string {
	id, _ := r.idOf(node.Name)
	r.index.note(c.resident, &boundPod{node: id})
	names := append([]string{memory: "memory", milliCPU: "CPU", podCount: "room for pods"}, r.index.room().extended...)
	for _, driver := range r.index.room().drivers {
		names = append(names, "a running node plugin with attachments left for volumes of "+driver)
	}
	// What few nodes offer is the more telling.
	for _, wanted := range slices.Backward(r.index.demandsOf(c.resident)) {
		if !wanted.isMetBy(r.freeOn(id)) {
			return names[wanted.resource]
		}
	}
	return ""
}
