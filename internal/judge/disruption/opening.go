package disruption

import (
	"cmp"
	"slices"
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/health"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
	"github.com/holdpoint/holdpoint/internal/systems"
	"github.com/holdpoint/holdpoint/internal/systems/platform"
)

// How long a pod may stay on a cordoned node, unless its definition says. A
// cordon starts a switchover within seconds; the rest wait for an eviction, and
// then for a restart or a copy.
const (
	switchoverWithin = 30 * time.Second
	departureWithin  = 20 * time.Minute
)

// Opening is an operator's way of getting pods past a budget, and why it does not work now.
type Opening struct {
	*systems.Budget
	Unmet Unmet

	// The rest is set as Unmet calls for.
	Operator health.Liveness
	System   *health.System
	Stranded *Departure
	// Awaited are the control-plane nodes whose pod is missing.
	Awaited []string
	Machine *cluster.VirtualMachine
	Volumes []string
}

// Unmet is the condition of an opening that does not hold.
type Unmet int

// The conditions.
const (
	OperatorDead Unmet = iota
	OperatorPaused
	// NoStandby: no Ready replica is on another schedulable node.
	NoStandby
	// Outstayed: the pod is still there long after the cordon.
	Outstayed
	NoHelper
	// HelperUnseen: the helper may run in a namespace that was not read.
	HelperUnseen
	NotMigratable
	NowhereToMigrate
	NoOtherNode
	NoHelperOnNode
	// LastCopy: the node has the last healthy copy of some Volumes.
	LastCopy
	// NoCordon: the platform closes a node in a way that the operator does not notice.
	NoCordon
	// Unseen: the API does not show all that the opening rests on.
	Unseen
	// NotYet: the operator opens the budget once the system is well again.
	NotYet
	ControlPlaneAway
)

// A condition returns nil if it holds, and otherwise the hang as it then is.
type condition func(v *View, hang Harm, rule *systems.Budget) *Harm

// conditionsOf lists what must hold for an operator to end a hang. It returns false
// for a hang that the opening does nothing about.
func conditionsOf(opening systems.Opening, cause Cause) (conditions []condition, applies bool) {
	switch opening {
	case systems.OpensOnSwitchover:
		return []condition{operatorActs, hasStandby, leavesInTime, allShows}, cause != Deadlocked
	case systems.OpensOnHelper:
		return []condition{operatorActs, leavesInTime, helperRuns, allShows}, cause == Closed
	case systems.OpensOnMigration:
		if cause == MustMigrate {
			return []condition{isMigratable, canMigrate, leavesInTime}, true
		}
		return []condition{operatorActs, canMigrate, leavesInTime, allShows}, true
	case systems.OpensOnHandover:
		return []condition{operatorActs, hasOtherNode, helperRunsOnNode, holdsNoLastCopy, leavesInTime, isCordoned, copiesShow}, true
	case systems.OpensOnCompletion:
		return []condition{allShows}, true
	case systems.OpensOnFirstEviction:
		return []condition{operatorActs, allShows}, cause == Deadlocked
	case systems.OpensOnRecovery:
		return []condition{systemRecovers}, cause == Closed
	case systems.OpensOnOtherDomain:
		return []condition{otherDomainReturns}, true
	case systems.OpensOnControlPlane:
		return []condition{controlPlaneIsWhole}, true
	}
	return nil, false
}

// openingOf returns the way in which an operator takes a pod past a closed budget once
// a drain has begun, or "".
func (v *View) openingOf(b *Budget, m Member) systems.Opening {
	if m.Pod == nil {
		return ""
	}
	byDrain := []systems.Opening{systems.OpensOnSwitchover, systems.OpensOnHelper, systems.OpensOnMigration, systems.OpensOnHandover}
	if rule := v.Systems.Explain(b.Budget, m.Workload, m.Pod); rule != nil && slices.Contains(byDrain, rule.OpensOn) {
		return rule.OpensOn
	}
	return ""
}

// unlessItOpens returns what is left of a hang once the operators have done what they
// can. There is one part for each workload and opening, since what gets one pod
// past a budget says nothing of the others.
func (v *View) unlessItOpens(hang Harm) []Harm {
	var left []Harm
	for w, pods := range ByWorkload(hang.Pods) {
		var rules []*systems.Budget
		byRule := map[*systems.Budget][]Member{}
		for _, m := range pods {
			var rule *systems.Budget
			if hang.Budget != nil && m.Pod != nil {
				rule = v.Systems.Explain(hang.Budget.Budget, w, m.Pod)
			}
			if byRule[rule] == nil {
				rules = append(rules, rule)
			}
			byRule[rule] = append(byRule[rule], m)
		}
		for _, rule := range rules {
			part := hang
			part.Workload, part.Pods = w, byRule[rule]
			if hang.Deadlock == nil {
				part.hold(part.Pods)
			}
			left = append(left, v.afterOpening(part, rule)...)
		}
	}
	return left
}

// afterOpening returns the hang as an operator leaves it, or none.
func (v *View) afterOpening(hang Harm, rule *systems.Budget) []Harm {
	// No operator gets round a budget that cannot be computed.
	if rule == nil || hang.Cause == Uncomputable || hang.Cause == Unobserved {
		return []Harm{hang}
	}
	// Where the machine's resource was read, that has the answer.
	if hang.Cause != MustMigrate && v.machines()[hang.Pods[0].OwnerRef()] != nil {
		return nil
	}
	conditions, applies := conditionsOf(rule.OpensOn, hang.Cause)
	if !applies {
		return []Harm{hang}
	}
	for _, holds := range conditions {
		if h := holds(v, hang, rule); h != nil {
			return []Harm{*h}
		}
	}
	return nil
}

func unmet(hang Harm, opening Opening) *Harm {
	hang.Opening = &opening
	return &hang
}

func operatorActs(v *View, hang Harm, rule *systems.Budget) *Harm {
	operator, system := v.Health.OperatorOf(rule.Definition(), hang.Workload.Namespace), v.Health.Of(hang.Workload)
	switch {
	case operator.Dead:
		return unmet(hang, Opening{Budget: rule, Unmet: OperatorDead, Operator: operator})
	case system != nil && system.Paused():
		return unmet(hang, Opening{Budget: rule, Unmet: OperatorPaused, System: system})
	}
	return nil
}

func hasStandby(v *View, hang Harm, rule *systems.Budget) *Harm {
	if hang.Workload.Desired == 1 && rule.MovesLonePrimary {
		return nil
	}
	for _, replica := range hang.Workload.Replicas {
		switch node := v.Snapshot.Node(replica.Node()); {
		case replica.Node() == hang.Pods[0].Node:
		case !replica.Healthy(), replica.Behind():
			hang.Down = append(hang.Down, replica)
		case node == nil || !placement.Draining(node):
			return nil
		default:
			hang.AwaitsCordon = true
		}
	}
	return unmet(hang, Opening{Budget: rule, Unmet: NoStandby})
}

// leavesInTime fails once a pod has outstayed a cordon, whatever any status says.
func leavesInTime(v *View, hang Harm, rule *systems.Budget) *Harm {
	late := slices.DeleteFunc(slices.Clone(hang.Pods), func(m Member) bool { return !v.hasOutstayedCordon(m, rule) })
	if len(late) == 0 {
		return nil
	}
	hang.hold(late)
	hang.AwaitsCordon = false
	return unmet(hang, Opening{Budget: rule, Unmet: Outstayed})
}

func (v *View) hasOutstayedCordon(m Member, rule *systems.Budget) bool {
	node := v.Snapshot.Node(m.Node)
	if node == nil || !placement.Draining(node) || m.Terminating() {
		return false
	}
	isSwitchover, within := rule.OpensOn == systems.OpensOnSwitchover, departureWithin
	if isSwitchover {
		within = switchoverWithin
	}
	cordoned := DrainingSince(node)
	// With no time to go by, the cordon may be a moment old and the eviction still
	// to come. Only a switchover needs no eviction.
	if cordoned.IsZero() {
		return isSwitchover
	}
	return v.Clock(m.Namespace).Passed(cordoned.Add(cmp.Or(time.Duration(rule.Within), within)))
}

// helperRuns takes the helper's Ready pods for its webhook.
func helperRuns(v *View, hang Harm, rule *systems.Budget) *Harm {
	switch {
	case v.helpersFor(rule.Helper, hang.Workload.Namespace) != nil:
		return nil
	case v.Snapshot.SeesEveryNamespace(), v.helpers()[rule.Helper.String()] != nil:
		return unmet(hang, Opening{Budget: rule, Unmet: NoHelper})
	}
	hang.Certain = false
	return unmet(hang, Opening{Budget: rule, Unmet: HelperUnseen})
}

// helpersFor returns the Ready pods of a definition's helper that watch a namespace, or nil.
func (v *View) helpersFor(helper systems.Selector, namespace string) []*cluster.Pod {
	if !helper.IsSet() {
		return nil
	}
	var watching []*cluster.Pod
	for _, pod := range v.helpers()[helper.String()] {
		if systems.HelperWatches(pod, namespace) {
			watching = append(watching, pod)
		}
	}
	return watching
}

func (v *View) findHelpers() map[string][]*cluster.Pod {
	running := map[string][]*cluster.Pod{}
	for _, helper := range v.Systems.Helpers() {
		for _, pod := range v.Snapshot.Pods() {
			if pod.Healthy() && helper.Selects(&pod.Labels) {
				running[helper.String()] = append(running[helper.String()], pod)
			}
		}
	}
	return running
}

func isMigratable(v *View, hang Harm, rule *systems.Budget) *Harm {
	if machine := v.machines()[hang.Pods[0].OwnerRef()]; machine.WhyNotMigratable != "" {
		return unmet(hang, Opening{Budget: rule, Unmet: NotMigratable, Machine: machine})
	}
	return nil
}

func canMigrate(v *View, hang Harm, rule *systems.Budget) *Harm {
	d := v.Foresee(hang.Pods[0])
	if d.Certainty < AwaitsOtherNode {
		return nil
	}
	hang.AwaitsCordon = d.Certainty == AwaitsOtherNode
	return unmet(hang, Opening{Budget: rule, Unmet: NowhereToMigrate, Stranded: d})
}

func hasOtherNode(v *View, hang Harm, rule *systems.Budget) *Harm {
	if v.Snapshot.OneNode() {
		return unmet(hang, Opening{Budget: rule, Unmet: NoOtherNode})
	}
	return nil
}

// helperRunsOnNode holds if the input has no helper at all, as it may have left DaemonSets out.
func helperRunsOnNode(v *View, hang Harm, rule *systems.Budget) *Harm {
	helpers := v.helpersFor(rule.Helper, hang.Workload.Namespace)
	if helpers == nil || slices.ContainsFunc(helpers, func(pod *cluster.Pod) bool { return pod.Node == hang.Pods[0].Node }) {
		return nil
	}
	return unmet(hang, Opening{Budget: rule, Unmet: NoHelperOnNode})
}

func holdsNoLastCopy(v *View, hang Harm, rule *systems.Budget) *Harm {
	if volumes := v.Snapshot.LastCopiesOn(hang.Workload.Namespace, hang.Pods[0].Node); len(volumes) > 0 && rule.Helper.IsSet() {
		hang.AwaitsCordon = slices.ContainsFunc(v.Snapshot.Nodes, func(n *cluster.Node) bool { return n.Name != hang.Pods[0].Node && v.DrainUnderWay(n) })
		return unmet(hang, Opening{Budget: rule, Unmet: LastCopy, Volumes: volumes})
	}
	return nil
}

func isCordoned(v *View, hang Harm, rule *systems.Budget) *Harm {
	if v.Platform(hang.Pods[0].Node).Drain.By != platform.ByTaint {
		return nil
	}
	hang.Certain = false
	return unmet(hang, Opening{Budget: rule, Unmet: NoCordon})
}

// copiesShow is allShows for a definition whose copies of volumes may have been read.
func copiesShow(v *View, hang Harm, rule *systems.Budget) *Harm {
	if slices.ContainsFunc(rule.Definition().Resources(), func(r *systems.Resource) bool {
		return r.Hook.Hook().Model == systems.VolumeCopyModel && v.Snapshot.Coverage.Has(r.GroupKind())
	}) {
		return nil
	}
	return allShows(v, hang, rule)
}

func allShows(_ *View, hang Harm, rule *systems.Budget) *Harm {
	if rule.CannotSee == "" {
		return nil
	}
	hang.Certain = false
	return unmet(hang, Opening{Budget: rule, Unmet: Unseen})
}

// systemRecovers never holds: the budget would be open if the system had.
func systemRecovers(v *View, hang Harm, rule *systems.Budget) *Harm {
	if len(hang.Budget.Missing) > 0 {
		hang.Cause, hang.AwaitsCordon = Exhausted, v.cordonExplains(hang.Budget)
	}
	return unmet(hang, Opening{Budget: rule, Unmet: NotYet})
}

func otherDomainReturns(v *View, hang Harm, rule *systems.Budget) *Harm {
	hang.AwaitsCordon = hang.AwaitsCordon || v.Nodes.AnyDraining
	return unmet(hang, Opening{Budget: rule, Unmet: NotYet})
}

// controlPlaneIsWhole ends no hang, but says which nodes the budget waits for.
func controlPlaneIsWhole(v *View, hang Harm, rule *systems.Budget) *Harm {
	var awaited []string
	found, allCordoned := false, true
	for _, node := range v.Snapshot.Nodes {
		hasPod := slices.ContainsFunc(hang.Budget.Members, func(m Member) bool { return m.Node == node.Name && m.Healthy() })
		found = found || node.ControlPlane()
		if node.ControlPlane() && !hasPod {
			awaited, allCordoned = append(awaited, node.Name), allCordoned && placement.Draining(node)
		}
	}
	if found && awaited == nil {
		return &hang
	}
	hang.AwaitsCordon = found && allCordoned
	return unmet(hang, Opening{Budget: rule, Unmet: ControlPlaneAway, Awaited: awaited})
}
