// Package eviction mirrors the Eviction API and the disruption controller:
// which budgets select a pod, and whether they let it go.
package eviction

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// Answer is what the API server says to an eviction.
type Answer string

// The answers. All but Allowed are refusals.
const (
	Allowed Answer = "allowed"
	// Overlap is a pod under several budgets, whatever they allow (500).
	Overlap Answer = "more than one budget selects the pod"
	// Unobserved is a budget whose status describes an older spec (429).
	Unobserved Answer = "the budget's status is behind its spec"
	// Backlog is a budget with too many evictions unconfirmed (403).
	Backlog Answer = "the budget has too many evictions unconfirmed"
	// Exhausted is a budget that allows no disruption now (429).
	Exhausted Answer = "the budget allows no disruption"
)

// maxDisruptedPods is the API server's limit on status.disruptedPods.
const maxDisruptedPods = 2000

// maxBudgets bounds the budgets found for one pod. Two already refuse it.
const maxBudgets = 6

// NewIndex returns an index that finds the budgets which select a pod.
func NewIndex(budgets []*cluster.Budget) *cluster.SelectorIndex[*cluster.Budget] {
	return cluster.NewSelectorIndex(budgets, maxBudgets)
}

// Ask answers an eviction of a pod now, given the budgets that select it. Like
// the API server, it believes a budget's status and counts no pods itself.
func Ask(pod *cluster.Pod, budgets []*cluster.Budget) Answer {
	if len(budgets) == 0 || pod.Phase == corev1.PodPending || pod.Finished() || pod.Terminating() {
		return Allowed
	}
	if len(budgets) > 1 {
		return Overlap
	}
	budget := budgets[0]
	// A budget that needs no healthy pod is never met, so it holds an unready one.
	met := budget.DesiredHealthy > 0 && budget.CurrentHealthy >= budget.DesiredHealthy
	switch {
	case !pod.ReadyCondition && (budget.AlwaysAllow || met):
		return Allowed
	case !budget.Observed:
		return Unobserved
	case budget.DisruptedPods > maxDisruptedPods:
		return Backlog
	case budget.DisruptionsAllowed <= 0:
		return Exhausted
	}
	return Allowed
}

// Drained reports whether a drain of its node evicts a pod. Every drainer
// leaves static pods and those of DaemonSets alone.
func Drained(pod *cluster.Pod) bool {
	return pod.Node != "" && !pod.Mirror && !pod.OfDaemonSet()
}

// Counts reports whether a budget counts a pod as healthy.
func Counts(pod *cluster.Pod) bool { return pod.ReadyCondition && !pod.Terminating() }

// Scaled reports whether a budget is measured against the size of its pods'
// controllers. A whole number for minAvailable is measured against the pods.
func Scaled(budget *cluster.Budget) bool {
	return budget.MaxUnavailable != nil || budget.MinAvailable != nil && budget.MinAvailable.Type == intstr.String
}

// Blank reports whether a budget is a manifest that no API server has stored,
// and so has no status to believe.
func Blank(budget *cluster.Budget) bool {
	return budget.Observed && budget.Changed.IsZero() && budget.SyncFailure == "" && budget.ExpectedPods == 0 &&
		budget.CurrentHealthy == 0 && budget.DesiredHealthy == 0 && budget.DisruptionsAllowed == 0
}

// Compute returns a budget with the status that the disruption controller
// would give it. Percentages round up, and a budget with neither limit expects
// no pods and so allows nothing.
func Compute(budget *cluster.Budget, expected, healthy int) *cluster.Budget {
	computed := *budget
	computed.ExpectedPods, computed.CurrentHealthy = expected, healthy
	var limit int
	var err error
	switch {
	case budget.MaxUnavailable != nil:
		limit, err = intstr.GetScaledValueFromIntOrPercent(budget.MaxUnavailable, expected, true)
		computed.DesiredHealthy = max(expected-limit, 0)
	case budget.MinAvailable != nil:
		computed.DesiredHealthy, err = intstr.GetScaledValueFromIntOrPercent(budget.MinAvailable, expected, true)
	default:
		computed.ExpectedPods, computed.DesiredHealthy = 0, 0
	}
	computed.DisruptionsAllowed = max(healthy-computed.DesiredHealthy, 0)
	if err != nil {
		computed.SyncFailure = err.Error()
	}
	if err != nil || computed.ExpectedPods == 0 {
		computed.DisruptionsAllowed = 0
	}
	return &computed
}
