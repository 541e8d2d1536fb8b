package cluster

import (
	"cmp"
	"slices"
	"strconv"
)

// maxMissingListed keeps a set that asks for a billion replicas from
// exhausting memory.
const maxMissingListed = 100

// fillReplicas works out which replicas a workload should have. instances
// names those that its claims vouch for.
func (g *grouper) fillReplicas(w *Workload, instances []string) {
	w.Replicas = make([]Replica, 0, len(w.Pods))
	inSets := 0
	for _, set := range w.Sets {
		slices.SortFunc(set.Pods, byName)
		inSets += len(set.Pods)
		if !set.Terminating() {
			w.Desired += set.Replicas
			w.Replicas = set.appendReplicas(w.Replicas)
		}
	}
	if inSets < len(w.Pods) {
		loose := g.looseReplicas(w, instances)
		w.Desired += len(loose)
		w.Replicas = append(w.Replicas, loose...)
	}
	for i := range w.Replicas {
		node := g.snapshot.Node(w.Replicas[i].Node())
		w.Replicas[i].OnDownNode = node != nil && node.Down
	}
}

func (s *Set) appendReplicas(replicas []Replica) []Replica {
	start := len(replicas)
	for _, pod := range s.Pods {
		if ordinal, ok := s.Ordinal(pod); ok && s.Wants(ordinal) {
			replicas = append(replicas, Replica{Name: pod.Name, Pod: pod, Set: s, Ordinal: ordinal, Claims: pod.Claims})
		}
	}
	byOrdinal := func(a, b Replica) int { return cmp.Compare(a.Ordinal, b.Ordinal) }
	present := replicas[start:]
	slices.SortFunc(present, byOrdinal)
	limit := len(replicas) + min(s.Replicas-len(present), maxMissingListed)
	for ordinal := s.FirstOrdinal; len(replicas) < limit; ordinal++ {
		if _, found := slices.BinarySearchFunc(present, Replica{Ordinal: ordinal}, byOrdinal); !found {
			replicas = append(replicas, s.missingReplica(ordinal))
		}
	}
	slices.SortFunc(replicas[start:], byOrdinal)
	return replicas
}

func (s *Set) missingReplica(ordinal int) Replica {
	replica := Replica{Name: s.PodName(ordinal), Set: s, Ordinal: ordinal, Claims: slices.Clone(s.SharedClaims)}
	for _, template := range s.ClaimTemplates {
		replica.Claims = append(replica.Claims, template.Name+"-"+replica.Name)
	}
	return replica
}

// looseReplicas are those outside StatefulSets. Their number comes from the
// ReplicaSet or the claims where it can, so that losing a pod does not pass
// for scaling down.
func (g *grouper) looseReplicas(w *Workload, instances []string) []Replica {
	var replicas []Replica
	for _, pod := range w.Pods {
		if !pod.Owner().Is("apps", KindStatefulSet) && !pod.Finished() {
			replicas = append(replicas, Replica{Name: pod.Name, Pod: pod, Claims: pod.Claims})
		}
	}
	if len(replicas) == 0 {
		return nil
	}
	if desired, known := g.deploymentSize(replicas); known {
		return resize(replicas, desired, w.Name)
	}
	for _, name := range instances {
		if !slices.ContainsFunc(replicas, func(r Replica) bool { return r.Name == name }) {
			replicas = append(replicas, Replica{Name: name, Claims: []string{name}})
		}
	}
	return replicas
}

// deploymentSize adds up the sizes of the Deployments and bare ReplicaSets
// behind some pods, if every pod has one.
func (g *grouper) deploymentSize(replicas []Replica) (int, bool) {
	sizes := map[Ref]int{}
	for _, replica := range replicas {
		set := g.replicaSetOf(replica.Pod)
		if set == nil {
			return 0, false
		}
		ref, _ := g.deploymentOf(replica.Pod)
		size := set.Replicas
		if size > 0 {
			size = cmp.Or(set.OwnerReplicas, size)
		}
		sizes[ref] = max(sizes[ref], size)
	}
	total := 0
	for _, size := range sizes {
		total += size
	}
	return total, true
}

// resize drops the surge pods, least healthy first, or adds the missing ones.
func resize(replicas []Replica, desired int, workload string) []Replica {
	if len(replicas) > desired {
		slices.SortStableFunc(replicas, func(a, b Replica) int { return cmp.Compare(standing(a.Pod), standing(b.Pod)) })
		return replicas[:desired]
	}
	for i := range min(desired-len(replicas), maxMissingListed) {
		replicas = append(replicas, Replica{Name: workload + " replica " + strconv.Itoa(desired-i)})
	}
	return replicas
}

func standing(pod *Pod) int {
	switch {
	case pod.Healthy():
		return 0
	case !pod.Terminating():
		return 1
	}
	return 2
}

// instancesByClaims finds the instances of CloudNativePG clusters, each of
// which owns its claims for as long as it is meant to exist.
func (g *grouper) instancesByClaims() map[Ref][]string {
	instances := map[Ref][]string{}
	for _, claim := range g.snapshot.Claims {
		if claim.Owner().Is("postgresql.cnpg.io", "Cluster") && !claim.Terminating() {
			if name := claim.Labels.Get("cnpg.io/instanceName"); name != "" {
				instances[claim.OwnerRef()] = append(instances[claim.OwnerRef()], name)
			}
		}
	}
	for _, names := range instances {
		slices.Sort(names)
	}
	return instances
}
