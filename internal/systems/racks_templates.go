package systems

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/systems/racks"
)

// Lag returns how the racks' templates differ from one another, and from the spec.
func (s Racked) Lag() []Match {
	if s.Terminating() {
		return nil
	}
	return append(s.skew(), s.unapplied()...)
}

// unfinished starts a state that only a rollout can end. While one is under way, the
// remedy is to keep it moving.
func (s Racked) unfinished(is StateName, advice finding.Remedy) Match {
	if rollout := s.Agenda().Rollout(); len(rollout.Current) > 0 {
		return s.awaiting(is, rollout, rollout.Current[0])
	}
	// With the operator idle, a pod that moves or upkeep that advances is no
	// progress. But it can look idle for a moment between two racks.
	const betweenRacks = 2 * time.Minute
	began := cluster.Latest(s.LastProgress(s.Newest()), s.LastDone)
	idle := s.Clock.Passed(began.Add(betweenRacks)) && !slices.ContainsFunc(s.Workload.Replicas, cluster.Replica.Outdated)
	return Match{State: State{Is: is}, Began: began, Advice: advice, Idle: idle}
}

func (s Racked) skew() []Match {
	if s.Skew() == 0 {
		return nil
	}
	match := s.unfinished(Skewed, s.Operator.SkewRemedy(s.Cluster))
	var sides, fields []string
	for _, alike := range s.Templates {
		sides = append(sides, rackList(alike))
	}
	for _, difference := range s.Differences() {
		match.Evidence = append(match.Evidence, describeDifference(difference))
		if name := fieldName(difference); !slices.Contains(fields, name) {
			fields = append(fields, name)
		}
	}
	match.Evidence = append(match.Evidence, s.Remarks...)
	match.Message = fmt.Sprintf("The racks run %d different templates (%s), which differ in %s",
		len(sides), strings.Join(sides, " against "), finding.List(fields))
	if rack := s.Checkpoint(); rack != nil {
		match.Message += "; the spec stops the rollout at " + rack.Name
		match.Advice, match.OncePodsAreUp = s.Operator.CanaryRemedy(s.Cluster), ""
		if match.Idle, match.OnPurpose = false, !rack.Ailing(); rack.Ailing() {
			match.OncePodsAreUp = s.Operator.BadTemplateAdvice()
		}
	}
	match.Message += "."
	return []Match{match}
}

func fieldName(d racks.Difference) string {
	if d.Field == "" {
		return "container " + d.Container
	}
	return strings.TrimSpace(d.Container + " " + d.Field)
}

// describeDifference gives each side its racks, and takes no side for right.
// It can show no value but an image, as no other is kept.
func describeDifference(d racks.Difference) string {
	set := len(slices.DeleteFunc(slices.Clone(d.Sides), func(side racks.Side) bool { return side.Unset }))
	var parts []string
	values := 0
	for i, side := range d.Sides {
		var value string
		switch {
		case side.Unset:
			value = "absent"
		case side.Image != "":
			value = side.Image
		case set == 1:
			value = "present"
		case values == 0:
			value, values = "has one value", 1
		default:
			value = "a different value"
		}
		if i == 0 {
			value = fieldName(d) + " " + value
		}
		parts = append(parts, rackList(side.Racks)+": "+value)
	}
	return strings.Join(parts, "; ")
}

func (s Racked) unapplied() []Match {
	var faults, evidence []string
	if missing := s.Missing(); len(missing) > 0 {
		faults = append(faults, "there is no StatefulSet for "+rackList(missing))
		for _, rack := range missing {
			evidence = append(evidence, "rack "+rack.Name+" is declared and has no StatefulSet")
		}
	}
	if undeclared := s.Undeclared(); len(undeclared) > 0 {
		faults = append(faults, "it does not declare "+finding.Plural(len(undeclared), "StatefulSet")+" that the resource owns")
		for _, rack := range undeclared {
			evidence = append(evidence, describeUndeclared(s, rack))
		}
	}
	for _, demand := range s.Unmet() {
		faults = append(faults, fmt.Sprintf("no rack has %s %s", demand.Field, demand.Value))
		evidence = append(evidence, describeLag(s, demand)...)
	}
	// Scaling goes a pod at a time, and is an action while it does.
	if faults == nil && s.Size > 0 && s.Size != s.Replicas() && len(s.Agenda().Rollout().Current) == 0 {
		faults = append(faults, fmt.Sprintf("it asks for %s, and nothing is scaling", finding.Plural(s.Size, "pod")))
		evidence = append(evidence, "the racks' StatefulSets ask for "+finding.Plural(s.Replicas(), "pod"))
	}
	if faults == nil {
		return nil
	}
	match := s.unfinished(Unapplied, s.Operator.SpecRemedy(s.Cluster))
	if len(s.Undeclared()) > 0 {
		match.Advice = match.Advice.Then("The pods of a StatefulSet that the spec does not declare may be members that hold data. " +
			"Decommission each before you delete the StatefulSet or its claims.")
	}
	match.Began = cluster.Latest(match.Began, s.Edited)
	match.Message = "The operator has not applied the spec: " + strings.Join(faults, "; ") + "."
	match.Evidence = slices.Concat(evidence, s.Remarks)
	return []Match{match}
}

// describeUndeclared names both StatefulSets of a rack that has two, as nothing
// shows which of them the operator means to keep.
func describeUndeclared(s Racked, rack *racks.Rack) string {
	if first := s.Rack(rack.Name); first != rack {
		return fmt.Sprintf("rack %s has two StatefulSets, %s and %s", rack.Name, first.Set.Name, rack.Set.Name)
	}
	return fmt.Sprintf("StatefulSet %s runs rack %s, which is not in the spec", rack.Set.Name, rack.Name)
}

func describeLag(s Racked, demand racks.Demand) []string {
	container := cmp.Or(demand.Container, s.Server)
	var lines []string
	for _, rack := range s.InUse() {
		lines = append(lines, fmt.Sprintf("%s lags %s: its %s container has image %s",
			rack.Name, demand.Field, container, rack.Set.Template.Images[container]))
	}
	return lines
}

func rackList(some []*racks.Rack) string { return finding.List(racks.Names(some)) }
