// Package lint words an evaluation of imagined pods for the author of their manifests.
package lint

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/input/manifest"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

// Report gives each finding its place in the manifests, and YAML for its remedy. before is
// the cluster that they were applied to, or nil; what it had already is left out.
func Report(set *manifest.Set, before *finding.Report, after engine.Evaluation) *finding.Report {
	report := *after.Report
	report.Findings, report.Measurements = slices.Concat(report.Findings, missingProbes(set, after)), v1.Measurements{}
	if before != nil {
		had := map[v1.Key]v1.Severity{}
		for i := range before.Findings {
			had[before.Findings[i].Key] = before.Findings[i].Severity
		}
		report.Findings = slices.DeleteFunc(report.Findings, func(f v1.Finding) bool { return had[f.Key] == f.Severity || had[f.Key] == v1.Blocker })
	}
	for i := range report.Findings {
		f := &report.Findings[i]
		var patched *manifest.Object
		f.Remedy, patched = asYAML(f.Remedy, set)
		if at := cmp.Or(patched, manifestOf(set, after.Workloads.At(f.Workload)), firstIn(set, f.Workload.Namespace)); at != nil {
			f.File, f.Line = at.File, at.Line
		}
		f.Since, f.ExplainedBy = time.Time{}, nil
	}
	for _, o := range set.OfOperators {
		f := warning(v1.Workload{Namespace: o.Namespace, Kind: o.Kind.Name(), Name: o.Name}, finding.NotJudged, "Only its operator would create its pods, so they are not judged.")
		f.File, f.Line, f.Remedy = o.File, o.Line, "Run holdpoint check once it is installed."
		report.Findings = append(report.Findings, f)
	}
	report.Findings = append([]v1.Finding{}, report.Findings...)
	report.ApplyWaivers()
	report.Decide()
	if report.Totals.Pods == 0 && report.Totals.Workloads == 0 && !report.Blind() {
		report.Verdict, report.Summary = v1.Safe, "the manifests create no pod"
	}
	return &report
}

func warning(workload v1.Workload, reason v1.Reason, message string) v1.Finding {
	return v1.Finding{
		Key: v1.Key{Check: finding.CheckRollout, Reason: reason, Workload: workload}, Severity: v1.Warning, State: v1.Firing, Gating: true,
		Message: finding.Printable(message), Evidence: []string{},
	}
}

// missingProbes warns of members that count as Ready as soon as they run, where no budget could then keep enough of them up.
func missingProbes(set *manifest.Set, e engine.Evaluation) []v1.Finding {
	var findings []v1.Finding
	for _, w := range e.Workloads.All {
		var remedy finding.Remedy
		var named []*cluster.Set
		var needy *cluster.Group
		for i := range w.Groups {
			g := &w.Groups[i]
			for _, member := range g.Members {
				needsSeveral := g.Desired > 1 && !g.Tolerates.AllButOne()
				if !needsSeveral || member.Pod == nil || !member.Pod.LacksReadinessProbe || member.Set == nil || slices.Contains(named, member.Set) {
					continue
				}
				if o := set.Find(member.Set.Ref()); o != nil {
					named, needy, remedy = append(named, member.Set), g, remedy.And(probeRemedy(o))
				}
			}
		}
		if needy != nil {
			f := warning(w.Address, finding.ReadinessProbeMissing, fmt.Sprintf(
				"The group%s %s, and its pods have no readiness probe, so a drain takes the next one while the last is still starting.", needy.Of(), needy.DescribeNeed()))
			f.Remedy = v1.Remedy(remedy)
			findings = append(findings, f)
		}
	}
	return findings
}

// manifestOf returns nil for a workload that was there already.
func manifestOf(set *manifest.Set, w *cluster.Workload) *manifest.Object {
	if w == nil {
		return nil
	}
	found := set.Find(w.Ref)
	for _, s := range w.Sets {
		found = cmp.Or(found, set.Find(s.Ref()))
	}
	for _, former := range w.Formerly {
		found = cmp.Or(found, set.Find(former.Ref))
	}
	return found
}

// firstIn stands in where the manifests harm another workload. Its budget is the likeliest cause.
func firstIn(set *manifest.Set, namespace string) *manifest.Object {
	for _, suits := range []func(*manifest.Object) bool{
		func(o *manifest.Object) bool { return o.Namespace == namespace && o.Kind == cluster.KindBudget },
		func(o *manifest.Object) bool { return o.Namespace == namespace },
		func(*manifest.Object) bool { return true },
	} {
		if i := slices.IndexFunc(set.Objects, suits); i >= 0 {
			return set.Objects[i]
		}
	}
	return nil
}
