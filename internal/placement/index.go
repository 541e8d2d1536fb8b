// Package placement works out where a pod could run, as the scheduler would.
// Spread, drain and the planner all ask it, so they cannot disagree.
package placement

import (
	"github.com/holdpoint/holdpoint/internal/cluster"
)

// Index answers placement questions about one Snapshot. It remembers answers
// by rule, since many pods share few rules, and so is not safe for concurrent
// use.
type Index struct {
	snapshot *cluster.Snapshot

	all      *NodeSet
	byLabel  map[string]map[string][]*cluster.Node
	eligible map[cluster.NodeRules]*NodeSet
	reach    map[cluster.Reach]*NodeSet
	peers    map[cluster.PeerRules][]term
	used     map[*cluster.Node]cluster.Resources
}

// New returns an empty Index of a Snapshot.
func New(snapshot *cluster.Snapshot) *Index {
	return &Index{
		snapshot: snapshot,
		all:      newNodeSet(snapshot.Nodes),
		byLabel:  map[string]map[string][]*cluster.Node{},
		eligible: map[cluster.NodeRules]*NodeSet{},
		reach:    map[cluster.Reach]*NodeSet{},
		peers:    map[cluster.PeerRules][]term{},
		used:     map[*cluster.Node]cluster.Resources{},
	}
}

// Labelled returns the nodes that have a label with this value, in name order.
func (x *Index) Labelled(key, value string) []*cluster.Node {
	byValue, ok := x.byLabel[key]
	if !ok {
		byValue = map[string][]*cluster.Node{}
		for _, node := range x.snapshot.Nodes {
			if v, labelled := node.Labels[key]; labelled {
				byValue[v] = append(byValue[v], node)
			}
		}
		x.byLabel[key] = byValue
	}
	return byValue[value]
}
