package main

import (
	"slices"
	"strings"

	"github.com/holdpoint/holdpoint/internal/systems"
)

func tested(d *systems.Definition) string {
	return map[systems.Evidence]string{"captures": "operator", "chart": "chart", "models": "models"}[d.TestedOn]
}

func tolerances(d *systems.Definition) string {
	var all []string
	for i := range d.Groups {
		if tolerance := d.Groups[i].Tolerates.String(); !slices.Contains(all, tolerance) {
			all = append(all, tolerance)
		}
	}
	return strings.Join(all, ", ")
}

// reads names what a definition adds to the groups.
func reads(d *systems.Definition) string {
	var all []string
	add := func(holds bool, what string) {
		if holds {
			all = append(all, what)
		}
	}
	add(len(d.States)+len(d.Down) > 0 || d.HasHook(), "status")
	add(d.Probes != nil, "members")
	add(d.Operator != nil, "operator")
	add(len(d.Budgets) > 0, "budgets")
	return strings.Join(all, ", ")
}
