package finding

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// maxAddress is the longest NAMESPACE/NAME of a real object.
const maxAddress = 63 + 1 + 253

// Verdicts returns every verdict, worst first.
func Verdicts() []Verdict { return []Verdict{Blocked, Unknown, Settling, Safe} }

// CompareVerdicts puts the worse verdict first.
func CompareVerdicts(a, b Verdict) int {
	return cmp.Compare(slices.Index(Verdicts(), a), slices.Index(Verdicts(), b))
}

// ApplyWaivers marks the findings, checks and blind spots that the Report's
// waivers cover. Each is matched by itself, so a waiver changes nothing else.
func (r *Report) ApplyWaivers() {
	for i := range r.Findings {
		f := &r.Findings[i]
		if waiver := r.WaiverOf(f.Key); waiver != nil {
			f.State, f.Waiver, f.Hold, f.FiresAt = Waived, waiver, NotHeld, time.Time{}
		}
	}
	for i := range r.Checks {
		check := &r.Checks[i]
		check.Waived = slices.ContainsFunc(r.Waivers, func(w Waiver) bool { return w.CoversCheck(check.Name) })
	}
	for i := range r.BlindSpots {
		spot := &r.BlindSpots[i]
		// The waiver must match all that the blind spot could hide.
		hidden := Key{Workload: Workload{Namespace: spot.Namespace}}
		spot.Waived = slices.ContainsFunc(r.Waivers, func(w Waiver) bool { return w.Covers(hidden) })
	}
}

// WaiverOf returns the first waiver that covers a finding, under its workload's
// name or that of a controller which the workload joins. It is nil for none.
func (r *Report) WaiverOf(key Key) *Waiver {
	for _, name := range append([]Workload{key.Workload}, r.FormerNames[key.Workload]...) {
		key.Workload = name
		if i := slices.IndexFunc(r.Waivers, func(w Waiver) bool { return w.Covers(key) }); i >= 0 {
			return &r.Waivers[i]
		}
	}
	return nil
}

// Decide sorts and folds the findings, and sets the verdict and its summary.
func (r *Report) Decide() {
	Sort(r.Findings)
	r.fold()
	r.Verdict, r.Summary = r.decide()
	r.Summary = Printable(r.Summary)
}

func (r *Report) decide() (Verdict, string) {
	if r.hasFinding(Blocked) {
		return Blocked, r.describe(Blocked)
	}
	if move, ok := r.MoveUnderWay(); ok {
		return Blocked, fmt.Sprintf("pod %s/%s is being moved", move.Workload.Namespace, move.Pod)
	}
	if i := slices.IndexFunc(r.Checks, CheckStatus.Blind); i >= 0 {
		return Unknown, fmt.Sprintf("check %s failed: %s", r.Checks[i].Name, r.Checks[i].Note)
	}
	if i := slices.IndexFunc(r.BlindSpots, BlindSpot.Counts); i >= 0 {
		return Unknown, r.BlindSpots[i].Message
	}
	if r.hasFinding(Unknown) {
		return Unknown, r.describe(Unknown)
	}
	if r.Totals.Pods == 0 && r.Totals.Workloads == 0 && !r.WaivesEverything() {
		return Unknown, "the input holds no pod and no workload; check the files, the context and --namespace"
	}
	if r.hasFinding(Settling) {
		return Settling, r.describe(Settling)
	}
	return Safe, r.describeSafe()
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
	return summary
}

func (r *Report) hangsOutsideGate() []string {
	var names []string
	for i := range r.Findings {
		f := &r.Findings[i]
		wouldBlock := f.Severity == Blocker && f.State == Firing
		if f.Reason == DrainBlocked && wouldBlock && !f.Gating {
			names = append(names, Truncate(f.Workload.String(), maxAddress))
		}
	}
	return names
}

// hasFinding reports whether any finding calls for a verdict, explained or not.
func (r *Report) hasFinding(verdict Verdict) bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Verdict() == verdict })
}

// describe names the findings that call for a verdict, without the repeats.
func (r *Report) describe(verdict Verdict) string {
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
	return slices.ContainsFunc(r.Checks, CheckStatus.Blind) || slices.ContainsFunc(r.BlindSpots, BlindSpot.Counts)
}

// MoveUnderWay returns the move that has not ended, if there is one.
func (r *Report) MoveUnderWay() (Move, bool) {
	if i := slices.IndexFunc(r.Moves, Move.UnderWay); i >= 0 {
		return r.Moves[i], true
	}
	return Move{}, false
}

// WaivesEverything reports whether a waiver covers every check.
func (r *Report) WaivesEverything() bool {
	return slices.ContainsFunc(r.Waivers, func(w Waiver) bool { return w.CoversCheck("") })
}
