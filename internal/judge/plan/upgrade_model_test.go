package plan_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
)

// modelUpgrade takes one group through some waves, with a scheduler and an order of evictions
// that are random. It shares no code with the simulator.
//
// A node is a letter, and its replacement is the capital. Zones alternate along the alphabet.
type modelUpgrade struct {
	*seededGroup
	guarded bool
	random  *rand.Rand
	// at has the node of each member.
	at, nodes, cordoned []byte
}

// noNode is the place of a member that is Pending.
const noNode = 0

// upgrade returns the first harm that comes to the group.
func (c *seededCluster) upgrade(random *rand.Rand, g *seededGroup, waves []v1.Wave) v1.CostKind {
	u := &modelUpgrade{seededGroup: g, guarded: c.guarded, random: random, nodes: []byte(c.nodes)}
	for _, member := range g.members {
		u.at = append(u.at, member.node)
	}
	for _, wave := range waves {
		names := strings.Join(wave.Nodes, "")
		if u.cordoned = []byte(names); c.replaces {
			u.nodes = append(u.nodes, strings.ToUpper(names)...)
		}
		if harm := u.drain(); harm != "" {
			return harm
		}
		if c.replaces {
			u.nodes = slices.DeleteFunc(u.nodes, u.isCordoned)
		}
		u.cordoned = nil
		if u.schedule(); slices.Contains(u.at, noNode) {
			return v1.CostLost
		}
	}
	return ""
}

func (u *modelUpgrade) isCordoned(node byte) bool { return slices.Contains(u.cordoned, node) }

func (u *modelUpgrade) drain() v1.CostKind {
	waiting := slices.DeleteFunc(u.random.Perm(len(u.at)), func(i int) bool { return !u.isCordoned(u.at[i]) })
	if u.guarded {
		slices.SortStableFunc(waiting, func(a, b int) int { return min(len(u.refuges(b)), 1) - min(len(u.refuges(a)), 1) })
	}
	var away, settling []int
	for len(waiting) > 0 {
		var starting, held []int
		for _, i := range waiting {
			if u.holds(i, away) {
				held = append(held, i)
				continue
			}
			u.at[i], away = noNode, append(away, i)
			starting = append(starting, u.schedule()...)
		}
		switch {
		case len(held) == len(waiting):
			return v1.CostHang
		case len(u.members) > 1 && !u.staysUp(slices.Concat(away, settling)):
			return v1.CostOutage
		case u.settles && !u.guarded:
			settling = append(settling, starting...)
		}
		waiting, away = held, slices.DeleteFunc(away, func(i int) bool { return u.at[i] != noNode })
	}
	return ""
}

func (u *modelUpgrade) holds(i int, away []int) bool {
	underBudget := slices.DeleteFunc(slices.Clone(away), func(j int) bool { return u.budget == "set" && u.members[j].set != u.members[i].set })
	leaveTogether := u.tolerates != "minority" && u.tolerates != "all-but-one" && u.staysUp(append(slices.Clone(away), i))
	return (u.budget != "" && len(underBudget) >= u.slack) || (u.guarded && len(away) > 0 && !leaveTogether)
}

// schedule gives nodes to the members that are Pending, for as long as any fits, and returns those.
func (u *modelUpgrade) schedule() []int {
	for _, i := range u.random.Perm(len(u.at)) {
		if u.at[i] != noNode {
			continue
		}
		if places := u.refuges(i); len(places) > 0 {
			u.at[i] = places[u.random.IntN(len(places))]
			return append(u.schedule(), i)
		}
	}
	return nil
}

// refuges returns the nodes on which a member could start now.
func (u *modelUpgrade) refuges(i int) []byte {
	member, peers := u.members[i], slices.Delete(slices.Clone(u.at), i, i+1)
	return slices.DeleteFunc(slices.Clone(u.nodes), func(node byte) bool {
		like := rune(node)
		if !member.pinned {
			like = unicode.ToLower(like)
		}
		return !strings.ContainsRune(member.homes, like) || u.isCordoned(node) || (u.apart && slices.Contains(peers, node)) || u.skews(peers, node)
	})
}

// skews reports whether a node's domain has too many more of some peers than another.
func (u *modelUpgrade) skews(peers []byte, node byte) bool {
	counts := func(node byte) bool { return node != noNode && (!u.honorsTaints || !u.isCordoned(node)) }
	beside := func(node byte) (count int) {
		for _, peer := range peers {
			if counts(peer) && (peer == node || (u.spreadsOver == corev1.LabelTopologyZone && peer%2 == node%2)) {
				count++
			}
		}
		return count
	}
	isFarEmptier := func(other byte) bool { return counts(other) && beside(node)+1-beside(other) > u.maxSkew }
	return u.spreadsOver != "" && slices.ContainsFunc(u.nodes, isFarEmptier)
}

// domainOf is a member's StatefulSet if the group has several, and else its zone.
func (g *seededGroup) domainOf(i int) string {
	if g.members[0].set != g.members[len(g.members)-1].set {
		return g.members[i].set
	}
	return strconv.Itoa(int(g.members[i].node % 2))
}

func (g *seededGroup) staysUp(down []int) bool {
	size := len(g.members)
	switch g.tolerates {
	case "minority":
		return 2*len(down) < size
	case "all-but-one":
		return len(down) < size
	case "one-domain":
		all, hit := map[string]bool{}, map[string]bool{}
		for i := range g.members {
			all[g.domainOf(i)] = true
		}
		for _, i := range down {
			hit[g.domainOf(i)] = true
		}
		return len(down) < size && (len(down) <= 1 || (len(all) >= 3 && len(hit) == 1))
	}
	most, _ := strconv.Atoi(g.tolerates)
	return len(down) <= most && len(down) < size
}
