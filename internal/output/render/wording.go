package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
)

// This file has the words that the text and the Markdown share.

func headline(r *finding.Report) string {
	if r.Node != "" {
		return fmt.Sprintf("Verdict for node %s: %s", r.Node, r.Verdict)
	}
	return "Verdict: " + string(r.Verdict)
}

// remark is a line that qualifies the verdict.
type remark struct {
	style style
	text  string
}

func remarks(r *finding.Report, verbose bool) []remark {
	var all []remark
	if r.Gate != nil {
		all = append(all, remark{plain, fmt.Sprintf("gate: Upgradeable=%s (%s)", r.Gate.Upgradeable, r.Gate.Reason)})
	}
	if r.Redacted {
		all = append(all, remark{plain, "the exporter withholds the details; " + finding.HowToSeeAll})
	}
	all = append(all, shortfalls(r.Checks, verbose)...)
	for _, spot := range r.BlindSpots {
		switch {
		case spot.Waived:
			all = append(all, remark{plain, "not known, waived: " + spot.Message})
		case spot.Message != r.Summary:
			all = append(all, remark{plain, "not known: " + spot.Message})
		}
	}
	for _, notice := range r.Notices {
		all = append(all, remark{yellow, "notice: " + notice})
	}
	if r.Upgrade != nil {
		all = append(all, remark{plain, UpgradeUnderWay(r.Upgrade)})
	}
	if move, ok := r.MoveUnderWay(); ok {
		all = append(all, remark{plain, fmt.Sprintf("moving pod %s of %s, step %s, for %s", move.Pod, move.Workload, move.Step, age(r, move.Started))})
	}
	return all
}

// shortfalls names the checks that ran on less than they wanted, or not at
// all. Those with the same cause share a line.
func shortfalls(checks []v1.CheckStatus, verbose bool) []remark {
	var all []remark
	var partial []string
	said := map[string]bool{}
	for i, check := range checks {
		fellShort := check.Status == v1.Partial || check.Status == v1.Failed
		if check.Status == v1.Partial && !verbose {
			partial, fellShort = append(partial, check.Name), false
		}
		if !fellShort || said[check.Name] {
			continue
		}
		var names []string
		for _, other := range checks[i:] {
			if other.Status == check.Status && other.Note == check.Note && other.Waived == check.Waived {
				names, said[other.Name] = append(names, other.Name), true
			}
		}
		status := string(check.Status)
		if check.Waived {
			status += ", waived"
		}
		all = append(all, remark{plain, strings.TrimSuffix(fmt.Sprintf("%s (%s): %s", status, strings.Join(names, ", "), check.Note), ": ")})
	}
	if partial != nil {
		all = append(all, remark{plain, "partial (" + strings.Join(partial, ", ") + "): something could not be seen; --verbose says what"})
	}
	return all
}

// qualifiers are the words that say how much a finding counts.
func qualifiers(f *v1.Finding) []string {
	words := []string{string(f.Severity), string(f.State)}
	if f.Hold == v1.HeldByCordon {
		words[1] += " by a cordon"
	}
	if f.Stale {
		words = append(words, "stale")
	}
	if !f.Gating {
		words = append(words, "outside the gate")
	}
	return words
}

// Waiver gives a waiver's reason, its end and who asked for it.
func Waiver(w *v1.Waiver) string {
	switch {
	case w.Expires.IsZero():
		return w.Why
	case w.By == "":
		return fmt.Sprintf("%s (until %s)", w.Why, w.Expires.Format(time.RFC3339))
	}
	return fmt.Sprintf("%s (by %s, until %s)", w.Why, w.By, w.Expires.Format(time.RFC3339))
}

func since(r *finding.Report, f *v1.Finding) string {
	text := fmt.Sprintf("%s (%s)", f.Since.Format(time.RFC3339), age(r, f.Since))
	if !f.FiresAt.IsZero() {
		text += "; fires in " + duration.HumanDuration(f.FiresAt.Sub(r.EvaluatedAt)) + " unless it makes progress"
	}
	return text
}

func age(r *finding.Report, since time.Time) string {
	return duration.HumanDuration(max(r.EvaluatedAt.Sub(since), 0))
}

// provenance says what was read, from where, and how well each check ran.
func provenance(r *finding.Report, verbose bool) []string {
	var lines, statuses, notes []string
	if cluster := describeCluster(r.Cluster); cluster != "" {
		lines = append(lines, "Cluster: "+cluster)
	}
	for _, check := range r.Checks {
		statuses = append(statuses, check.Name+" "+string(check.Status))
		if check.Status == v1.OK && check.Note != "" {
			notes = append(notes, "  "+check.Name+": "+check.Note)
		}
	}
	if verbose {
		lines = append(append(lines, "Checks: "+strings.Join(statuses, ", ")), notes...)
	}
	return append(lines, fmt.Sprintf("Read %s, %s and %s%s.",
		finding.Plural(r.Totals.Workloads, "stateful workload"), finding.Plural(r.Totals.Pods, "pod"), finding.Plural(r.Totals.Nodes, "node"),
		asOf(r)))
}

func describeCluster(c v1.Cluster) string {
	if c.Version == "" {
		return c.Name
	}
	return strings.TrimPrefix(c.Name+", Kubernetes "+c.Version, ", ")
}

func asOf(r *finding.Report) string {
	if r.EvaluatedAt.IsZero() {
		return ". The input holds no time, so no age is known"
	}
	return " as of " + r.EvaluatedAt.Format(time.RFC3339) + explainTime(r.TimeSource)
}

func explainTime(source v1.TimeSource) string {
	switch source {
	case v1.TimeFromFlag:
		return ", the time given by --now"
	case v1.TimeFromRecord:
		return ", the time that the input records"
	case v1.TimeFromEvidence:
		return ", the newest event in the input. Ages are lower bounds; --now sets the time"
	default:
		return ""
	}
}

// DescribeBasis says what a workload is taken to tolerate, and on what ground.
func DescribeBasis(w v1.WorkloadBasis) string {
	var groups []string
	for _, g := range w.Groups {
		groups = append(groups, fmt.Sprintf("%d %s, tolerates %s", g.Members, cmp.Or(g.Name, "in all"), g.Tolerates))
	}
	text := string(w.Basis)
	if w.Why != "" {
		text += " (" + w.Why + ")"
	}
	return strings.Join(slices.DeleteFunc(append([]string{text, w.System}, groups...), func(part string) bool { return part == "" }), "; ")
}

// DescribeMember says what a member answered.
func DescribeMember(m v1.Member) string {
	text := "pod " + m.Pod + " " + cmp.Or(m.Why, "is in step")
	if m.Leads {
		text += ", and leads"
	}
	return text
}
