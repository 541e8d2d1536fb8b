package finding

import (
	"fmt"
	"slices"
	"time"
)

// Verdict answers "is it safe to upgrade?".
type Verdict string

// The verdicts.
const (
	Blocked  Verdict = "blocked"
	Unknown  Verdict = "unknown"
	Settling Verdict = "settling"
	Safe     Verdict = "safe"
)

// Verdicts returns every verdict, worst first.
func Verdicts() []Verdict { return []Verdict{Blocked, Unknown, Settling, Safe} }

func (v Verdict) rank() int { return slices.Index(Verdicts(), v) }

// Decide sorts the findings and sets the verdict and its summary.
func (r *Report) Decide() {
	Sort(r.Findings)
	r.Verdict, r.Summary = r.decide()
	r.Summary = Printable(r.Summary)
}

func (r *Report) decide() (Verdict, string) {
	if names := r.describe(Blocked); names != nil {
		return Blocked, List(names)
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
	if names := r.describe(Unknown); names != nil {
		return Unknown, List(names)
	}
	if r.Totals.Pods == 0 && r.Totals.Workloads == 0 && !r.WaivesEverything() {
		return Unknown, "the input holds no pod and no workload; check the files, the context and --namespace"
	}
	if names := r.describe(Settling); names != nil {
		return Settling, List(names)
	}
	return Safe, "nothing blocks"
}

// describe names the findings that call for a verdict.
func (r *Report) describe(verdict Verdict) []string {
	var names []string
	for i := range r.Findings {
		if f := &r.Findings[i]; f.Verdict() == verdict {
			names = append(names, fmt.Sprintf("%s (%s)", f.Workload, f.Reason))
		}
	}
	return names
}

// Upgradeable reports whether the gate is open or, in a Report that has no
// gate, would be.
func (r *Report) Upgradeable() bool {
	if r.Gate != nil {
		return r.Gate.Upgradeable == GateOpen
	}
	return r.Verdict == Safe || r.Verdict == Settling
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

// ForNode answers "may I drain this node now?". It keeps the findings that
// bear on the node, and gives none of them grace or the excuse of a cordon:
// the cordoned node is how the previous drain left a replica down.
func (r *Report) ForNode(node string) (*Report, error) {
	_, known := slices.BinarySearch(r.KnownNodes, node)
	// A blind Report cannot say that a node does not exist; its verdict is unknown.
	if !known && !slices.ContainsFunc(r.Checks, CheckStatus.Blind) {
		if r.Totals.Nodes == 0 && len(r.KnownNodes) > 0 {
			return nil, fmt.Errorf("there is no node %q among those that the pods name, and Nodes were not read; check the name, or widen the input", node)
		}
		return nil, fmt.Errorf("there is no node %q; `kubectl get nodes` lists them", node)
	}
	scoped := *r
	scoped.Node, scoped.Gate, scoped.Findings, scoped.Measurements = node, nil, []Finding{}, Measurements{}
	for _, f := range r.Findings {
		// With no nodes to go by, a workload that was not judged may be anywhere.
		if !slices.Contains(f.Nodes, node) && (f.Reason != NotJudged || len(f.Nodes) > 0) {
			continue
		}
		if f.State == Pending || f.State == Held && f.Hold == HeldByCordon {
			f.State, f.Hold, f.FiresAt = Firing, NotHeld, time.Time{}
		}
		scoped.Findings = append(scoped.Findings, f)
	}
	scoped.Decide()
	return &scoped, nil
}

// HangingNodes returns the sorted names of the nodes whose drain would hang.
func (r *Report) HangingNodes() []string {
	var nodes []string
	for i := range r.Findings {
		if f := &r.Findings[i]; f.Reason == DrainBlocked && f.Severity == Blocker {
			nodes = append(nodes, f.Nodes...)
		}
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}
