package group

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// maxMissingListed keeps a set that asks for a billion replicas from
// exhausting memory.
const maxMissingListed = 100

// addReplicas works out which replicas the workload should have.
func (b *builder) addReplicas() {
	w := b.w
	w.Replicas = make([]cluster.Replica, 0, len(w.Pods))
	for _, c := range b.controllers {
		before := len(w.Replicas)
		switch {
		case c.retired:
		case c.set == nil:
			w.Replicas = append(w.Replicas, b.replicasOutsideSets(c)...)
			w.Desired += len(w.Replicas) - before
		case !c.set.Terminating():
			w.Replicas = appendReplicasOfSet(w.Replicas, c.set)
			w.Desired += c.set.Replicas
		}
		for range len(w.Replicas) - before {
			b.controllerOf = append(b.controllerOf, c)
		}
	}
}

func appendReplicasOfSet(replicas []cluster.Replica, set *cluster.Set) []cluster.Replica {
	start := len(replicas)
	for _, pod := range set.Pods {
		if ordinal, ok := set.Ordinal(pod); ok && set.Wants(ordinal) {
			replicas = append(replicas, cluster.Replica{Name: pod.Name, Pod: pod, Set: set, Ordinal: ordinal, Claims: pod.Claims})
		}
	}
	byOrdinal := func(a, b cluster.Replica) int { return cmp.Compare(a.Ordinal, b.Ordinal) }
	present := replicas[start:]
	slices.SortFunc(present, byOrdinal)
	limit := len(replicas) + min(set.Replicas-len(present), maxMissingListed)
	for ordinal := set.FirstOrdinal; len(replicas) < limit; ordinal++ {
		if _, found := slices.BinarySearchFunc(present, cluster.Replica{Ordinal: ordinal}, byOrdinal); !found {
			replicas = append(replicas, missingReplica(set, ordinal))
		}
	}
	slices.SortFunc(replicas[start:], byOrdinal)
	return replicas
}

func missingReplica(set *cluster.Set, ordinal int) cluster.Replica {
	replica := cluster.Replica{Name: set.PodName(ordinal), Set: set, Ordinal: ordinal, Claims: slices.Clone(set.SharedClaims)}
	for _, template := range set.ClaimTemplates {
		replica.Claims = append(replica.Claims, template.Name+"-"+replica.Name)
	}
	return replica
}

// replicasOutsideSets takes their number from the ReplicaSet or the claims
// where it can, so that losing a pod does not pass for scaling down.
func (b *builder) replicasOutsideSets(c *controller) []cluster.Replica {
	if c.Kind == cluster.KindStatefulSet {
		// The set is not in the Snapshot, so nothing says which of its pods are wanted.
		return nil
	}
	if c.podSet != nil {
		return b.replicasOfPodSet(c)
	}
	replicas := make([]cluster.Replica, len(c.pods))
	for i, pod := range c.pods {
		replicas[i] = cluster.Replica{Name: pod.Name, Pod: pod, Claims: pod.Claims}
	}
	if desired, known := b.deploymentSize(c); known {
		return resize(replicas, desired, c.Name)
	}
	for _, claim := range b.claimsNamingPods(c) {
		name := claim.Labels.Get(c.Rule.ReplicaLabel)
		hasPod := slices.ContainsFunc(b.w.Pods, func(pod *cluster.Pod) bool { return pod.Name == name })
		isListed := func(r cluster.Replica) bool { return r.Name == name }
		if name != "" && !hasPod && !slices.ContainsFunc(replicas, isListed) {
			replicas = append(replicas, cluster.Replica{Name: name, Claims: []string{claim.Name}})
		}
	}
	return append(replicas, b.missingFromUnreadPodSet(c)...)
}

// claimsNamingPods returns, in order, the claims that a controller owns and
// keeps for as long as a pod is meant to exist.
func (g *gatherer) claimsNamingPods(c *controller) []*cluster.Claim {
	if c.Definition == nil || c.Rule.ReplicaLabel == "" {
		return nil
	}
	if g.claimsByOwner == nil {
		g.claimsByOwner = map[cluster.Ref][]*cluster.Claim{}
		for _, claim := range g.snapshot.Claims() {
			if claim.Owner().Kind != "" && !claim.Terminating() {
				g.claimsByOwner[claim.OwnerRef()] = append(g.claimsByOwner[claim.OwnerRef()], claim)
			}
		}
	}
	claims := g.claimsByOwner[c.pods[0].OwnerRef()]
	slices.SortFunc(claims, func(a, b *cluster.Claim) int { return cmp.Compare(a.Name, b.Name) })
	return claims
}

// deploymentSize returns the size of the Deployment or bare ReplicaSet behind
// a controller's pods, if every pod's ReplicaSet is known.
func (g *gatherer) deploymentSize(c *controller) (size int, known bool) {
	for _, pod := range c.pods {
		set := g.snapshot.ReplicaSetOf(pod)
		if set == nil {
			return 0, false
		}
		if set.Replicas > 0 {
			size = max(size, cmp.Or(set.OwnerReplicas, set.Replicas))
		}
	}
	return size, true
}

// resize drops the surge pods, least healthy first, or adds the missing ones.
func resize(replicas []cluster.Replica, desired int, controller string) []cluster.Replica {
	if len(replicas) > desired {
		slices.SortStableFunc(replicas, func(a, b cluster.Replica) int { return cmp.Compare(rankByHealth(a.Pod), rankByHealth(b.Pod)) })
		return replicas[:desired]
	}
	return append(replicas, unnamedReplicas(controller, len(replicas), desired)...)
}

// unnamedReplicas stand for pods that are wanted, and whose names are not known.
func unnamedReplicas(of string, present, desired int) []cluster.Replica {
	var replicas []cluster.Replica
	for i := range min(desired-present, maxMissingListed) {
		replicas = append(replicas, cluster.Replica{Name: of + " replica " + strconv.Itoa(desired-i)})
	}
	return replicas
}

func rankByHealth(pod *cluster.Pod) int {
	switch {
	case pod.Healthy():
		return 0
	case !pod.Terminating():
		return 1
	}
	return 2
}
