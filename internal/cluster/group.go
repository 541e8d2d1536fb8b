package cluster

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/holdpoint/holdpoint/internal/finding"
)

// The annotations with which an owner describes a group.
const (
	GroupAnnotation     = "holdpoint.io/group"
	ToleratesAnnotation = "holdpoint.io/tolerates"
	SettleAnnotation    = "holdpoint.io/settle"
)

// Group is replicas that stand in for one another. A replica can be in several.
type Group struct {
	// Name completes "the replicas of ...". It is empty for a workload's only group.
	Name    string
	Desired int
	Members []Replica
	// Down are those of Members that are not healthy.
	Down      []Replica
	Tolerates Tolerance
	// Assumed is true when no definition, sign or owner says what the group tolerates.
	Assumed bool
	// Settles is true when a member that has turned Ready needs more time before
	// it can be counted on, which no PodDisruptionBudget waits for.
	Settles bool

	// Rebuilds is true when a member may lose its claims, because the others
	// hold the same data. While it is false no claim is deleted.
	Rebuilds bool
	// WhyNoRebuild explains a false Rebuilds.
	WhyNoRebuild string
	// Replace says how the system replaces a member. It is nil if that is not known.
	Replace func(pod string) finding.Remedy
}

// Tolerance is how many of a group's members may be down while the group is
// up. The zero value is all but one.
type Tolerance struct {
	rule  string
	count int
}

const (
	ruleAllButOne = ""
	ruleMinority  = "minority"
	ruleOneDomain = "one-domain"
	ruleCount     = "count"
)

// Minority is the tolerance of members that vote.
func Minority() Tolerance { return Tolerance{rule: ruleMinority} }

// OneMember is the tolerance of a group that can spare exactly one.
func OneMember() Tolerance { return Tolerance{rule: ruleCount, count: 1} }

// Votes reports whether the group needs a majority.
func (t Tolerance) Votes() bool { return t.rule == ruleMinority }

// AllButOne reports whether any one member keeps the group up.
func (t Tolerance) AllButOne() bool { return t.rule == ruleAllButOne }

// ByDomain reports whether a whole rack or zone may be down.
func (t Tolerance) ByDomain() bool { return t.rule == ruleOneDomain }

func (t Tolerance) String() string {
	switch t.rule {
	case ruleAllButOne:
		return "all-but-one"
	case ruleCount:
		return strconv.Itoa(t.count)
	}
	return t.rule
}

// UnmarshalText reads what String writes.
func (t *Tolerance) UnmarshalText(text []byte) error {
	for _, named := range []Tolerance{{rule: ruleMinority}, {rule: ruleOneDomain}, {rule: ruleAllButOne}} {
		if string(text) == named.String() {
			*t = named
			return nil
		}
	}
	count, err := strconv.Atoi(string(text))
	if err != nil || count < 1 {
		return fmt.Errorf("%.64q is not minority, one-domain, all-but-one or a number from 1 up", text)
	}
	*t = Tolerance{rule: ruleCount, count: count}
	return nil
}

// Has reports whether the replica of this name is a member.
func (g *Group) Has(name string) bool {
	return slices.ContainsFunc(g.Members, func(r Replica) bool { return r.Name == name })
}

// Absence sums up members that are down at one time, so that to ask about one more
// costs the same however many there are. The zero value is nobody.
type Absence struct {
	members int
	// domain is "" unless they all share one.
	domain string
}

// Len returns the number of members.
func (a Absence) Len() int { return a.members }

// With returns the absence of these members too.
func (a Absence) With(members ...Replica) Absence {
	for i := range members {
		if a.members == 0 {
			a.domain = members[i].Domain
		} else if a.domain != members[i].Domain {
			a.domain = ""
		}
		a.members++
	}
	return a
}

// Survives reports whether the group is up while these members, and no others
// of Members, are down.
func (g *Group) Survives(down Absence) bool {
	up := len(g.Members) - down.members
	absent := g.Desired - up
	switch {
	case up <= 0:
		return false
	case g.Tolerates.rule == ruleMinority:
		return 2*up > g.Desired
	case g.Tolerates.rule == ruleCount:
		return absent <= g.Tolerates.count
	case g.Tolerates.rule == ruleOneDomain:
		return absent <= 1 || ((down.members == 0 || down.domain != "") && g.hasThreeDomains())
	}
	return true
}

// UpWithout is Survives for a list of members.
func (g *Group) UpWithout(down []Replica) bool { return g.Survives(Absence{}.With(down...)) }

// UpWithoutAny is Survives for so many members, whichever they are.
func (g *Group) UpWithoutAny(count int) bool { return g.Survives(Absence{members: count}) }

// Guessed reports whether the group is taken to need several members without proof.
func (g *Group) Guessed() bool { return g.Assumed && !g.Tolerates.AllButOne() }

// Allows reports whether these members may be away at one time on purpose.
// Members leave one at a time, however many the group could lose, unless its
// tolerance names a number or a domain.
func (g *Group) Allows(away Absence) bool {
	leaveTogether := g.Tolerates.rule == ruleCount || g.Tolerates.rule == ruleOneDomain
	return away.members <= 1 || (leaveTogether && g.Survives(away))
}

// MayBeDownTogether is Allows for a list of members.
func (g *Group) MayBeDownTogether(members []Replica) bool {
	return g.Allows(Absence{}.With(members...))
}

// Crowded reports whether these members are too many for one node: the group
// cannot spare them, or they are half of a group that says no more of itself.
func (g *Group) Crowded(members []Replica) bool {
	if len(members) < 2 {
		return false
	}
	return !g.UpWithout(members) || (g.Tolerates.AllButOne() && 2*len(members) >= g.Desired)
}

// hasThreeDomains decides whether a domain can be spared: of two, each holds
// half of the copies, and one holds them all.
func (g *Group) hasThreeDomains() bool {
	var domains []string
	for _, member := range g.Members {
		if member.Domain != "" && !slices.Contains(domains, member.Domain) {
			domains = append(domains, member.Domain)
		}
		if len(domains) == 3 {
			return true
		}
	}
	return false
}

// DescribeNeed completes "the group ...".
func (g *Group) DescribeNeed() string {
	switch {
	case g.Guessed():
		return "is assumed to spare only 1 member"
	case g.Tolerates.rule == ruleMinority:
		return fmt.Sprintf("needs a majority, %d of its %d members", g.Desired/2+1, g.Desired)
	case g.Tolerates.rule == ruleCount:
		return "can spare " + finding.Plural(g.Tolerates.count, "member")
	case g.Tolerates.rule == ruleOneDomain && g.hasThreeDomains():
		return "can spare the members of one rack or zone"
	case g.Tolerates.rule == ruleOneDomain:
		return "can spare 1 member, as it has fewer than three racks or zones"
	}
	return "needs one member"
}

// Of returns " of NAME" for a sentence about a named group, and otherwise "".
func (g *Group) Of() string {
	if g.Name == "" {
		return ""
	}
	return " of " + g.Name
}

// HasClaims reports whether any member keeps data on a claim.
func (g *Group) HasClaims() bool {
	return slices.ContainsFunc(g.Members, func(r Replica) bool { return len(r.Claims) > 0 })
}

// KeepsData reports whether any member keeps data, on a claim or in a hostPath.
func (g *Group) KeepsData() bool { return slices.ContainsFunc(g.Members, Replica.KeepsData) }
