package finding

import (
	"cmp"
	"slices"

	v1 "github.com/holdpoint/holdpoint/api/v1"
)

// Unexplained returns the findings that no other explains. They are what is
// shown in full, exported and alerted on. Decisions take every finding.
func (r *Report) Unexplained() []*v1.Finding {
	var findings []*v1.Finding
	for i := range r.Findings {
		if f := &r.Findings[i]; f.ExplainedBy == nil {
			findings = append(findings, f)
		}
	}
	return findings
}

// Explained returns the findings that others explain, by the one that does.
func (r *Report) Explained() map[v1.Key][]*v1.Finding {
	explained := map[v1.Key][]*v1.Finding{}
	for i := range r.Findings {
		if f := &r.Findings[i]; f.ExplainedBy != nil {
			explained[*f.ExplainedBy] = append(explained[*f.ExplainedBy], f)
		}
	}
	return explained
}

// fold sets ExplainedBy on each finding that only repeats others of its
// workload. It goes from causes to their effects, and a finding can be
// explained only by earlier ones that are shown, so none is hidden in a circle.
func (r *Report) fold() {
	checkOrder := func(f *v1.Finding) int {
		return slices.IndexFunc(r.Checks, func(c v1.CheckStatus) bool { return c.Name == f.Check })
	}
	ordered := make([]*v1.Finding, len(r.Findings))
	for i := range r.Findings {
		ordered[i] = &r.Findings[i]
	}
	slices.SortStableFunc(ordered, func(a, b *v1.Finding) int {
		return cmp.Or(cmp.Compare(distanceFromCause(a.Reason), distanceFromCause(b.Reason)),
			cmp.Compare(len(r.Instances.Of(a)[0].FollowsFrom), len(r.Instances.Of(b)[0].FollowsFrom)), compareStates(a.State, b.State), cmp.Compare(checkOrder(a), checkOrder(b)))
	})

	shown := map[v1.Workload][]*v1.Finding{}
	for _, f := range ordered {
		f.ExplainedBy = nil
		candidates := slices.DeleteFunc(slices.Clone(shown[f.Workload]), func(other *v1.Finding) bool { return !canStandFor(other, f) })
		if cause := r.repeats(f, candidates); cause != nil {
			f.ExplainedBy = new(cause.Key)
		} else {
			shown[f.Workload] = append(shown[f.Workload], f)
		}
	}
}

// distanceFromCause is above zero for the reasons that follow from a replica
// being down, whatever took it down.
func distanceFromCause(reason v1.Reason) int {
	switch reason {
	case ReplicaUnavailable:
		return 1
	case DrainBlocked:
		return 2
	default:
		return 0
	}
}

// canStandFor reports whether showing f alone would raise as much of an alarm
// as other does. A waived or held finding never hides one that counts.
func canStandFor(f, other *v1.Finding) bool {
	asGrave := f.Severity == other.Severity || (f.Severity == v1.Blocker && other.Severity == v1.Warning)
	if !asGrave || f.Stale != other.Stale || f.Hold == v1.HeldOnPurpose {
		return false
	}
	switch f.State {
	case v1.Firing:
		return true
	case v1.Waived:
		return other.State == v1.Waived
	default:
		return other.State != v1.Firing
	}
}

// repeats returns the first of the findings that between them say all that f
// does, or nil.
func (r *Report) repeats(f *v1.Finding, candidates []*v1.Finding) *v1.Finding {
	if f.Reason == NotJudged {
		// Each check that misses the same part of a workload says so.
		for _, other := range candidates {
			if other.Reason == NotJudged && other.Message == f.Message {
				return other
			}
		}
		return nil
	}
	if cause := r.namedCause(f, candidates); cause != nil {
		return cause
	}
	if distanceFromCause(f.Reason) == 0 {
		return nil
	}

	var first *v1.Finding
	var replicas, nodes []string
	down := r.replicasDown(f)
	for _, other := range candidates {
		theirs := r.replicasDown(other)
		if slices.ContainsFunc(theirs, func(name string) bool { return slices.Contains(down, name) }) {
			first = cmp.Or(first, other)
			replicas, nodes = append(replicas, theirs...), append(nodes, other.Nodes...)
		}
	}
	for _, instance := range r.Instances.Of(f) {
		if len(instance.Replicas) == 0 || !containsAll(replicas, instance.Replicas) || !containsAll(nodes, instance.Nodes) {
			return nil
		}
	}
	return first
}

// namedCause returns the first candidate that every instance of f says it follows from, or nil.
func (r *Report) namedCause(f *v1.Finding, candidates []*v1.Finding) *v1.Finding {
	for _, other := range candidates {
		standsAlone := func(instance Instance) bool { return !slices.Contains(instance.FollowsFrom, other.Reason) }
		if !slices.ContainsFunc(r.Instances.Of(f), standsAlone) {
			return other
		}
	}
	return nil
}

func (r *Report) replicasDown(f *v1.Finding) []string {
	var names []string
	for _, instance := range r.Instances.Of(f) {
		if !instance.Deliberate {
			names = append(names, instance.Replicas...)
		}
	}
	return names
}

func containsAll(have, want []string) bool {
	return !slices.ContainsFunc(want, func(name string) bool { return !slices.Contains(have, name) })
}
