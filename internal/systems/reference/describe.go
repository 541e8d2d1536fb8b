package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/systems"
)

func recognised(d *systems.Definition) string {
	if d.Resource == nil {
		return "Recognised by the labels and owners of its objects."
	}
	return fmt.Sprintf("Reads `%s.%s`.", d.Resource.Plural, d.Resource.Group)
}

func tested(d *systems.Definition) string {
	switch d.TestedOn {
	case "captures":
		return "the operator's output"
	case "chart":
		return "the chart's output"
	}
	return "models only"
}

// judged has a sentence for each thing that a definition adds.
func judged(d *systems.Definition) []string {
	var lines []string
	for i := range d.Groups {
		lines = append(lines, describeGroup(&d.Groups[i]))
	}
	for _, down := range d.Down {
		lines = append(lines, "A Ready pod counts as down if "+down.Why+".")
	}
	if reasons := reasonsOfStates(d); reasons != nil {
		lines = append(lines, "What the system says of itself can give "+strings.Join(reasons, ", ")+".")
	}
	if d.Operator != nil {
		lines = append(lines, describeOperator(d.Operator))
	}
	for _, budget := range d.Budgets {
		lines = append(lines, "A PodDisruptionBudget may hold a pod until "+budget.Until+".")
	}
	if d.Claims.Droppable {
		lines = append(lines, "With your consent, the rebalancer may drop the claims of a replica.")
	}
	return slices.Compact(lines)
}

func reasonsOfStates(d *systems.Definition) []string {
	reasonOf := map[systems.StateName]v1.Reason{
		systems.Paused: finding.NotReconciled, systems.Failed: finding.ActionFailed, systems.Unapplied: finding.SpecNotApplied,
		systems.NeedsHuman: finding.ActionStuck, systems.Progressing: finding.ActionStuck, systems.Healthy: finding.ActionStuck,
		systems.Lost: finding.SystemDegraded, systems.Fragile: finding.SystemDegraded,
	}
	var reasons []string
	for _, state := range d.States {
		if reason, ok := reasonOf[state.Is]; ok {
			reasons = append(reasons, "`"+string(reason)+"`")
		}
	}
	slices.Sort(reasons)
	return slices.Compact(reasons)
}

func describeOperator(operator *systems.Operator) string {
	if operator.NeededFor == systems.ForDrain {
		return "A dead operator is a blocker, because a drain needs it."
	}
	if operator.VouchesForData {
		return "A dead operator is a warning, and the workload is not judged meanwhile."
	}
	return "A dead operator is a warning."
}

func describeGroup(g *systems.Group) string {
	line := "The " + g.Name + " form a group that"
	if g.SplitBy != "" || g.PerStatefulSet {
		line = "Each " + g.Name + " is a group that"
	}
	line += fmt.Sprintf(" tolerates `%s`", g.Tolerates)
	if g.Primary.IsSet() {
		line += " and has a primary"
	}
	if g.Settle > 0 {
		line += ". A member needs " + duration.HumanDuration(time.Duration(g.Settle)) + " to settle"
	}
	return line + "."
}

func unseen(d *systems.Definition) []string {
	lines := slices.Clone(d.CannotSee)
	for _, budget := range d.Budgets {
		if budget.CannotSee != "" && !slices.Contains(lines, budget.CannotSee) {
			lines = append(lines, budget.CannotSee)
		}
	}
	return lines
}
