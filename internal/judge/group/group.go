// Package group gathers the pods of a Snapshot into workloads, and their
// replicas into groups that stand in for one another.
package group

import (
	"cmp"
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// Rules say what makes a workload. The zero value has the built-in definitions alone.
type Rules struct {
	Workloads []Configured
	// QuorumSystems are values of app.kubernetes.io/name whose pods vote.
	QuorumSystems []string
	// Systems is nil for the built-in definitions.
	Systems *systems.Catalog
	Queries []systems.Query
}

// Catalog returns the definitions in force.
func (r Rules) Catalog() *systems.Catalog { return cmp.Or(r.Systems, systems.Builtin()) }

func (r Rules) queriesOf(w *cluster.Workload) []cluster.Query {
	var queries []cluster.Query
	for _, query := range r.Queries {
		if query.AppliesTo(w) {
			queries = append(queries, cluster.Query{PromQL: query.PromQL.For(w), Why: query.Why})
		}
	}
	return queries
}

// Configured is a workload that the configuration names.
type Configured struct {
	Namespace systems.Glob
	Name      string
	Selector  systems.Selector
	// Tolerates and Settle are nil unless they are given.
	Tolerates *cluster.Tolerance
	Settle    *time.Duration
}

// Gather returns the workloads of a Snapshot.
func Gather(snapshot *cluster.Snapshot, rules Rules) *cluster.Workloads {
	g := &gatherer{snapshot: snapshot, rules: rules, catalog: rules.Catalog()}
	g.indexResources()
	unions := g.join(g.findControllers())
	name(unions)
	workloads := make([]*cluster.Workload, len(unions))
	for i, u := range unions {
		workloads[i] = g.build(u)
		workloads[i].Queries = rules.queriesOf(workloads[i])
	}
	return cluster.NewWorkloads(workloads)
}

// gatherer is the state of one Gather.
type gatherer struct {
	snapshot *cluster.Snapshot
	rules    Rules
	catalog  *systems.Catalog

	// resources are the instances of definitions, malformed ones included.
	resources  []cluster.Record
	resourceAt map[cluster.Ref]cluster.Record
	// migratesLive has the virtual machines that a drain moves without stopping
	// them, and that therefore need no replica to stand in for them.
	migratesLive  map[cluster.Ref]bool
	claimsByOwner map[cluster.Ref][]*cluster.Claim
}

func (g *gatherer) indexResources() {
	g.migratesLive = map[cluster.Ref]bool{}
	for at, machine := range g.snapshot.HeldMachines() {
		g.migratesLive[at] = machine.OnEviction != cluster.AwaitsController && machine.WhyNotMigratable == ""
	}
	g.resourceAt = map[cluster.Ref]cluster.Record{}
	for _, record := range cluster.All[cluster.Record](g.snapshot) {
		if meta := record.Metadata(); g.catalog.OfResource(meta.Kind) != nil {
			g.resources = append(g.resources, record)
			g.resourceAt[meta.Ref()] = record
			// This finds the resource of a definition that has one for each namespace.
			g.resourceAt[cluster.Ref{Namespace: meta.Namespace, Kind: meta.Kind}] = record
		}
	}
}
