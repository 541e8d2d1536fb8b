package site

import (
	"context"
	"fmt"
	"slices"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

// WaiverTargetWarning says why a waiver may match nothing, or returns "" if its
// target exists. It is only a warning, since a workload can be waived before it
// is created.
func (s *Site) WaiverTargetWarning(ctx context.Context, waiver *v1.Waiver) string {
	if waiver.Namespace == "" {
		return ""
	}
	scope := s.Scope()
	scope.Namespaces = []string{waiver.Namespace}
	inputs := engine.Inputs{Snapshot: s.Connection.API.Snapshot(ctx, scope)}
	evaluation, _ := engine.Evaluate(inputs, engine.Memory{}, s.policy(), engine.At(time.Now()))

	names := waivableNames(&evaluation, waiver.Namespace)
	wholeNamespace := waiver.Workload == ""
	if (wholeNamespace && len(names) > 0) || slices.Contains(names, waiver.Workload) {
		return ""
	}
	if i := slices.IndexFunc(evaluation.Report.Checks, v1.CheckStatus.Blind); i >= 0 {
		return "cannot tell whether the target exists: " + evaluation.Report.Checks[i].Note
	}
	if len(names) == 0 {
		return fmt.Sprintf("namespace %s does not exist or has no workload, so the waiver matches nothing now; check its spelling", waiver.Namespace)
	}
	return fmt.Sprintf("workload %s/%s does not exist, so the waiver matches nothing now, unless the exporter's configuration defines it; the namespace has %s",
		waiver.Namespace, waiver.Workload, finding.List(names))
}

// waivableNames returns the sorted names of a namespace's workloads, and of
// whatever else has a finding there.
func waivableNames(evaluation *engine.Evaluation, namespace string) []string {
	var names []string
	for _, w := range evaluation.Workloads.All {
		if w.Namespace == namespace {
			names = append(names, w.Name)
		}
	}
	for i := range evaluation.Report.Findings {
		if w := evaluation.Report.Findings[i].Workload; w.Namespace == namespace {
			names = append(names, w.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
