package collectors

import (
	"cmp"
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
		if w.Owner != nil {
			undefined[string(w.Owner.Kind)] = true
		}
	}
	for _, s := range in.Health.Systems() {
		if s.Definition.Operator != nil && !s.Operator.Found {
			unfound[s.Definition.String()] = true
		}
	}
	var notes []string
	if len(undefined) > 0 {
		notes = append(notes, "the status of "+finding.List(slices.Sorted(maps.Keys(undefined)))+" is read by convention")
	}
	if len(unfound) > 0 {
		notes = append(notes, "no operator was found for "+finding.List(slices.Sorted(maps.Keys(unfound)))+", and one is taken to be running")
	}
	return strings.Join(append(notes, slices.Sorted(maps.Keys(unseen))...), "; ")
}

// unreadOwners names the kinds that own a workload, and whose status could not be read.
func unreadOwners(in *Input) []string {
	var notes []string
	for kind, coverage := range in.Snapshot.Coverage {
		if in.Systems.ReadsByConvention(kind) && coverage.Availability != cluster.Synced && coverage.Availability != cluster.NotInstalled {
			notes = append(notes, fmt.Sprintf("the status of %s is not read: %s", kind, cmp.Or(coverage.Cause, "the input lacks it")))
		}
	}
	slices.Sort(notes)
	return notes
}

// unknownFields is for a snapshot that is older than a definition, or may be.
func unknownFields(in *Input) []string {
	var notes []string
	for _, definition := range in.Systems.All {
		isInUse := func(w *cluster.Workload) bool { return w.Definition == definition.Name }
		if lacking := in.Snapshot.NotKept[definition.Name]; lacking != nil && definition.IsBuiltin() && slices.ContainsFunc(in.Workloads, isInUse) {
			notes = append(notes, fmt.Sprintf("%s is judged without %s, which the snapshot lacks; take it again", definition, finding.List(lacking)))
		}
		if in.Snapshot.FieldsUnknown && !definition.IsBuiltin() && len(definition.FieldsRead()) > 0 && slices.ContainsFunc(in.Workloads, isInUse) {
			notes = append(notes, fmt.Sprintf("the snapshot does not say whether it kept the fields that %s reads; take it again", definition))
		}
	}
	return notes
}
