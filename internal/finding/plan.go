package finding

import (
	"context"
	"errors"

	v1 "github.com/holdpoint/holdpoint/api/v1"
)

// Plan rehearses a whole upgrade. An error is a fault of the options, or the end of ctx.
// The caller must not change the Plan's lists, which other callers share.
func (r *Report) Plan(ctx context.Context, options v1.PlanOptions) (*v1.Plan, error) {
	if r.Planner == nil {
		return nil, errors.New("this report holds no cluster to plan with")
	}
	shared, err := r.Planner(ctx, options.WithDefaults())
	if err != nil {
		return nil, err
	}
	// A copy of a Report, such as an outdated one, can have a verdict of its own.
	plan := *shared
	plan.Cluster, plan.Verdict, plan.Summary, plan.EvaluatedAt = r.Cluster, r.Verdict, r.Summary, r.EvaluatedAt
	// With no waves, "safe" would say that the upgrade is done.
	if len(plan.Waves)+plan.Upgraded == 0 && CompareVerdicts(v1.Unknown, plan.Verdict) < 0 {
		plan.Verdict, plan.Summary = v1.Unknown, "the cluster's nodes are not known"
	}
	return &plan, nil
}
