package engine

import (
	"crypto/sha256"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
)

// Memory is what one evaluation leaves for the next. The zero value has seen
// nothing.
type Memory struct {
	clocks Clocks
	// watched is the checks that ran last time, and so would have seen a
	// finding that is new now.
	watched map[string]bool
	// findings are the last, before waivers, for checks that go on to fail.
	findings  []v1.Finding
	instances finding.Instances
	// clocked are the workloads that the clocks are of.
	clocked []v1.Workload
	// precedent is nil before the first evaluation, and after a Recall.
	precedent *precedent
}

// Clocks is the part of Memory that is kept across restarts, by "namespace/UID".
// Its JSON is a stored format.
type Clocks map[string]WorkloadClocks

// WorkloadClocks is kept for as long as a workload has findings.
type WorkloadClocks struct {
	// Milestones are the high-water marks of progress, oldest first.
	Milestones []Mark `json:"milestones,omitempty"`
	// DownSince is when the last running pod went, for as long as none runs.
	DownSince time.Time `json:"downSince,omitzero"`
	// Findings is by "check/Reason".
	Findings map[string]Clock `json:"findings"`
}

// Clock is the age of one finding.
type Clock struct {
	FirstSeen time.Time `json:"firstSeen"`
	// Since is FirstSeen or the last progress.
	Since time.Time `json:"since"`
	Fired bool      `json:"fired,omitempty"`
	Held  bool      `json:"held,omitempty"`
	// Advisory is true while a reason that usually blocks is only a warning.
	Advisory bool `json:"advisory,omitempty"`
	// Replicas are those that have been down since FirstSeen.
	Replicas []Mark `json:"replicas,omitempty"`
	// Rules are those that have failed while the finding has lasted.
	Rules []Mark `json:"rules,omitempty"`
	// Gone is when the finding went, if it is not there now.
	Gone time.Time `json:"gone,omitzero"`
}

// Mark is the FNV-1a hash of a name, which is all that storage needs of it.
type Mark uint32

func markOf(parts ...string) Mark {
	hash := fnv.New32a()
	for _, part := range parts {
		_, _ = hash.Write([]byte(part + "\x00"))
	}
	return Mark(hash.Sum32())
}

// Clocks returns what is worth storing. The caller must not change it.
func (m Memory) Clocks() Clocks { return m.clocks }

// Recall returns a Memory that carries on from stored clocks.
func (m Memory) Recall(stored Clocks) Memory {
	clocks := Clocks{}
	maps.Copy(clocks, m.clocks)
	maps.Copy(clocks, stored)
	return Memory{clocks: clocks, findings: m.findings, instances: m.instances}
}

func (m *Memory) addFinding(f v1.Finding, instances []finding.Instance) {
	m.findings = append(m.findings, f)
	m.instances[f.Key] = instances
}

// stale returns the last findings of the checks that have failed since.
func (m Memory) stale(checks []v1.CheckStatus) []v1.Finding {
	var stale []v1.Finding
	for _, f := range m.findings {
		if failed(checks, f.Check) {
			f.Stale, f.FiresAt = true, time.Time{}
			stale = append(stale, f)
		}
	}
	return stale
}

func failed(checks []v1.CheckStatus, name string) bool {
	return slices.ContainsFunc(checks, func(c v1.CheckStatus) bool { return c.Name == name && c.Status == v1.Failed })
}

// identity tells a workload from a later one of the same name, where it has a UID.
func identity(w *cluster.Workload) string { return identityOf(w.Address, w.UID) }

func identityOf(address v1.Workload, uid types.UID) string {
	id := address.Namespace + "/" + string(uid)
	if uid == "" {
		id = address.Namespace + "/" + address.Kind + "/" + address.Name
	}
	// The API server does not limit what an owner reference holds, and the state has a limit.
	const longest = 512
	if len(id) > longest {
		return fmt.Sprintf("sha256/%x", sha256.Sum256([]byte(id)))
	}
	return id
}
