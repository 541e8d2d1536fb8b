package group

import (
	"slices"
	"strconv"
	"strings"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// addPodSet gives a pod set to the controller of its pods. One that has lost
// every pod is a controller all the same, if they had data.
func (x *controllerIndex) addPodSet(set *cluster.PodSet) {
	if len(set.Wanted) == 0 || set.Terminating() {
		return
	}
	first := set.Wanted[0]
	key := controllerKey{set.Ref(), x.configuredFor(set.Namespace, first.Labels)}
	c := x.others[key]
	if c == nil && len(first.Claims) > 0 {
		c = &controller{Ref: set.Ref(), uid: set.UID, configured: key.configured, stateful: true}
		x.all = append(x.all, c)
	}
	if c != nil {
		c.podSet = set
	}
}

// replicasOfPodSet leaves out the pods that are leaving after a scale-down, and
// those that the configuration puts in another workload.
func (b *builder) replicasOfPodSet(c *controller) []cluster.Replica {
	var replicas []cluster.Replica
	for _, wanted := range c.podSet.Wanted {
		i := slices.IndexFunc(c.pods, func(pod *cluster.Pod) bool { return pod.Name == wanted.Name })
		switch {
		case i >= 0:
			replicas = append(replicas, cluster.Replica{Name: wanted.Name, Pod: c.pods[i], Claims: c.pods[i].Claims})
		case b.configuredFor(c.Namespace, wanted.Labels) == c.configured:
			replicas = append(replicas, cluster.Replica{Name: wanted.Name, Claims: wanted.Claims})
		}
	}
	return replicas
}

// missingFromUnreadPodSet works out which pods are missing from a pod set that
// is not in the Snapshot. A claim without a pod may be left from a scale-down,
// so it counts only while a PodDisruptionBudget needs every pod that there is.
func (b *builder) missingFromUnreadPodSet(c *controller) []cluster.Replica {
	sibling := c.pods[0]
	if b.catalog.ModelOf(c.owner().Kind) != systems.PodSetModel || len(sibling.Claims) == 0 || !b.budgetNeedsEveryPod(sibling) {
		return nil
	}
	// A claim's name ends in its pod's, which is the set's name and a number.
	volume, isNamedByPod := strings.CutSuffix(sibling.Claims[0], sibling.Name)
	if !isNamedByPod {
		return nil
	}
	var missing []cluster.Replica
	for _, claim := range b.snapshot.ClaimsIn(c.Namespace) {
		number, isOfSet := strings.CutPrefix(claim.Name, volume+c.owner().Name+"-")
		if !isOfSet || claim.Terminating() {
			continue
		}
		name := strings.TrimPrefix(claim.Name, volume)
		hasPod := slices.ContainsFunc(b.w.Pods, func(pod *cluster.Pod) bool { return pod.Name == name })
		if _, err := strconv.Atoi(number); err == nil && !hasPod {
			missing = append(missing, cluster.Replica{Name: name, Claims: []string{claim.Name}})
		}
	}
	slices.SortFunc(missing, func(a, b cluster.Replica) int { return strings.Compare(a.Name, b.Name) })
	return missing
}

func (g *gatherer) budgetNeedsEveryPod(pod *cluster.Pod) bool {
	return slices.ContainsFunc(g.snapshot.BudgetsIn(pod.Namespace), func(budget *cluster.Budget) bool {
		needsEveryPod := budget.ExpectedPods > 0 && budget.DesiredHealthy >= budget.ExpectedPods
		return needsEveryPod && budget.Selector.Matches(pod.Labels)
	})
}
