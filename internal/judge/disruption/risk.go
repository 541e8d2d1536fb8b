package disruption

import (
	"slices"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
)

// drifter is a group whose fate depends on where the scheduler puts its members.
type drifter struct {
	*View
	workload   *cluster.Workload
	group      *cluster.Group
	successors []placement.Candidate
	homes      []int
	// spread is nil unless it can keep a member from a node for long.
	spread *placement.SpreadLimits
	// apart is true if anti-affinity or topology spread keeps each member off the nodes of its peers.
	apart bool
}

// drifterOf returns nil for a group that has no member that can move, or that is safe
// wherever they are: its rules keep it up, and none can wait for a pod that is stuck.
func (v *View) drifterOf(w *cluster.Workload, g *cluster.Group, nodesAtATime int) *drifter {
	if g.Desired < 2 || !knowsGroups(w) || v.Snapshot.OneNode() {
		return nil
	}
	d := &drifter{View: v, workload: w, group: g, successors: v.successorsOf(w, g)}
	for _, successor := range d.successors {
		d.homes = append(d.homes, v.Placement.CountHomes(successor))
	}
	if !slices.ContainsFunc(d.homes, func(homes int) bool { return homes > 1 }) {
		return nil
	}
	spread := v.Placement.SpreadLimits(d.successors, nodesAtATime)
	if spread.IsTight() {
		d.spread = spread
	}
	if !d.mayHaveStuckPod() && v.Exposure(g) == nil {
		return nil
	}
	d.apart = !slices.ContainsFunc(d.successors, func(c placement.Candidate) bool { return !d.keepsApart(c, spread) })
	return d
}

func (v *View) successorsOf(w *cluster.Workload, g *cluster.Group) []placement.Candidate {
	successors := make([]placement.Candidate, len(g.Members))
	for i, member := range g.Members {
		successors[i] = v.Placement.Successor(w.Namespace, member)
	}
	return successors
}

func (d *drifter) mayHaveStuckPod() bool { return d.spread != nil || slices.Min(d.homes) < 2 }

// keepsApart goes by the Snapshot's places, as the rules move with the pods.
func (d *drifter) keepsApart(member placement.Candidate, spread *placement.SpreadLimits) bool {
	if member.Scheduling.Peers.IsZero() {
		return false
	}
	fit, staysSpread := d.Placement.Fit(member), spread.OnlyEntersEmptyDomain(member)
	return !slices.ContainsFunc(d.group.Members[:min(len(d.group.Members), mostTries)], func(peer cluster.Replica) bool {
		node := d.Snapshot.Node(peer.Node())
		if peer.Name == member.Name || node == nil || fit.Meets(placement.AntiAffinity, node) {
			return false
		}
		sharesNode := member.Replaces != nil && member.Replaces.Node == node.Name
		return sharesNode || !staysSpread || !fit.Meets(placement.TopologySpread, node)
	})
}

// worstOn drains some nodes with as many members on them as there can be. hasLeft
// says which members have been evicted before.
func (d *drifter) worstOn(nodes []string, hasLeft func(cluster.Replica) bool) []Harm {
	var crowd []cluster.Replica
	var harms []Harm
	stranded, restsOnChoice := map[string]bool{}, false
	for i, member := range d.group.Members {
		successor, homesDrained := d.successors[i], 0
		for _, node := range nodes {
			if d.Placement.HasHome(successor, node) {
				homesDrained++
			}
		}
		stayed := slices.Contains(nodes, member.Node())
		came := !stayed && homesDrained > 0 && hasLeft(member)
		if !member.Healthy() || (!stayed && !came) {
			continue
		}
		hasSurgeNode, mayFindNoDomain := d.Replaces(d.Snapshot.Node(member.Node())), d.spread.MayStrand(successor, nodes)
		stranded[member.Name] = !hasSurgeNode && (homesDrained == d.homes[i] || mayFindNoDomain)
		crowd, restsOnChoice = append(crowd, member), restsOnChoice || came || mayFindNoDomain
		if harms == nil && d.spread.MayBar(successor, nodes) {
			harms = append(harms, lossOf(d.workload, member, Loss{Cause: Displaced}))
		}
	}
	if restsOnChoice {
		harms = append(harms, d.harmsOfCrowd(crowd, stranded, len(nodes))...)
	}
	for i := range harms {
		harms[i].Cause, harms[i].Certain, harms[i].Nodes = Gathered, false, nodes
	}
	return harms
}

// harmsOfCrowd evicts the members that can be on a number of nodes. Of those that keep
// apart any may be there, but no more than one on each node.
func (d *drifter) harmsOfCrowd(crowd []cluster.Replica, stranded map[string]bool, nodes int) []Harm {
	most := len(crowd)
	if d.apart {
		most = min(most, nodes)
	}
	if most < 2 {
		return nil
	}
	var harms []Harm
	for _, h := range d.together(d.workload, d.group, crowd, stranded) {
		if h.Kind == v1.CostHang || (h.Kind == v1.CostOutage && !d.group.UpWithoutAny(most)) {
			h.Down = h.Down[:min(len(h.Down), most)]
			harms = append(harms, h)
		}
	}
	return harms
}

// mayGather reports whether some order of the nodes, one at a time, can do the group harm.
// It is false of nil.
func (d *drifter) mayGather() bool {
	if d == nil || (d.apart && d.spread == nil) {
		return false
	}
	type kindOfNode struct {
		zone   string
		pinned bool
	}
	tried := map[kindOfNode]bool{}
	for i, member := range d.group.Members {
		node := d.Snapshot.Node(member.Node())
		if node == nil || tried[kindOfNode{node.Zone(), d.homes[i] < 2}] {
			continue
		}
		tried[kindOfNode{node.Zone(), d.homes[i] < 2}] = true
		if len(d.worstOn([]string{node.Name}, func(cluster.Replica) bool { return true })) > 0 {
			return true
		}
	}
	return false
}

// Risk is a harm that the scheduler can bring about from some wave on.
type Risk struct {
	Harm
	// Wave is an index into the waves.
	Wave int
}

// Risks returns the worst that the scheduler can do to each group, if the nodes are
// drained in these waves.
func (v *View) Risks(waves [][]string) []Risk {
	waveOf, largest := map[string]int{}, 0
	for i, nodes := range waves {
		largest = max(largest, len(nodes))
		for _, node := range nodes {
			waveOf[node] = i
		}
	}
	var risks []Risk
	for _, w := range v.Workloads {
		for i := range w.Groups {
			if d := v.drifterOf(w, &w.Groups[i], largest); d != nil && (largest > 1 || d.mayGather()) {
				risks = append(risks, d.firstRisks(waves, waveOf)...)
			}
		}
	}
	return risks
}

func (d *drifter) firstRisks(waves [][]string, waveOf map[string]int) []Risk {
	var turns []int
	for _, member := range d.group.Members {
		if wave, isDrained := waveOf[member.Node()]; isDrained {
			turns = append(turns, wave)
		}
	}
	slices.Sort(turns)
	// No wave can take more members than have had their turn by then.
	needed, onlyNumberCounts := 2, !d.mayHaveStuckPod() && !d.group.Tolerates.ByDomain()
	for onlyNumberCounts && needed <= len(turns) && d.group.UpWithoutAny(needed) {
		needed++
	}
	if needed > len(turns) {
		return nil
	}
	var risks []Risk
	for wave := turns[needed-1]; wave < len(waves) && risks == nil; wave++ {
		for _, h := range d.worstOn(waves[wave], func(member cluster.Replica) bool {
			turn, isDrained := waveOf[member.Node()]
			return isDrained && turn < wave
		}) {
			risks = append(risks, Risk{h, wave})
		}
	}
	return risks
}
