package collectors

import (
	"fmt"
	"slices"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
)

// judgeSeparation observes an anti-affinity that the workload's volumes or
// nodes cannot satisfy, even if the running pods predate it. It returns the
// replicas that it has already left Pending.
func judgeSeparation(in *Input, w *cluster.Workload, result *finding.Result) (stranded []string) {
	if len(w.Replicas) < 2 || !slices.ContainsFunc(w.Replicas, cluster.Replica.HasPeerRules) {
		return nil
	}
	for _, group := range separatedGroups(in, w) {
		left := in.Placement.Unplaceable(group.candidates, group.topologyKey)
		if left == nil {
			continue
		}
		o := observe(w, finding.AntiAffinityUnsatisfiable)
		o.Structural = true
		o.Message = fmt.Sprintf("The pod template requires one replica per %s, but the volumes and nodes give only %d for %d replicas.",
			group.topologyKey, len(group.replicas)-len(left), len(group.replicas))
		for _, i := range left {
			replica := group.replicas[i]
			o.Evidence = append(o.Evidence, describeLeftOver(in, w, replica))
			if replica.Pod != nil && replica.Pod.Unscheduled() {
				stranded, o.Replicas = append(stranded, replica.Name), append(o.Replicas, replica.Name)
				o.Evidence = append(o.Evidence, quoteScheduler(replica.Pod)...)
			}
			if replica.Set != nil {
				o.Since = cluster.Latest(o.Since, in.Snapshot.RevisionCreated(replica.Set.StatefulSet))
			}
			if replica.Pod != nil {
				o.Since = cluster.Latest(o.Since, replica.Pod.Created)
			}
		}
		o.Remedy = separationRemedy(in, w, group.replicas[left[0]])
		result.Observe(o)
	}
	return stranded
}

// separated is replicas that must each have a domain of their own.
type separated struct {
	topologyKey string
	replicas    []cluster.Replica
	candidates  []placement.Candidate
}

// separatedGroups finds the replicas that anti-affinity keeps apart. Those with
// a node come first, so that the ones left over are the ones that are Pending.
func separatedGroups(in *Input, w *cluster.Workload) []separated {
	var groups []separated
	for _, placed := range []bool{true, false} {
		for _, replica := range w.Replicas {
			if (replica.Node() != "") != placed {
				continue
			}
			c := in.Placement.Successor(w.Namespace, replica)
			for _, key := range in.Placement.Separations(c, c) {
				i := slices.IndexFunc(groups, func(g separated) bool {
					return g.topologyKey == key && slices.Contains(in.Placement.Separations(c, g.candidates[0]), key)
				})
				if i < 0 {
					i = len(groups)
					// The first group nearly always has every replica.
					room := len(w.Replicas) / (i + 1)
					groups = append(groups, separated{key, make([]cluster.Replica, 0, room), make([]placement.Candidate, 0, room)})
				}
				groups[i].replicas = append(groups[i].replicas, replica)
				groups[i].candidates = append(groups[i].candidates, c)
			}
		}
	}
	return groups
}

func describeLeftOver(in *Input, w *cluster.Workload, replica cluster.Replica) string {
	line := fmt.Sprintf("pod %s will have no place when it is next created", replica.Name)
	if replica.Pod != nil && replica.Pod.Unscheduled() {
		line = fmt.Sprintf("pod %s is Pending and has no place", replica.Name)
	}
	if claim := pinningClaim(in, w, replica); claim != nil {
		return fmt.Sprintf("%s: the volume of claim %s is tied to a node that another replica needs", line, claim.Name)
	}
	return line + ": other replicas need every domain that its volumes, selectors and tolerations allow"
}

func separationRemedy(in *Input, w *cluster.Workload, replica cluster.Replica) finding.Remedy {
	if len(in.Placement.Successor(w.Namespace, replica).Volumes) > 0 && in.Placement.Eligible(replica.Scheduling().Nodes).Len() >= len(w.Replicas) {
		return moveRemedy(in, w, replica).Then("Or make the anti-affinity preferred instead of required, and let the replicas share a node:", editCommand(w, replica))
	}
	return finding.Advise("Add nodes that suit the pods, or make the anti-affinity preferred instead of required:", editCommand(w, replica))
}

// judgeUnscheduled observes the replicas that wait for a node, but for those
// whose cause is reported already.
func judgeUnscheduled(in *Input, w *cluster.Workload, stranded []string, result *finding.Result) {
	var waiting []cluster.Replica
	for _, replica := range w.Replicas {
		isWaiting := replica.Pod != nil && replica.Pod.Unscheduled()
		if isWaiting && !isDaemonOfOneNode(replica) && !slices.Contains(stranded, replica.Name) {
			waiting = append(waiting, replica)
		}
	}
	if waiting == nil {
		return
	}
	o := observeDown(in, w, finding.ReplicaUnschedulable, waiting)
	o.Message = fmt.Sprintf("%d of %s cannot be scheduled.", len(waiting), finding.Plural(w.Desired, "replica"))
	o.Remedy = schedulerRemedy(waiting[0].Pod)
	for _, replica := range waiting {
		cause, movable := whyUnscheduled(in, w, replica)
		o.Evidence = append(o.Evidence, fmt.Sprintf("pod %s is Pending: %s", replica.Name, cause))
		o.Evidence = append(o.Evidence, quoteScheduler(replica.Pod)...)
		if movable && o.Hold == v1.NotHeld {
			o.Remedy = moveRemedy(in, w, replica)
		}
	}
	result.Observe(o)
}

// isDaemonOfOneNode is true of a pod that its operator made for one node's disks.
// It has no other place to be given, and the rollout check reports it as down.
func isDaemonOfOneNode(replica cluster.Replica) bool {
	return replica.Set == nil && len(replica.Claims) == 0 && placement.NamesMachine(replica.Scheduling().Nodes, "")
}

// quoteScheduler returns a line of evidence, if the scheduler has spoken of a pod.
func quoteScheduler(pod *cluster.Pod) []string {
	if pod.Trouble == "" {
		return nil
	}
	return []string{"the scheduler says: " + pod.Trouble}
}

// schedulerRemedy quotes why the scheduler has refused a pod.
func schedulerRemedy(pod *cluster.Pod) finding.Remedy {
	const longestQuote = 400
	describe := finding.Kubectl(pod.Namespace, "describe", "pod", pod.Name)
	if pod.Trouble == "" {
		return finding.Advise("The scheduler has given no reason. Check that it runs, and look at the pod's events:", describe)
	}
	return finding.Advise(fmt.Sprintf("Give pod %s what it lacks. The scheduler says %q:", pod.Name, finding.Truncate(pod.Trouble, longestQuote)), describe)
}

// whyUnscheduled names the first obstacle, and says whether it is the
// replica's own volume that stands in the way.
func whyUnscheduled(in *Input, w *cluster.Workload, replica cluster.Replica) (cause string, byVolume bool) {
	for _, name := range replica.Claims {
		switch claim := in.Snapshot.Claim(w.Namespace, name); {
		case claim == nil && in.Snapshot.Coverage.Has(cluster.KindClaim):
			return fmt.Sprintf("claim %s does not exist", name), false
		case claim != nil && claim.Terminating():
			return fmt.Sprintf("claim %s is being deleted", name), false
		}
	}
	if !in.Snapshot.KnowsNodes() {
		return "it has no node", false
	}
	c := in.Placement.Successor(w.Namespace, replica)
	c.Scheduling = replica.Pod.Scheduling
	eligible := in.Placement.Eligible(c.Scheduling.Nodes)
	if eligible.Len() == 0 {
		return "no node suits its selectors and tolerations", false
	}
	fit := in.Placement.Fit(c)
	outlook := fit.Outlook()
	if outlook.Obstacle == placement.NoObstacle {
		return whyUnbound(in, w, replica), false
	}
	if outlook.Obstacle == placement.VolumeAffinity {
		return describeUnreachable(in, c), true
	}
	homes := in.Placement.CountHomes(c)
	obstacles := describeObstacles(in, c, fit, homes)
	if homes < eligible.Len() {
		return "its volumes allow " + finding.Plural(homes, "node") + ", and " + obstacles, true
	}
	return obstacles, false
}

// describeUnreachable names the zone of a volume, if that zone has no node at all.
func describeUnreachable(in *Input, c placement.Candidate) string {
	for _, volume := range c.Volumes {
		if zones := volume.Zones(); zones != nil && !in.Placement.TiedToNode(volume) && in.Placement.Reach(volume.Reach).Len() == 0 {
			return fmt.Sprintf("volume %s is in zone %s, which has no node", volume.Name, finding.List(zones))
		}
	}
	return "its volumes cannot be used from any node that suits it"
}

// describeObstacles says what keeps a pod off the first few of its homes.
func describeObstacles(in *Input, c placement.Candidate, fit *placement.Fit, homes int) string {
	const most = 5
	var lines []string
	for node := range in.Placement.Homes(c) {
		if len(lines) == most {
			return fmt.Sprintf("%s and %d more", finding.List(lines), homes-most)
		}
		obstacle := fit.On(node)
		// A cordon or a failure is what an admin knows the node by.
		for _, state := range [...]placement.Obstacle{placement.Cordoned, placement.NotReady} {
			if fit.Meets(state, node) {
				obstacle = state
			}
		}
		line := node.Name + " " + obstacle.String()
		if obstacle == placement.AntiAffinity {
			line += " with pod " + in.Placement.AntiAffinityWith(c, node).Name
		}
		lines = append(lines, line)
	}
	return finding.List(lines)
}

func whyUnbound(in *Input, w *cluster.Workload, replica cluster.Replica) string {
	for _, name := range replica.Claims {
		if claim := in.Snapshot.Claim(w.Namespace, name); claim != nil && claim.Volume == "" {
			return fmt.Sprintf("claim %s has no volume yet", name)
		}
	}
	return "the scheduler has not placed it"
}
