package page

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/holdpoint/holdpoint/internal/finding"
)

// Beyond these, a picture counts what it leaves out. Trouble is drawn first.
const drawnNodes, drawnReplicas = 6, 6

// picture is a workload's replicas by zone and node, and its racks by template.
type picture struct {
	Replicas int
	Zones    []zone
	// Unplaced are the replicas that have no node.
	Unplaced  some[finding.PlacedReplica]
	Templates []rackTemplate
}

type zone struct {
	Name  string
	Nodes some[node]
}

type node struct {
	Name     string
	Count    int
	Replicas some[finding.PlacedReplica]
	// Crowded is true if the node holds too many members of some group.
	Crowded bool
}

type rackTemplate struct {
	Name  string
	Racks []finding.Rack
}

func draw(layout finding.Layout) picture {
	p := picture{Replicas: len(layout.Replicas)}
	var placed, unplaced []finding.PlacedReplica
	for _, replica := range layout.Replicas {
		if replica.Node == "" {
			unplaced = append(unplaced, replica)
		} else {
			placed = append(placed, replica)
		}
	}
	p.Unplaced = first(drawnReplicas, unplaced)
	for name, replicas := range groups(placed, func(r finding.PlacedReplica) string { return r.Zone }) {
		p.Zones = append(p.Zones, zone{Name: name, Nodes: drawNodes(replicas)})
	}
	for name, racks := range groups(layout.Racks, func(r finding.Rack) string { return r.Template }) {
		p.Templates = append(p.Templates, rackTemplate{Name: name, Racks: racks})
	}
	return p
}

func drawNodes(inZone []finding.PlacedReplica) some[node] {
	var nodes []node
	for name, replicas := range groups(inZone, func(r finding.PlacedReplica) string { return r.Node }) {
		slices.SortStableFunc(replicas, byTrouble)
		crowded := len(replicas) > 1 && slices.ContainsFunc(replicas, func(r finding.PlacedReplica) bool { return r.Crowded })
		nodes = append(nodes, node{Name: name, Count: len(replicas), Replicas: first(drawnReplicas, replicas), Crowded: crowded})
	}
	slices.SortStableFunc(nodes, func(a, b node) int {
		return cmp.Or(byTrouble(a.Replicas.Shown[0], b.Replicas.Shown[0]), cmp.Compare(b.Count, a.Count))
	})
	return first(drawnNodes, nodes)
}

func byTrouble(a, b finding.PlacedReplica) int {
	rank := func(r finding.PlacedReplica) int {
		switch {
		case r.Condition != "ready":
			return 0
		case r.Outdated:
			return 1
		}
		return 2
	}
	return cmp.Compare(rank(a), rank(b))
}

// groups yields the items under each key, in the order of the keys.
func groups[T any](items []T, key func(T) string) iter.Seq2[string, []T] {
	byKey := map[string][]T{}
	for _, item := range items {
		byKey[key(item)] = append(byKey[key(item)], item)
	}
	return func(yield func(string, []T) bool) {
		for _, k := range slices.Sorted(maps.Keys(byKey)) {
			if !yield(k, byKey[k]) {
				return
			}
		}
	}
}
