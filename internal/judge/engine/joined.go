package engine

import (
	"maps"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
)

// formerNames lists, for each workload that joins several controllers, the
// names that waivers and the gate's causes may still have for it.
func formerNames(workloads *cluster.Workloads) map[v1.Workload][]v1.Workload {
	names := map[v1.Workload][]v1.Workload{}
	for _, w := range workloads.All {
		for _, former := range w.Formerly {
			names[w.Address] = append(names[w.Address], former.ShortAddress())
		}
	}
	return names
}

// inheritClocks returns the Memory with the clocks of each controller that has
// joined a workload filed under that workload.
func (m Memory) inheritClocks(workloads []*cluster.Workload) Memory {
	if len(m.clocks) == 0 {
		return m
	}
	m.clocks = maps.Clone(m.clocks)
	for _, w := range workloads {
		for _, former := range w.Formerly {
			id := identityOf(former.ShortAddress(), former.UID)
			if inherited, ok := m.clocks[id]; ok {
				delete(m.clocks, id)
				m.clocks[identity(w)] = mergeClocks(w, m.clocks[identity(w)], inherited)
			}
		}
	}
	return m
}

// mergeClocks keeps the older clock of each finding.
func mergeClocks(w *cluster.Workload, own, inherited WorkloadClocks) WorkloadClocks {
	merged := WorkloadClocks{DownSince: cluster.Earliest(own.DownSince, inherited.DownSince), Findings: maps.Clone(inherited.Findings)}
	// What the other controllers achieved long ago must not pass for progress now.
	merged.Milestones, _ = advance(own.Milestones, append(milestonesOf(w, nil), inherited.Milestones...))
	if merged.Findings == nil {
		merged.Findings = map[string]Clock{}
	}
	for name, clock := range own.Findings {
		if other, both := merged.Findings[name]; !both || clock.Since.Before(other.Since) {
			merged.Findings[name] = clock
		}
	}
	return merged
}
