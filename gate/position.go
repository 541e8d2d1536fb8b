package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdpoint/holdpoint/internal/finding"
)

// The reasons that are not a finding's. OpenShift makes a metric label of a
// reason, so there are few.
const (
	reasonAsExpected = "AsExpected"
	reasonMultiple   = "MultipleReasons"
	reasonMoving     = "RebalanceInProgress"
	reasonClearing   = "WaitingToReopen"
	reasonUnknown    = "VerdictUnknown"
)

const (
	// maxDetail bounds what a message says of its causes; maxMessage, the whole.
	maxDetail  = 1200
	maxMessage = 2048
)

// position words the gate. The message stands alone, since OpenShift may relay
// nothing else, and holds no age, since it is written only on change. doubt is
// why the gate's earlier position is not known, if it is not.
func (o *Options) position(l latch, report *finding.Report, doubt error) *finding.Gate {
	gate := &finding.Gate{Upgradeable: finding.GateOpen, Reason: reasonAsExpected, Message: "Holdpoint finds nothing that blocks an upgrade."}
	switch {
	case l.Closed:
		gate.Upgradeable = finding.GateClosed
		gate.Reason, gate.Message = o.explainClosed(l, report)
	case report.Verdict == finding.Unknown, doubt != nil:
		cause := report.Summary
		if doubt != nil {
			cause = doubt.Error()
		}
		gate.Upgradeable, gate.Reason = finding.GateUnknown, reasonUnknown
		gate.Message = "Holdpoint cannot tell whether an upgrade is safe: " + finding.Truncate(cause, maxDetail) + "."
		if o.FailClosed {
			gate.Upgradeable = finding.GateClosed
			gate.Message += " " + o.howToWaive("--all")
		}
	}
	gate.Message = finding.Truncate(finding.Printable(gate.Message), maxMessage)
	return gate
}

func (o *Options) explainClosed(l latch, report *finding.Report) (reason, message string) {
	const lead = "Holdpoint holds the upgrade"
	move, moving := report.MoveUnderWay()
	target := "--all"
	if len(l.Causes) > 0 {
		target = l.Causes[0].Workload.String()
	}
	switch {
	case moving:
		return cmp.Or(sharedReason(l.Causes), reasonMoving),
			fmt.Sprintf("%s while it moves pod %s of %s to another node.", lead, move.Pod, move.Workload)
	case !l.Cleared.IsZero():
		until := l.Cleared.Add(o.ClearAfter).UTC().Format(time.RFC3339)
		return cmp.Or(sharedReason(l.Causes), reasonClearing),
			fmt.Sprintf("%s until %s, to see that what blocked it stays mended. %s", lead, until, o.howToWaive(target))
	case len(l.Causes) == 0:
		return reasonUnknown, fmt.Sprintf("%s, which it found held, until every check runs: %s. %s",
			lead, finding.Truncate(report.Summary, maxDetail), o.howToWaive(target))
	}
	return sharedReason(l.Causes), fmt.Sprintf("%s for %s. %s Run `holdpoint check` for the evidence. %s",
		lead, finding.List(workloadNames(l.Causes)), describeCauses(l.Causes, report), o.howToWaive(target))
}

func sharedReason(causes []finding.Key) string {
	switch {
	case len(causes) == 0:
		return ""
	case slices.ContainsFunc(causes, func(c finding.Key) bool { return c.Reason != causes[0].Reason }):
		return reasonMultiple
	case !slices.Contains(finding.Reasons(), causes[0].Reason):
		// It was read from the state.
		return reasonUnknown
	}
	return string(causes[0].Reason)
}

func workloadNames(causes []finding.Key) []string {
	names := make([]string, len(causes))
	for i, cause := range causes {
		names[i] = finding.Truncate(cause.Workload.String(), 80)
	}
	return slices.Compact(names)
}

// describeCauses gives as many causes with their remedies as fit whole, so
// that no command is cut short.
func describeCauses(causes []finding.Key, report *finding.Report) string {
	var text strings.Builder
	for i, cause := range causes {
		detail := describeCause(cause, report)
		if text.Len()+len(detail) > maxDetail {
			fmt.Fprintf(&text, "%s not shown. ", finding.Plural(len(causes)-i, "finding"))
			break
		}
		text.WriteString(detail + " ")
	}
	return strings.TrimSpace(text.String())
}

func describeCause(cause finding.Key, report *finding.Report) string {
	text := fmt.Sprintf("%s (%s): ", cause.Workload, cause.Reason)
	i := slices.IndexFunc(report.Findings, func(f finding.Finding) bool { return f.Key == cause })
	if i < 0 {
		return text + "It cannot be judged now, and so is taken to remain."
	}
	parts := []string{text + finding.Truncate(report.Findings[i].Message, maxDetail/4), "Remedy:"}
	size := len(parts[0])
	for _, line := range report.Findings[i].Remedy.Lines() {
		if line.Command {
			line.Text = "`" + line.Text + "`"
		}
		if size += len(line.Text) + 1; size > maxDetail-len(" Remedy: ...") {
			return strings.Join(parts, " ") + " ..."
		}
		parts = append(parts, line.Text)
	}
	return strings.Join(parts, " ")
}

func (o *Options) howToWaive(target string) string {
	if o.State == nil {
		return "To waive it, add a waiver to Holdpoint's configuration file."
	}
	return "To waive it: `" + finding.Command("holdpoint", "waive", target, "--for", "4h", "--why", "REASON",
		"--state.configmap="+o.State.Store.Location.String()) + "`"
}
