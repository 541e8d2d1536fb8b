package finding

import (
	"errors"

	v1 "github.com/holdpoint/holdpoint/api/v1"
)

// ErrNoNodes is why there is no plan when the cluster's nodes are not known.
var ErrNoNodes = errors.New("a plan needs the cluster's nodes")

// Plan rehearses a whole upgrade. An error is ErrNoNodes, or else a fault of the
// options. The caller must not change the Plan's lists, which others share.
func (r *Report) Plan(options v1.PlanOptions) (*v1.Plan, error) {
	if r.Planner == nil {
		return nil, ErrNoNodes
	}
	shared, err := r.Planner(options.WithDefaults())
	if err != nil {
		return nil, err
	}
	// A copy of a Report, such as an outdated one, can have a verdict of its own.
	plan := *shared
	plan.Cluster, plan.Verdict, plan.Summary, plan.EvaluatedAt = r.Cluster, r.Verdict, r.Summary, r.EvaluatedAt
	return &plan, nil
}
