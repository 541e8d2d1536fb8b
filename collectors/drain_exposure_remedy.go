package collectors

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
)

// proposal is one PodDisruptionBudget that would keep some groups up.
type proposal struct {
	*Input
	workload *cluster.Workload
	groups   []*cluster.Group
	members  []cluster.Replica
	isMember map[string]bool
	// existing are the budgets that select a member now.
	existing []*disruption.Budget
}

// budgetRemedy says how to give each exposed group a budget that keeps it up.
func (in *Input) budgetRemedy(w *cluster.Workload, exposures []*disruption.Harm) finding.Remedy {
	var remedy finding.Remedy
	var covered []*cluster.Group
	var names []string
	for _, exposure := range exposures {
		if !slices.Contains(covered, exposure.Group) {
			p := in.propose(w, exposure.Group)
			name := p.freeName(names)
			remedy = remedy.And(p.remedy(name))
			covered, names = append(covered, p.groups...), append(names, name)
		}
	}
	return remedy
}

// propose takes in every group that shares a member or a budget with the first,
// since a pod under two budgets can never be evicted.
func (in *Input) propose(w *cluster.Workload, first *cluster.Group) *proposal {
	p := &proposal{Input: in, workload: w, isMember: map[string]bool{}}
	var others []*cluster.Group
	for i := range w.Groups {
		if g := &w.Groups[i]; g != first {
			others = append(others, g)
		}
	}
	p.takeIn(first)
	for {
		i := slices.IndexFunc(others, p.isEntangled)
		if i < 0 {
			return p
		}
		p.takeIn(others[i])
		others = slices.Delete(others, i, i+1)
	}
}

func (p *proposal) takeIn(g *cluster.Group) {
	p.groups = append(p.groups, g)
	known := len(p.members)
	for _, member := range g.Members {
		if !p.isMember[member.Name] {
			p.isMember[member.Name], p.members = true, append(p.members, member)
		}
	}
	if len(p.members) > known {
		p.existing = p.BudgetsOver(p.members)
	}
}

func (p *proposal) isEntangled(g *cluster.Group) bool {
	return slices.ContainsFunc(g.Members, func(r cluster.Replica) bool { return p.isMember[r.Name] }) ||
		slices.ContainsFunc(p.BudgetsOver(g.Members), func(b *disruption.Budget) bool { return slices.Contains(p.existing, b) })
}

func (p *proposal) remedy(name string) finding.Remedy {
	spare, caution := p.spare()
	return caution.And(p.replaceOrChange(name, spare))
}

func (p *proposal) replaceOrChange(name string, spare int) finding.Remedy {
	namespace, needed := p.workload.Namespace, len(p.members)-spare
	if len(p.existing) == 1 && p.selectsEveryMember(p.existing[0]) {
		only := budget{p.existing[0]}
		return only.change("Let the PodDisruptionBudget allow only "+finding.Plural(spare, "disruption"),
			fmt.Sprintf(`{"spec":{"maxUnavailable":null,"minAvailable":%d}}`, only.Full-spare))
	}
	wanted := fmt.Sprintf("one PodDisruptionBudget with minAvailable: %d over pods %s", needed, finding.List(replicaNames(p.members)))
	if i := slices.IndexFunc(p.existing, p.mustStay); i >= 0 {
		return finding.Advise(fmt.Sprintf("The group needs %s. That would overlap %s and hang every drain, so first take these pods out of it, at its source:",
			wanted, p.existing[i].Name), budget{p.existing[i]}.edit())
	}
	selector := p.selector()
	if selector == nil {
		return finding.Advise(fmt.Sprintf("The group needs %s, and no other budget over them. Their labels do not tell them from other pods, so first give them one that does:",
			wanted), editCommand(p.workload, p.members[0]))
	}
	create := finding.Kubectl(namespace, "create", "poddisruptionbudget", name, "--selector", selector.String(), "--min-available", strconv.Itoa(needed))
	if p.existing == nil {
		return finding.Advise("Create a PodDisruptionBudget, and change its minAvailable whenever you scale the group:", create)
	}
	return finding.Advise("While no drain is running, put one PodDisruptionBudget over the whole group in place of what it has. Do the same at the source, or the old will come back and overlap it:",
		finding.Kubectl(namespace, append([]string{"delete", "pdb"}, budgetNames(p.existing)...)...), create)
}

// spare returns how many pods the budget should let go. That is one, unless a
// node has more that cannot leave it: its drain ends only if they may all be away.
func (p *proposal) spare() (spare int, caution finding.Remedy) {
	canLeave := func(member cluster.Replica) bool { return pinningClaim(p.Input, p.workload, member) == nil }
	crowds := p.Placement.Crowds(p.workload.Namespace, slices.DeleteFunc(slices.Clone(p.members), canLeave))
	if len(crowds) == 0 {
		return 1, ""
	}
	most := len(crowds[0].Replicas)
	cannotSpare := func(g *cluster.Group) bool { return !g.UpWithoutAny(most) }
	if most > 1 && slices.ContainsFunc(p.groups, cannotSpare) {
		return 1, finding.Advise(fmt.Sprintf("Pods %s cannot leave node %s, so this budget will hang its drain until they are on different nodes.",
			finding.List(replicaNames(crowds[0].Replicas)), crowds[0].Node))
	}
	return most, ""
}

func (p *proposal) selectsEveryMember(b *disruption.Budget) bool {
	return !slices.ContainsFunc(p.members, func(r cluster.Replica) bool { return r.Healthy() && !b.Selector.Matches(r.Pod.Labels) })
}

// mustStay is true of a budget that its operator would create again, or that
// protects another workload too.
func (p *proposal) mustStay(b *disruption.Budget) bool {
	return b.Owner().Kind != "" || slices.ContainsFunc(b.Members, func(m disruption.Member) bool { return m.Workload != p.workload })
}

// freeName returns a name that no budget which stays has, nor an earlier proposal.
func (p *proposal) freeName(taken []string) string {
	isTaken := func(name string) bool {
		exists := p.Snapshot.Budget(p.workload.Namespace, name) != nil
		return slices.Contains(taken, name) || (exists && !slices.Contains(budgetNames(p.existing), name))
	}
	name := p.workload.Name
	for n := 2; isTaken(name); n++ {
		name = p.workload.Name + "-" + strconv.Itoa(n)
	}
	return name
}

// selector returns one that selects the members and no other pod, or nil. It
// prefers the StatefulSets' own selectors, since those can never change.
func (p *proposal) selector() labels.Selector {
	var ofSets, ofPods []cluster.Labels
	for _, member := range p.members {
		if member.Set != nil {
			ofSets = append(ofSets, member.Set.Selector)
		}
		if own := member.Labels(); own != "" {
			ofPods = append(ofPods, own)
		}
	}
	for _, selector := range []labels.Selector{selectorOf(ofSets, true), selectorOf(ofSets, false), selectorOf(ofPods, true)} {
		if !selector.Empty() && p.selectsJustMembers(selector) {
			return selector
		}
	}
	return nil
}

func (p *proposal) selectsJustMembers(selector labels.Selector) bool {
	stays := func(pod *cluster.Pod) bool { return pod != nil && !pod.Terminating() && !pod.Finished() }
	isMissed := func(member cluster.Replica) bool { return stays(member.Pod) && !selector.Matches(member.Pod.Labels) }
	isStranger := func(pod *cluster.Pod) bool { return stays(pod) && !p.isMember[pod.Name] }
	return !slices.ContainsFunc(p.members, isMissed) && !slices.ContainsFunc(p.Placement.PodsMatching(p.workload.Namespace, selector), isStranger)
}

// selectorOf requires each lasting label that all the sets have. With
// onlyShared, it leaves out those whose values differ.
func selectorOf(sets []cluster.Labels, onlyShared bool) labels.Selector {
	selector := labels.NewSelector()
	if sets == nil {
		return selector
	}
	for key := range sets[0].All() {
		values, everywhere := map[string]bool{}, true
		for _, set := range sets {
			value, has := set.Lookup(key)
			values[value], everywhere = true, everywhere && has
		}
		if !everywhere || changesWithRollout(key) || (onlyShared && len(values) > 1) {
			continue
		}
		operator := selection.In
		if len(values) == 1 {
			operator = selection.Equals
		}
		// A label that no API server would have stored is left out.
		if requirement, err := labels.NewRequirement(key, operator, slices.Sorted(maps.Keys(values))); err == nil {
			selector = selector.Add(*requirement)
		}
	}
	return selector
}

func changesWithRollout(key string) bool {
	return slices.ContainsFunc([]string{"version", "revision", "generation", "hash", "checksum", "chart"}, func(word string) bool {
		return strings.Contains(strings.ToLower(key), word)
	})
}
