package cassoperator

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/systems/racks"
)

// status leaves out quietPeriod, usersUpserted and lastServerNodeStarted, which
// move with every pass or every crash and so say nothing of progress.
type status struct {
	Progress           string      `json:"cassandraOperatorProgress"`
	ObservedGeneration int64       `json:"observedGeneration"`
	Conditions         []condition `json:"conditions"`
	NodeReplacements   []string    `json:"nodeReplacements"`
	FailedStarts       []string    `json:"failedStarts"`
}

type condition struct {
	Type    string          `json:"type"`
	Status  string          `json:"status"`
	Reason  string          `json:"reason"`
	Message string          `json:"message"`
	Changed racks.Timestamp `json:"lastTransitionTime"`
}

const (
	isTrue, isFalse    = "True", "False"
	conditionReplacing = "ReplacingNodes"
	conditionValid     = "Valid"
)

// conditionWork returns the work that a condition stands for while it is True.
func conditionWork(name string) (work racks.Work, isAction bool) {
	switch name {
	case "Updating", "RollingRestart", "Resuming":
		return racks.Rolling, true
	case "ScalingUp", "ScalingDown", conditionReplacing, "Decommission":
		return racks.Streaming, true
	case "ResizingVolumes":
		return racks.Adjusting, true
	}
	return 0, false
}

func (s *status) read(c *racks.Cluster) {
	switch {
	case s.Progress == "" && len(s.Conditions) == 0:
		c.Problems = append(c.Problems, "status.cassandraOperatorProgress and status.conditions are missing")
	case !slices.Contains([]string{"", "Ready", "Updating"}, s.Progress):
		c.Problems = append(c.Problems, fmt.Sprintf("status.cassandraOperatorProgress is %.64q, which is not known", s.Progress))
	}
	for i, cond := range s.Conditions {
		if !slices.Contains([]string{isTrue, isFalse, "Unknown"}, cond.Status) {
			c.Problems = append(c.Problems, fmt.Sprintf("status.conditions[%d].status is %.64q, which is not known", i, cond.Status))
		}
		s.readCondition(c, cond)
	}
	if len(s.NodeReplacements) > 0 && !holds(s.Conditions, conditionReplacing) {
		c.Actions = append(c.Actions, racks.Action{
			Name: conditionReplacing, Source: "status.nodeReplacements is not empty", Work: racks.Streaming, Pods: s.NodeReplacements,
		})
	}
	// Whatever else is under way waits for the streaming.
	slices.SortFunc(c.Actions, func(a, b racks.Action) int {
		return cmp.Or(cmp.Compare(precedence(a), precedence(b)), cmp.Compare(a.Name, b.Name))
	})
	if s.Progress == "Updating" {
		busy := racks.Action{Name: "Updating", Source: "status.cassandraOperatorProgress is Updating", Stage: racks.Inferred}
		if !holds(s.Conditions, "Initialized") && !holds(s.Conditions, "Ready") {
			busy.Name, busy.Work = "Initializing", racks.Starting
		}
		c.Actions = append(c.Actions, busy)
	}
	if len(s.FailedStarts) > 0 {
		c.Remarks = append(c.Remarks, "the operator failed to start Cassandra on "+finding.List(s.FailedStarts))
	}
}

func precedence(action racks.Action) int {
	if action.Work == racks.Streaming {
		return 0
	}
	return 1
}

func (s *status) readCondition(c *racks.Cluster, cond condition) {
	work, isAction := conditionWork(cond.Type)
	switch {
	case isAction && cond.Status == isTrue:
		action := racks.Action{Name: cond.Type, Source: "condition " + cond.Type + " is True", Work: work, Started: cond.Changed.Time}
		action.Recycles = cond.Type == "RollingRestart" || cond.Type == "Resuming" || cond.Type == conditionReplacing
		if cond.Type == conditionReplacing {
			action.Pods = s.NodeReplacements
		}
		c.Actions = append(c.Actions, action)
	case cond.Type == conditionValid && cond.Status == isFalse:
		c.Failures = append(c.Failures, racks.Failure{
			Name: "the change of the spec", Source: "condition Valid is False", Detail: explain(cond), Ended: cond.Changed.Time,
		})
	case cond.Type == "Healthy" && cond.Status == isFalse:
		c.Remarks = append(c.Remarks, "the operator's LOCAL_QUORUM probe fails (condition Healthy is False)")
	case cond.Type == "RequiresUpdate" && cond.Status == isTrue:
		// False proves nothing: from 1.21 each pass ends by setting it so.
		c.Remarks = append(c.Remarks, "the operator is withholding an update (condition RequiresUpdate is True)")
	}
}

func explain(cond condition) string {
	const longest = 200
	if cond.Reason == "" || cond.Reason == cond.Type || cond.Message == "" {
		return finding.Truncate(cmp.Or(cond.Message, cond.Reason), longest)
	}
	return finding.Truncate(cond.Reason+": "+cond.Message, longest)
}

func holds(conditions []condition, name string) bool {
	return slices.ContainsFunc(conditions, func(c condition) bool { return c.Type == name && c.Status == isTrue })
}
