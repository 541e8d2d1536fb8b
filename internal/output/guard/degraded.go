package guard

import (
	"slices"
	"strings"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

// whyDegraded returns the words with which a workload's system says that it cannot
// spare a pod, or "". It goes by the answer for the pod's node, so that waivers,
// severities and a status that nobody updates count as they do there.
func whyDegraded(evaluation *engine.Evaluation, w *cluster.Workload, name string) string {
	// A system that has several workloads is reported under the first.
	lead := w
	if system := evaluation.Disruption.Health.Of(w); system != nil {
		lead = system.Lead()
	}
	isDegraded := func(f v1.Finding) bool {
		return f.Reason == finding.SystemDegraded && (f.Workload == w.Address || f.Workload == lead.Address)
	}
	pod := podOf(w, name)
	if pod == nil || !slices.ContainsFunc(evaluation.Report.Findings, isDegraded) {
		return ""
	}
	answer, err := evaluation.Report.ForNode(pod.Node)
	if err != nil {
		// The pod has no node, so there is nothing of it to spare.
		return ""
	}
	for _, f := range answer.Findings {
		if isDegraded(f) && f.Severity == v1.Blocker && f.State == v1.Firing {
			return "its system is degraded: " + strings.TrimSuffix(f.Message, ".")
		}
	}
	return ""
}
