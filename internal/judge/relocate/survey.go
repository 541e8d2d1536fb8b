package relocate

import (
	"slices"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
)

// Kinds returns what a plan reads beyond the spread check. Without them the
// check is no less complete, but its remedy is less sure.
func Kinds() []cluster.Kind {
	return []cluster.Kind{cluster.KindStorageClass, cluster.KindClusterVersion}
}

// Survey is the plans for a cluster, as `holdpoint rebalance` prints them.
type Survey struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Plans      []Plan `json:"plans"`
	// Unknown says what could not be judged, and so may lack a plan.
	Unknown []string `json:"unknown,omitempty"`
}

// Plan is what to do about one badly spread workload.
type Plan struct {
	Workload v1.Workload `json:"workload"`
	Reason   v1.Reason   `json:"reason"`
	Message  string      `json:"message"`
	// Move is nil when no replica shares a node or is stranded.
	Move *Move `json:"move,omitempty"`
	// Refusal is why the move would be refused now, though it is possible.
	Refusal  string         `json:"refusal,omitempty"`
	Cautions []string       `json:"cautions,omitempty"`
	Commands []string       `json:"commands,omitempty"`
	Remedy   finding.Remedy `json:"remedy"`
}

// NewSurvey plans for each workload that has a spread finding in a Report.
func NewSurvey(view *disruption.View, workloads *cluster.Workloads, report *finding.Report, target finding.Target) *Survey {
	s := &Survey{APIVersion: v1.APIVersion, Kind: "RebalancePlan", Plans: []Plan{}}
	for _, check := range report.Checks {
		switch {
		case check.Name != finding.CheckSpread:
		case check.Status == v1.Failed:
			s.Unknown = append(s.Unknown, "the spread check failed: "+check.Note)
		case check.Status == v1.Disabled:
			s.Unknown = append(s.Unknown, "the spread check is disabled")
		}
	}
	if report.Totals.Pods == 0 && s.Unknown == nil {
		s.Unknown = append(s.Unknown, "the input holds no pod; check the files, the context and --namespace")
	}
	planner, planned := New(view), map[*cluster.Workload]bool{}
	for i := range report.Findings {
		f := &report.Findings[i]
		w := workloads.At(f.Workload)
		switch {
		case f.Check != finding.CheckSpread || w == nil:
		case f.Reason == finding.NotJudged:
			s.Unknown = append(s.Unknown, f.Workload.String()+": "+f.Message)
		case !planned[w]:
			planned[w], s.Plans = true, append(s.Plans, planner.plan(w, f, target))
		}
	}
	slices.SortFunc(s.Plans, func(a, b Plan) int { return a.Workload.Compare(b.Workload) })
	return s
}

func (p *Planner) plan(w *cluster.Workload, f *v1.Finding, target finding.Target) Plan {
	plan := Plan{Workload: f.Workload, Reason: f.Reason, Message: f.Message, Remedy: finding.Remedy(f.Remedy)}
	m, ok := p.Best(w)
	if !ok {
		return plan
	}
	plan.Move, plan.Remedy = &m, finding.Remedy(target.Aim(v1.Remedy(m.Remedy())))
	for _, command := range m.Commands() {
		plan.Commands = append(plan.Commands, target.AimCommand(command))
	}
	if m.Obstacle != "" {
		return plan
	}
	if plan.Refusal = p.Hazard(&m); f.State == v1.Waived {
		plan.Refusal = "the finding is waived"
	}
	if m.Drop != nil && !p.snapshot.Coverage.Has(cluster.KindStorageClass) {
		plan.Cautions = append(plan.Cautions, "the StorageClasses could not be read, so it is not known whether a new volume can be had")
	}
	if slices.ContainsFunc(w.GroupsOf(m.Pod), needsBothMembers) {
		plan.Cautions = append(plan.Cautions, "one of two members is no majority, so a system that needs one stops while the pod is away")
	}
	return plan
}

func needsBothMembers(g *cluster.Group) bool { return g.Tolerates.Votes() && g.Desired == 2 }
