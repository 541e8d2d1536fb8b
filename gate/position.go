package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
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
// nothing else, and holds no age, since it is written only on change. unread is
// why the gate's earlier position is not known, if it is not.
func (o *Options) position(l latch, report *finding.Report, unread error) *v1.Gate {
	gate := &v1.Gate{Upgradeable: v1.GateOpen, Reason: reasonAsExpected, Message: explainOpen(report)}
	switch {
	case l.Closed:
		gate.Upgradeable = v1.GateClosed
		gate.Reason, gate.Message = o.explainClosed(l, report)
	case report.Verdict == v1.Unknown, unread != nil:
		cause := report.Summary
		if unread != nil {
			cause = unread.Error()
		}
		gate.Upgradeable, gate.Reason = v1.GateUnknown, reasonUnknown
		gate.Message = "Holdpoint cannot tell whether an upgrade is safe: " + finding.Truncate(cause, maxDetail) + "."
		if o.FailClosed {
			gate.Upgradeable = v1.GateClosed
			gate.Message += " " + o.howToWaive(nil)
		}
	}
	gate.Message = finding.Truncate(finding.Printable(gate.Message), maxMessage)
	return gate
}

// explainOpen names no workload, or the message would be written again with
// every pod that restarts.
func explainOpen(report *finding.Report) string {
	if report.Verdict == v1.Settling {
		return "Holdpoint does not hold the upgrade yet, but some workloads are still settling and may come to block it. " +
			"Run `holdpoint check` to see which, and wait for them if you can."
	}
	return "Holdpoint finds nothing that blocks an upgrade."
}

func (o *Options) explainClosed(l latch, report *finding.Report) (reason, message string) {
	const lead = "Holdpoint holds the upgrade"
	view := newCauseView(report)
	causes, waive := l.unexplainedCauses(view), o.howToWaive(l.toWaive(view))
	move, moving := report.MoveUnderWay()
	switch {
	case moving:
		return cmp.Or(sharedReason(causes), reasonMoving),
			fmt.Sprintf("%s while it moves pod %s of %s to another node.", lead, move.Pod, move.Workload)
	case !l.Cleared.IsZero():
		until := l.Cleared.Add(o.ClearAfter).UTC().Format(time.RFC3339)
		return cmp.Or(sharedReason(causes), reasonClearing),
			fmt.Sprintf("What blocked the upgrade has gone. %s until %s in case it comes back. %s", lead, until, waive)
	case len(causes) == 0:
		return reasonUnknown, fmt.Sprintf("The gate was closed when Holdpoint started, and stays closed until every check runs: %s. %s",
			finding.Truncate(report.Summary, maxDetail), waive)
	}
	opening := fmt.Sprintf("%s for %s.", lead, finding.List(workloadNames(causes)))
	closing := "Run `holdpoint check` for the evidence. " + waive
	room := min(maxDetail, maxMessage-len(opening)-len(closing)-len(" 500 findings not shown. "))
	return sharedReason(causes), opening + " " + l.describeCauses(causes, view, room) + " " + closing
}

// unexplainedCauses leaves out the causes that only repeat another cause.
func (l latch) unexplainedCauses(view causeView) []v1.Key {
	return slices.DeleteFunc(slices.Clone(l.Causes), func(cause v1.Key) bool {
		f := view.findings[cause]
		return f != nil && f.ExplainedBy != nil && slices.Contains(l.Causes, storable(*f.ExplainedBy))
	})
}

func sharedReason(causes []v1.Key) string {
	switch {
	case len(causes) == 0:
		return ""
	case slices.ContainsFunc(causes, func(c v1.Key) bool { return c.Reason != causes[0].Reason }):
		return reasonMultiple
	case !slices.Contains(finding.Reasons(), causes[0].Reason):
		// It was read from the state.
		return reasonUnknown
	}
	return string(causes[0].Reason)
}

func workloadNames(causes []v1.Key) []string {
	names := make([]string, len(causes))
	for i, cause := range causes {
		names[i] = finding.Truncate(cause.Workload.String(), 80)
	}
	return slices.Compact(names)
}

// describeCauses gives as many causes with their remedies as fit whole, so
// that no command is cut short.
func (l latch) describeCauses(causes []v1.Key, view causeView, room int) string {
	var text strings.Builder
	for i, cause := range causes {
		detail := l.describeCause(cause, view, room)
		if text.Len()+len(detail) > room {
			fmt.Fprintf(&text, "%s not shown. ", finding.Plural(len(causes)-i, "finding"))
			break
		}
		text.WriteString(detail + " ")
	}
	return strings.TrimSpace(text.String())
}

func (l latch) describeCause(cause v1.Key, view causeView, room int) string {
	heading := fmt.Sprintf("%s (%s): ", cause.Workload, cause.Reason)
	mask, masked := view.maskOf(cause)
	since, timed := l.MaskedSince[digestOf(cause)]
	f := view.findings[cause]
	switch {
	case masked && timed && !view.cannotJudge(cause):
		until := since.Add(finding.MaxOutage).UTC().Format(time.RFC3339)
		return fmt.Sprintf("%sIt does not show as a blocker while %s, and is taken to remain until %s.", heading, mask.Why, until)
	case f == nil:
		return heading + "It cannot be judged now, and so is taken to remain."
	}
	const cut = " ..."
	text := heading + finding.Truncate(f.Message, maxDetail/4) + " Remedy:"
	for _, line := range f.Remedy.Lines() {
		if line.Command {
			line.Text = "`" + line.Text + "`"
		}
		if len(text)+len(" ")+len(line.Text)+len(cut) > room {
			return text + cut
		}
		text += " " + line.Text
	}
	return text
}
