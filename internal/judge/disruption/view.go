// Package disruption is the simulator of drains. The verdict, the answer for a node,
// the plan, the guard and the rebalancer all ask it, and none has a model of its own.
//
// A [View] is the cluster at one moment. A [World] lays imagined drains over it: it
// evicts pods as the rules allow, and places their successors. What goes wrong is a
// [Harm], which is data; the collectors put it into words.
package disruption

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/eviction"
	"github.com/holdpoint/holdpoint/internal/judge/health"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// Cluster is what a View is made from.
type Cluster struct {
	Snapshot  *cluster.Snapshot
	Workloads []*cluster.Workload
	Placement *placement.Index
	Nodes     NodeSummary
	Systems   *systems.Catalog
	Queries   []systems.Query
	Answers   cluster.Answers
	Strategy  Strategy
	// Now dates what is found. Whether a time has come is for the Clock to say.
	Now time.Time
	// Whole has the Ties of the whole cluster, if the Snapshot has only some of its namespaces.
	Whole *Ties
	// Deadlines may be nil.
	Deadlines *cluster.Deadlines
	// Rebalanced lists the namespaces in which the rebalancer moves pods.
	Rebalanced []string
	// UpgradeTo is the release that the user has named, or nil.
	UpgradeTo *version.Version
	// OnDeleteBlocks is true when a drain may not apply a pending OnDelete change.
	OnDeleteBlocks bool
	Rules          finding.Rules
	// OwnDrain is nil unless Holdpoint is the drainer.
	OwnDrain *OwnDrain
	// GuardUnreachable is true when it is known that the API server does not call the guard.
	GuardUnreachable bool
}

// View answers for a cluster at one moment. It is safe for concurrent use: it
// builds each index when first asked, and changes nothing afterwards.
type View struct {
	Cluster
	Health *health.View

	residents       func() map[string][]Member
	budgetIndex     func() *cluster.SelectorIndex[*cluster.Budget]
	budgets         func() budgetSurvey
	machines        func() map[cluster.Ref]*cluster.VirtualMachine
	hangs           func() hangIndex
	forecast        func() map[*cluster.Workload][]Harm
	awaitingCordons func() cordonWaiters
	enforcingGuards func() []*cluster.Webhook
	exposures       func() map[*cluster.Group]*Harm
	helpers         func() map[string][]*cluster.Pod

	dependencies func() dependencyIndex
	webhookHangs func() []Harm
	// isReserved is set only for the guard's own questions.
	isReserved func(pod string) bool
}

// New returns the View of a cluster.
func New(c Cluster) *View {
	v := &View{Cluster: c}
	v.Health = health.New(c.Snapshot, c.Workloads, c.Systems, c.Now, c.Deadlines)
	v.exposures = sync.OnceValue(v.findExposures)
	v.dependencies = sync.OnceValue(v.findDependencies)
	v.webhookHangs = sync.OnceValue(v.hangsOfWebhooks)
	v.helpers = sync.OnceValue(v.findHelpers)
	v.residents = sync.OnceValue(v.indexResidents)
	v.machines = sync.OnceValue(c.Snapshot.HeldMachines)
	v.forecast = sync.OnceValue(v.makeForecast)
	v.awaitingCordons = sync.OnceValue(v.findCordonWaiters)
	v.budgetIndex = sync.OnceValue(func() *cluster.SelectorIndex[*cluster.Budget] { return eviction.NewIndex(c.Snapshot.Budgets()) })
	v.budgets = sync.OnceValue(v.surveyBudgets)
	v.hangs = sync.OnceValue(v.findHangs)
	v.enforcingGuards = sync.OnceValue(v.findEnforcingGuards)
	return v
}

// Of returns a View with the same settings, of objects that were read later.
func (v *View) Of(snapshot *cluster.Snapshot, workloads *cluster.Workloads, now time.Time) *View {
	c := v.Cluster
	c.Snapshot, c.Workloads, c.Now, c.Deadlines = snapshot, workloads.All, now, nil
	c.Placement, c.Nodes = placement.New(snapshot), SummariseNodes(snapshot, now)
	return New(c)
}

// Clock returns the one for the objects of a namespace.
func (v *View) Clock(namespace string) cluster.Clock { return v.Deadlines.Clock(v.Now, namespace) }

func (v *View) indexResidents() map[string][]Member {
	residents := make(map[string][]Member, len(v.Snapshot.Nodes))
	for _, w := range v.Workloads {
		for _, pod := range w.Pods {
			if eviction.Drained(pod) && !pod.Finished() {
				residents[pod.Node] = append(residents[pod.Node], Member{Pod: pod, Workload: w})
			}
		}
	}
	return residents
}
