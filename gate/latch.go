package gate

import (
	"maps"
	"slices"
	"time"

	"github.com/holdpoint/holdpoint/internal/finding"
)

// maxCauses bounds the stored latch. Any firing blocker keeps the gate closed,
// listed or not.
const maxCauses = 500

// latch is the gate's inertia. OpenShift retries a refused upgrade, so a gate
// that opened for one moment might as well not exist. Its JSON is a stored
// format.
type latch struct {
	Closed bool `json:"closed"`
	// Causes are the findings that keep it closed, or the last that did.
	Causes []finding.Key `json:"causes,omitempty"`
	// Unexplained is true of a gate that was found closed, until an evaluation
	// with every check running has shown why.
	Unexplained bool `json:"unexplained,omitempty"`
	// Cleared is when the last cause went.
	Cleared time.Time `json:"cleared,omitzero"`
}

// recall takes in what another process left behind. It only ever closes.
func (l latch) recall(stored latch, operatorClosed bool) latch {
	if !stored.Closed && !operatorClosed {
		return l
	}
	causes := slices.Clone(l.Causes)
	for _, cause := range stored.Causes {
		if !slices.Contains(causes, cause) {
			causes = append(causes, cause)
		}
	}
	return latch{Closed: true, Causes: causes, Unexplained: l.Unexplained || stored.Unexplained || len(causes) == 0}
}

// next moves the latch on by one evaluation.
func (l latch) next(report *finding.Report, clearAfter time.Duration, now time.Time) latch {
	causes := l.standing(report)
	unexplained := l.Unexplained && report.Blind()
	_, moving := report.MoveUnderWay()
	switch {
	case len(causes) > 0 || moving || unexplained:
		return latch{Closed: true, Causes: causes, Unexplained: unexplained}
	case !l.Closed, l.waived(report):
		return latch{}
	case l.Cleared.IsZero():
		l.Cleared, l.Unexplained = now, false
	}
	// The wait is there to see the cure last, which a blind exporter cannot.
	if now.Sub(l.Cleared) >= clearAfter && (len(l.Causes) > 0 || !report.Blind()) {
		return latch{}
	}
	return l
}

// standing returns what keeps the gate closed now: the firing blockers, and
// the earlier causes that remain or cannot be judged. Other pending findings
// do not, or a busy cluster would never reopen.
func (l latch) standing(report *finding.Report) []finding.Key {
	verdicts := make(map[finding.Key]finding.Verdict, len(report.Findings))
	unjudged := map[finding.Workload]bool{}
	for i := range report.Findings {
		f := &report.Findings[i]
		verdicts[f.Key] = f.Verdict()
		unjudged[f.Workload] = unjudged[f.Workload] || f.Reason == finding.NotJudged && f.Gating && f.State != finding.Waived
	}

	kept := map[finding.Key]bool{}
	// A cause that gives way to another blocker of its workload was not mended:
	// deleting one of two co-located pods only changes the reason.
	succeeded := map[finding.Workload]bool{}
	for _, cause := range l.Causes {
		verdict, present := verdicts[cause]
		switch {
		case covered(report, cause):
		case verdict == finding.Blocked, verdict == finding.Settling:
			kept[cause] = true
		case (!present || cause.Reason == finding.NotJudged) && (unjudged[cause.Workload] || checkBlind(report, cause.Check)):
			kept[cause] = true
		case l.Cleared.IsZero():
			succeeded[cause.Workload] = true
		}
	}

	for i := range report.Findings {
		f := &report.Findings[i]
		switch verdict := verdicts[f.Key]; {
		case verdict == finding.Blocked,
			verdict == finding.Settling && (l.Unexplained || succeeded[f.Workload]),
			l.Unexplained && f.Reason == finding.NotJudged && unjudged[f.Workload]:
			kept[f.Key] = true
		}
	}
	causes := slices.SortedFunc(maps.Keys(kept), finding.Key.Compare)
	return causes[:min(len(causes), maxCauses)]
}

// waived reports whether an admin has overruled every cause, which skips the wait.
func (l latch) waived(report *finding.Report) bool {
	return report.WaivesEverything() ||
		len(l.Causes) > 0 && !slices.ContainsFunc(l.Causes, func(cause finding.Key) bool { return !covered(report, cause) })
}

func covered(report *finding.Report, cause finding.Key) bool {
	return slices.ContainsFunc(report.Waivers, func(w finding.Waiver) bool { return w.Covers(cause) })
}

func checkBlind(report *finding.Report, name string) bool {
	return slices.ContainsFunc(report.Checks, func(c finding.CheckStatus) bool { return c.Name == name && c.Blind() })
}
