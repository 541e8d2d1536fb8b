package v1

// WorkloadBasis says what the answer for one stateful workload rests on.
type WorkloadBasis struct {
	Workload Workload `json:"workload"`
	// System names the definition that recognises the workload, if one does.
	System string  `json:"system,omitempty"`
	Groups []Group `json:"groups"`
	Basis  Basis   `json:"basis"`
	// Why says who verified it, or why nobody did.
	Why string `json:"why,omitempty"`
	// Members has what each member said, if they were asked.
	Members []Member `json:"members,omitempty"`
}

// Member is what came of asking one pod.
type Member struct {
	Pod     string  `json:"pod"`
	Outcome Outcome `json:"outcome"`
	Leads   bool    `json:"leads,omitempty"`
	// Why completes "the pod ...", unless it is in step.
	Why string `json:"why,omitempty"`
}

// Outcome is what came of asking a member.
type Outcome string

// The outcomes. A member that is behind or silent is not up.
const (
	OutcomeInStep Outcome = "in-step"
	OutcomeBehind Outcome = "behind"
	// OutcomeSilent is a member that has answered before, and no longer does.
	OutcomeSilent Outcome = "silent"
	// OutcomeUnanswered is one that never has, or that wants a password. That is no fault.
	OutcomeUnanswered Outcome = "unanswered"
)

// Group is replicas that stand in for one another.
type Group struct {
	// Name is empty for a workload's only group.
	Name    string `json:"name"`
	Members int    `json:"members"`
	// Tolerates is minority, one-domain, all-but-one or a number.
	Tolerates string `json:"tolerates"`
}

// Basis is how much Holdpoint knows of a workload.
type Basis string

// The bases, surest first.
const (
	// BasisVerified: the members themselves, a query or a live operator say that they are in step.
	BasisVerified Basis = "verified"
	// BasisReadiness: the groups are known, and a Ready member is taken to be well.
	BasisReadiness Basis = "readiness"
	// BasisAssumed: the groups are a guess.
	BasisAssumed Basis = "assumed"
)

// Count returns the number of workloads that have a basis.
func (r *Report) Count(basis Basis) int {
	count := 0
	for i := range r.Workloads {
		if r.Workloads[i].Basis == basis {
			count++
		}
	}
	return count
}
