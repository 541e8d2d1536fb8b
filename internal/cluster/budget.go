package cluster

import (
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Budget is a PodDisruptionBudget.
type Budget struct {
	Meta
	Selector       labels.Selector
	MinAvailable   *intstr.IntOrString
	MaxUnavailable *intstr.IntOrString
	// AlwaysAllow is unhealthyPodEvictionPolicy: AlwaysAllow.
	AlwaysAllow bool

	// Observed is true when the status describes the present spec.
	Observed           bool
	ExpectedPods       int
	CurrentHealthy     int
	DesiredHealthy     int
	DisruptionsAllowed int
	DisruptedPods      int
	// SyncFailure is the controller's message when it cannot compute the budget.
	SyncFailure string
	// WrittenThrough are the API versions in managedFields that some release removes.
	WrittenThrough []APIUse
	// Changed is when the DisruptionAllowed condition last flipped.
	Changed time.Time
}

// PodSelector implements Selecting.
func (b *Budget) PodSelector() labels.Selector { return b.Selector }

// Selects implements Selecting.
func (b *Budget) Selects(pod *Pod) bool { return b.Selector.Matches(&pod.Labels) }
