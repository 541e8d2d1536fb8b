package page

import (
	"slices"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
)

// unfoldedNames is how many workloads a list in the banner names before it folds the rest.
const unfoldedNames = 3

// banner is the verdict, with its causes and all that it does not take into account.
type banner struct {
	Headline string
	// Tone is the verdict, or toneWaiting when there is none to rely on.
	Tone string
	// Outdated is the age of a Report that should have been replaced by now.
	Outdated string
	// Causes are the workloads that decide the verdict, if it is workloads that do.
	Causes names
	// Failed are the checks that did not run, and Partial those that saw less than they wanted.
	Failed, Partial []v1.CheckStatus
	// FindingCount counts the findings that no other explains.
	FindingCount int

	// These have findings that the verdict passes over.
	Waived, OutsideGate, Deliberate names
	// Disabled names the checks that are switched off.
	Disabled []string
}

// names is workloads, each once.
type names struct {
	Shown, Folded []namedWorkload
}

type namedWorkload struct {
	Workload v1.Workload
	Reasons  []v1.Reason
}

func newBanner(report *finding.Report, now time.Time) banner {
	shown := report.Unexplained()
	b := banner{Headline: headline(report.Verdict), Tone: string(report.Verdict), FindingCount: len(shown)}
	if report.Outdated(now) {
		b.Headline, b.Tone, b.Outdated = "The verdict is out of date", toneWaiting, age(report.EvaluatedAt, now)
	}
	for _, check := range report.Checks {
		switch check.Status {
		case v1.Failed:
			b.Failed = append(b.Failed, check)
		case v1.Partial:
			b.Partial = append(b.Partial, check)
		case v1.Disabled:
			b.Disabled = append(b.Disabled, check.Name)
		default:
		}
	}
	unknownForBlindness := report.Verdict == v1.Unknown && report.Blind()
	if report.Verdict != v1.Safe && !unknownForBlindness {
		b.Causes = name(shown, func(f *v1.Finding) bool { return f.Verdict() == report.Verdict })
	}
	// Under a red banner, what else might have blocked would only crowd out what does.
	if report.Verdict != v1.Blocked {
		b.Waived = name(shown, func(f *v1.Finding) bool { return f.State == v1.Waived })
		b.OutsideGate = name(shown, func(f *v1.Finding) bool { return !f.Gating && f.State != v1.Waived })
		b.Deliberate = name(shown, func(f *v1.Finding) bool { return f.Gating && f.Hold == v1.HeldOnPurpose })
	}
	return b
}

func name(findings []*v1.Finding, wanted func(*v1.Finding) bool) names {
	var all []namedWorkload
	position := map[v1.Workload]int{}
	for _, f := range findings {
		if !wanted(f) {
			continue
		}
		at, seen := position[f.Workload]
		if !seen {
			at = len(all)
			position[f.Workload] = at
			all = append(all, namedWorkload{Workload: f.Workload})
		}
		if !slices.Contains(all[at].Reasons, f.Reason) {
			all[at].Reasons = append(all[at].Reasons, f.Reason)
		}
	}
	fold := min(unfoldedNames, len(all))
	return names{Shown: all[:fold], Folded: all[fold:]}
}

func headline(verdict v1.Verdict) string {
	switch verdict {
	case v1.Blocked:
		return "Do not upgrade"
	case v1.Settling:
		return "Wait before upgrading"
	case v1.Safe:
		return "Safe to upgrade"
	default:
		return "Not known to be safe"
	}
}
