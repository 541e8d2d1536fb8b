package collectors

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/health"
)

// unreadLeases says so if an operator that has a Lease is judged by its pods alone.
func unreadLeases(in *Input) []string {
	coverage := in.Snapshot.Coverage.Of(cluster.KindLease)
	hasLease := func(s *health.System) bool {
		return s.Definition.Operator != nil && len(s.Definition.Operator.Leases) > 0
	}
	if !coverage.Availability.Broken() || !slices.ContainsFunc(in.Health.Systems(), hasLease) {
		return nil
	}
	return []string{"operators are judged by their pods alone: " + coverage.Cause}
}

// describeUnseen says what a quiet health check does not vouch for: controllers
// without a definition, operators that were not found, and what no API shows.
func describeUnseen(in *Input) string {
	catalog := in.Systems
	undefined, unfound, unseen := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, w := range in.Workloads {
		definition := catalog.Named(w.Definition)
		switch {
		case !w.Stateful || w.Desired == 0:
		case definition != nil && len(definition.CannotSee) > 0:
			unseen["for "+definition.String()+" the API does not show "+strings.Join(definition.CannotSee, ", or ")] = true
		}
		if controller := customController(w); w.Stateful && controller != "" && !catalog.Knows(controller) {
			undefined[string(controller)] = true
		}
	}
	for _, s := range in.Health.Systems() {
		if s.Definition.Operator != nil && !s.Operator.Found {
			unfound[s.Definition.String()] = true
		}
	}
	var notes []string
	if len(undefined) > 0 {
		notes = append(notes, "no definition reads the status of "+finding.List(slices.Sorted(maps.Keys(undefined))))
	}
	if len(unfound) > 0 {
		notes = append(notes, "no operator was found for "+finding.List(slices.Sorted(maps.Keys(unfound)))+", and one is taken to be running")
	}
	return strings.Join(append(notes, slices.Sorted(maps.Keys(unseen))...), "; ")
}

// customController returns the kind of the custom resource that runs a workload, or "".
func customController(w *cluster.Workload) cluster.Kind {
	kind := w.Kind
	if len(w.Sets) > 0 {
		kind = w.Sets[0].Owner().Kind
	}
	if !kind.IsCustom() {
		return ""
	}
	return kind
}

// unknownFields is for a snapshot that does not say which fields it kept. It has
// those of the built-in definitions, but the user's own may have changed since.
func unknownFields(in *Input) []string {
	var notes []string
	for _, definition := range in.Systems.All {
		isInUse := func(w *cluster.Workload) bool { return w.Definition == definition.Name }
		if in.Snapshot.FieldsUnknown && !definition.IsBuiltin() && len(definition.FieldsRead()) > 0 && slices.ContainsFunc(in.Workloads, isInUse) {
			notes = append(notes, fmt.Sprintf("the snapshot does not say whether it kept the fields that %s reads; take it again", definition))
		}
	}
	return notes
}
