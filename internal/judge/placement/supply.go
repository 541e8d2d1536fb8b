package placement

import (
	"math"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// supply is something that few pods ask a node for: an extended resource, or the
// attachment of a CSI driver's volume.
type supply struct{ resource, driver string }

func (s supply) String() string {
	if s.driver != "" {
		return "a running node plugin with attachments left for volumes of " + s.driver
	}
	return s.resource
}

type demand struct {
	supply
	amount int64
}

// supplies is what each of the Snapshot's nodes has left, by id. It lacks what no
// node offers, as the scheduler then leaves that to an extender or to nobody.
type supplies struct {
	free    map[supply][]int64
	limits  map[string]*cluster.CSINode
	holders memo[demand, *bitset.BitSet]
}

const unlimited = math.MaxInt64 / 2

func (x *Index) measureSupplies() *supplies {
	s := &supplies{free: map[supply][]int64{}, limits: map[string]*cluster.CSINode{}}
	for _, node := range cluster.All[*cluster.CSINode](x.snapshot) {
		s.limits[node.Name] = node
		for driver := range node.Limits {
			s.free[supply{driver: driver}] = nil
		}
	}
	for _, node := range x.snapshot.Nodes {
		for resource := range node.Allocatable.EachExtended() {
			s.free[supply{resource: resource}] = nil
		}
	}
	for what := range s.free {
		s.free[what] = make([]int64, len(x.nodes))
	}
	for id := range x.all.bits.EachSet() {
		s.measure(x.snapshot, id)
	}
	return s
}

// measure works out what one node has left.
func (s *supplies) measure(snapshot *cluster.Snapshot, id uint) {
	if len(s.free) == 0 {
		return
	}
	node := snapshot.Nodes[id]
	for what, free := range s.free {
		free[id] = s.capacity(node, what)
	}
	for _, pod := range snapshot.PodsOn(node.Name) {
		for _, taken := range s.demands(snapshot, residentOf(pod)) {
			s.free[taken.supply][id] -= taken.amount
		}
	}
}

func (s *supplies) capacity(node *cluster.Node, what supply) int64 {
	if what.driver != "" {
		return s.attachments(node, what.driver)
	}
	for resource, amount := range node.Allocatable.EachExtended() {
		if resource == what.resource {
			return amount
		}
	}
	return 0
}

// attachments is how many of a driver's volumes a node can mount. The kubelet lists
// a driver in the CSINode for as long as its node plugin runs.
func (s *supplies) attachments(node *cluster.Node, driver string) int64 {
	registered := s.limits[node.Name]
	if registered == nil {
		return unlimited
	}
	limit, pluginRuns := registered.Limits[driver]
	if pluginRuns && limit == 0 {
		return unlimited
	}
	return limit
}

func (x *Index) demandsOf(pod resident) []demand {
	if pod.requests.Extended == "" && pod.claims == nil {
		return nil
	}
	return x.supplies().demands(x.snapshot, pod)
}

func (s *supplies) demands(snapshot *cluster.Snapshot, pod resident) []demand {
	var demands []demand
	want := func(what supply, amount int64) {
		switch i := slices.IndexFunc(demands, func(d demand) bool { return d.supply == what }); {
		case s.free[what] == nil:
		case i >= 0:
			demands[i].amount += amount
		default:
			demands = append(demands, demand{what, amount})
		}
	}
	for resource, amount := range pod.requests.EachExtended() {
		want(supply{resource: resource}, amount)
	}
	for _, claim := range pod.claims {
		if volume := snapshot.VolumeOf(pod.namespace, claim); volume != nil && volume.Driver != "" {
			want(supply{driver: volume.Driver}, 1)
		}
	}
	return demands
}

// takeSupplies records a pod's arrival or departure.
func (r *Rehearsal) takeSupplies(c change) {
	for _, d := range r.index.demandsOf(c.resident) {
		if r.taken == nil {
			r.taken = map[supply]map[uint]int64{}
		}
		if r.taken[d.supply] == nil {
			r.taken[d.supply] = map[uint]int64{}
		}
		r.taken[d.supply][c.node] += int64(c.delta) * d.amount
	}
}

// supplying returns a new set of the nodes that meet a demand once the old pod,
// if any, is gone.
func (r *Rehearsal) supplying(wanted demand, old *boundPod) *bitset.BitSet {
	s := r.index.supplies()
	free := s.free[wanted.supply]
	atFirst := s.holders.get(wanted, func() *bitset.BitSet {
		nodes := r.index.noNodes()
		for id, amount := range free {
			nodes.SetTo(uint(id), amount >= wanted.amount)
		}
		return nodes
	})
	left := func(id uint) int64 {
		if int(id) < len(free) {
			return free[id] - r.taken[wanted.supply][id]
		}
		return s.capacity(r.node(id), wanted.supply) - r.taken[wanted.supply][id]
	}
	nodes := r.free.holdersOf(need{demand: wanted}, atFirst, func(node nodeCapacity) bool { return left(node.id) >= wanted.amount })
	if old != nil && slices.Contains(r.index.demandsOf(old.resident), wanted) {
		nodes.SetTo(old.node, left(old.node) >= 0)
	}
	return nodes
}
