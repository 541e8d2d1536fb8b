package finding

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
)

// maxAddress is the longest NAMESPACE/NAME of a real object.
const maxAddress = 63 + 1 + 253

// Verdicts returns every verdict, worst first.
func Verdicts() []v1.Verdict { return []v1.Verdict{v1.Blocked, v1.Unknown, v1.Settling, v1.Safe} }

// CompareVerdicts puts the worse verdict first.
func CompareVerdicts(a, b v1.Verdict) int {
	return cmp.Compare(slices.Index(Verdicts(), a), slices.Index(Verdicts(), b))
}

// ApplyWaivers marks the findings, checks and blind spots that the Report's
// waivers cover. Each is matched by itself, so a waiver changes nothing else.
func (r *Report) ApplyWaivers() {
	for i := range r.Findings {
		f := &r.Findings[i]
		if waiver := r.WaiverOf(f.Key); waiver != nil {
			f.State, f.Waiver, f.Hold, f.FiresAt = v1.Waived, waiver, v1.NotHeld, time.Time{}
		}
	}
	for i := range r.Checks {
		check := &r.Checks[i]
		check.Waived = slices.ContainsFunc(r.Waivers, func(w v1.Waiver) bool { return w.CoversCheck(check.Name) })
	}
	for i := range r.BlindSpots {
		spot := &r.BlindSpots[i]
		// The waiver must match all that the blind spot could hide.
		hidden := v1.Key{Workload: v1.Workload{Namespace: spot.Namespace}}
		spot.Waived = slices.ContainsFunc(r.Waivers, func(w v1.Waiver) bool { return w.Covers(hidden) })
	}
}

// WaiverOf returns the first of the Report's waivers that covers a finding, or nil.
func (r *Report) WaiverOf(key v1.Key) *v1.Waiver {
	return Rules{Waivers: r.Waivers, FormerNames: r.FormerNames}.WaiverOf(key)
}

// Decide sorts and folds the findings, and sets the verdict and its summary.
func (r *Report) Decide() {
	Sort(r.Findings)
	r.fold()
	r.Verdict, r.Summary = r.decide()
	r.Summary = Printable(r.Summary)
}

func (r *Report) decide() (v1.Verdict, string) {
	if r.hasFinding(v1.Blocked) {
		return v1.Blocked, r.describe(v1.Blocked)
	}
	if move, ok := r.MoveUnderWay(); ok {
		return v1.Blocked, fmt.Sprintf("pod %s/%s is being moved", move.Workload.Namespace, move.Pod)
	}
	if i := slices.IndexFunc(r.Checks, v1.CheckStatus.Blind); i >= 0 {
		return v1.Unknown, fmt.Sprintf("check %s failed: %s", r.Checks[i].Name, r.Checks[i].Note)
	}
	if i := slices.IndexFunc(r.BlindSpots, v1.BlindSpot.Counts); i >= 0 {
		return v1.Unknown, r.BlindSpots[i].Message
	}
	if r.hasFinding(v1.Unknown) {
		return v1.Unknown, r.describe(v1.Unknown)
	}
	if r.Totals.Pods == 0 && r.Totals.Workloads == 0 && !r.WaivesEverything() {
		return v1.Unknown, "the input holds no pod and no workload; check the files, the context and --namespace, or give manifests to holdpoint lint"
	}
	if r.hasFinding(v1.Settling) {
		return v1.Settling, r.describe(v1.Settling)
	}
	return v1.Safe, r.describeSafe()
}

// describeSafe says what an upgrade or a drain costs even so.
func (r *Report) describeSafe() string {
	summary := "nothing blocks"
	if hanging := r.hangsOutsideGate(); hanging != nil {
		summary = "nothing in the gate's namespaces blocks, but a drain would hang on " + List(hanging)
	}
	if count := r.Totals.SingleReplicas; count > 0 {
		summary += "; " + Plural(count, "workload") + " with a single replica will be down for a while"
	}
	if count := r.Totals.Downtimes - r.Totals.SingleReplicas; count > 0 {
		summary += "; " + Plural(count, "workload") + " will be down for a while by design"
	}
	if count := r.Totals.PossibleHarms; count > 0 {
		summary += "; " + Plural(count, "workload") + " may come to harm, as `holdpoint plan` shows"
	}
	return summary + r.describeBases()
}

// describeBases counts the workloads by what their answers rest on.
func (r *Report) describeBases() string {
	var counts []string
	for _, basis := range Bases() {
		if count := r.Count(basis); count > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", count, basis))
		}
	}
	if counts == nil {
		return ""
	}
	return " (basis: " + strings.Join(counts, ", ") + ")"
}

// Bases returns every basis, surest first.
func Bases() []v1.Basis { return []v1.Basis{v1.BasisVerified, v1.BasisReadiness, v1.BasisAssumed} }

func (r *Report) hangsOutsideGate() []string {
	var names []string
	for i := range r.Findings {
		f := &r.Findings[i]
		wouldBlock := f.Severity == v1.Blocker && f.State == v1.Firing
		if f.Reason == DrainBlocked && wouldBlock && !f.Gating {
			names = append(names, Truncate(f.Workload.String(), maxAddress))
		}
	}
	return names
}

// hasFinding reports whether any finding calls for a verdict, explained or not.
func (r *Report) hasFinding(verdict v1.Verdict) bool {
	return slices.ContainsFunc(r.Findings, func(f v1.Finding) bool { return f.Verdict() == verdict })
}

// describe names the findings that call for a verdict, without the repeats.
func (r *Report) describe(verdict v1.Verdict) string {
	var names []string
	for _, f := range r.Unexplained() {
		if f.Verdict() == verdict {
			names = append(names, fmt.Sprintf("%s (%s)", Truncate(f.Workload.String(), maxAddress), f.Reason))
		}
	}
	return List(names)
}

// Blind reports whether a failed check or a blind spot counts against the verdict.
func (r *Report) Blind() bool {
	return slices.ContainsFunc(r.Checks, v1.CheckStatus.Blind) || slices.ContainsFunc(r.BlindSpots, v1.BlindSpot.Counts)
}

// MoveUnderWay returns the move that has not ended, if there is one.
func (r *Report) MoveUnderWay() (v1.Move, bool) {
	if i := slices.IndexFunc(r.Moves, v1.Move.UnderWay); i >= 0 {
		return r.Moves[i], true
	}
	return v1.Move{}, false
}

// WaivesEverything reports whether a waiver covers every check.
func (r *Report) WaivesEverything() bool {
	return slices.ContainsFunc(r.Waivers, func(w v1.Waiver) bool { return w.CoversCheck("") })
}

// Awaited says what a Report that is not safe is waiting for. It leaves out the name
// DrainBlocked, since what uses a budget up is mostly a pod that restarts.
func (r *Report) Awaited() string {
	for _, f := range r.Unexplained() {
		switch {
		case f.Verdict() != r.Verdict || f.Message == "":
		case f.Reason == DrainBlocked:
			return fmt.Sprintf("%s: %s", f.Workload, f.Message)
		default:
			return fmt.Sprintf("%s (%s): %s", f.Workload, f.Reason, f.Message)
		}
	}
	return r.Summary
}
