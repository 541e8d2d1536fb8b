// Package disruption decides whether a pod may be evicted and whether a node
// may be drained. Everything that asks either question asks it here.
package disruption

import (
	"sync"
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/health"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
	"github.com/holdpoint/holdpoint/internal/systems"
	"github.com/holdpoint/holdpoint/internal/systems/platform"
)

// Cluster is what a View is made from.
type Cluster struct {
	Snapshot  *cluster.Snapshot
	Workloads []*cluster.Workload
	Placement *placement.Index
	Systems   *systems.Catalog
	Queries   []systems.Query
	Answers   cluster.Answers
	Strategy  Strategy
	Now       time.Time
	// Rebalanced lists the namespaces in which the rebalancer moves pods.
	Rebalanced []string
	// OnDeleteBlocks is true when a drain may not apply a pending OnDelete change.
	OnDeleteBlocks bool
	Rules          finding.Rules
	// GuardUnreachable is true when it is known that the API server does not call the guard.
	GuardUnreachable bool
}

// View answers for a cluster at one moment. It is safe for concurrent use: it
// builds each index when first asked, and changes nothing afterwards.
type View struct {
	Cluster
	Nodes  NodeSummary
	Health *health.View

	workloadOf func() map[*cluster.Pod]*cluster.Workload
	budgets    func() budgetSurvey
	platforms  func() map[string]*platform.Platform
	hangs      func() []Hang

	enforcingGuards func() []*cluster.Webhook
	// isReserved is set only for the guard's own questions.
	isReserved func(pod string) bool
}

// New returns the View of a cluster.
func New(c Cluster) *View {
	v := &View{Cluster: c, Nodes: summariseNodes(c.Snapshot, c.Now)}
	v.Health = health.New(c.Snapshot, c.Workloads, c.Systems, c.Now)
	v.workloadOf = sync.OnceValue(v.indexPods)
	v.budgets = sync.OnceValue(v.surveyBudgets)
	v.platforms = sync.OnceValue(v.indexPlatforms)
	v.hangs = sync.OnceValue(v.findHangs)
	v.enforcingGuards = sync.OnceValue(v.findEnforcingGuards)
	return v
}

// Of returns a View with the same settings, of objects that were read later.
func (v *View) Of(snapshot *cluster.Snapshot, workloads *cluster.Workloads, now time.Time) *View {
	c := v.Cluster
	c.Snapshot, c.Workloads, c.Placement, c.Now = snapshot, workloads.All, placement.New(snapshot), now
	return New(c)
}

func (v *View) indexPods() map[*cluster.Pod]*cluster.Workload {
	index := make(map[*cluster.Pod]*cluster.Workload, len(v.Snapshot.Pods))
	for _, w := range v.Workloads {
		for _, pod := range w.Pods {
			index[pod] = w
		}
	}
	return index
}

// WorkloadOf returns the workload of one of the Snapshot's pods, or nil.
func (v *View) WorkloadOf(pod *cluster.Pod) *cluster.Workload { return v.workloadOf()[pod] }
