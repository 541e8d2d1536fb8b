package finding

import v1 "github.com/holdpoint/holdpoint/api/v1"

// Instance is one of the observations that a finding stands for. A workload can
// have one reason several times over, on different nodes and of different
// gravity, and the answer for a node must go by those that bear on it.
type Instance struct {
	Severity v1.Severity
	// Deliberate is true of what is held on purpose.
	Deliberate bool
	// Nodes names the nodes whose drain this bears on, in order.
	Nodes []string
	// Replicas names the replicas that are down.
	Replicas []string
	// FollowsFrom is the Observation's.
	FollowsFrom []v1.Reason

	Message  string
	Evidence []string
	Remedy   v1.Remedy
}

// Instances has the instances of each finding, gravest first.
type Instances map[v1.Key][]Instance

// Of returns a finding's instances. A finding that was read from JSON has lost
// them, and stands for itself.
func (all Instances) Of(f *v1.Finding) []Instance {
	if instances := all[f.Key]; len(instances) > 0 {
		return instances
	}
	return []Instance{{Severity: f.Severity, Deliberate: f.Hold == v1.HeldOnPurpose, Nodes: f.Nodes}}
}
