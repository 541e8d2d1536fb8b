package gate

import (
	"maps"
	"slices"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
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
	Causes []v1.Key `json:"causes,omitempty"`
	// MaskedSince is when circumstance began to hide a cause, by the cause's digest.
	MaskedSince map[string]time.Time `json:"maskedSince,omitempty"`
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
		if !slices.Contains(causes, storable(cause)) {
			causes = append(causes, storable(cause))
		}
	}
	maskedSince := maps.Clone(stored.MaskedSince)
	for _, cause := range l.Causes {
		// This process has seen the cause since, or has a time of its own for it.
		delete(maskedSince, digestOf(cause))
	}
	if maskedSince == nil {
		maskedSince = l.MaskedSince
	} else {
		maps.Copy(maskedSince, l.MaskedSince)
	}
	return latch{Closed: true, Causes: causes, MaskedSince: maskedSince, Unexplained: l.Unexplained || stored.Unexplained || len(causes) == 0}
}

// next moves the latch on by one evaluation.
func (l latch) next(report *finding.Report, clearAfter time.Duration, now time.Time) latch {
	l.Causes = underPresentNames(l.Causes, report)
	view := newCauseView(report)
	held := l.remainingCauses(view, now)
	held.Unexplained = l.Unexplained && report.Blind()
	_, moving := report.MoveUnderWay()
	switch {
	case len(held.Causes) > 0 || moving || held.Unexplained:
		return held
	case !l.Closed, l.waived(view):
		return latch{}
	case l.Cleared.IsZero():
		l.Cleared, l.Unexplained = now, false
	}
	// The wait is there to see the cure last. With no cause to look for, that
	// takes every check.
	couldSee := len(l.Causes) > 0 || !report.Blind()
	if now.Sub(l.Cleared) >= clearAfter && couldSee {
		return latch{}
	}
	return l
}

// remainingCauses returns a closed latch with what keeps the gate closed now:
// the firing blockers, and the earlier causes that are not known to be mended.
// Other pending findings do not, or a busy cluster would never reopen.
func (l latch) remainingCauses(view causeView, now time.Time) latch {
	held := latch{Closed: true}
	// A cause that gives way to another blocker of its workload was not mended:
	// deleting one of two co-located pods only changes the reason.
	replaced := map[v1.Workload]bool{}
	maskedSince := map[v1.Key]time.Time{}
	for _, cause := range l.Causes {
		since, wasMasked := l.MaskedSince[digestOf(cause)]
		if !wasMasked {
			since = now
		}
		_, masked := view.maskOf(cause)
		switch {
		case view.waived(cause):
		case view.blocks(cause):
			held.Causes = append(held.Causes, cause)
		case view.cannotJudge(cause), masked && now.Sub(since) < finding.MaxOutage:
			held.Causes = append(held.Causes, cause)
			if masked || wasMasked {
				maskedSince[cause] = since
			}
		case l.Cleared.IsZero():
			replaced[cause.Workload] = true
		}
	}

	for key, f := range view.findings {
		firing := f.Verdict() == v1.Blocked
		successor := f.Verdict() == v1.Settling && replaced[key.Workload]
		// Whatever is not safe may be why a gate was found closed.
		suspect := l.Unexplained && f.Verdict() != v1.Safe
		if firing || successor || suspect {
			held.Causes = append(held.Causes, key)
		}
	}
	slices.SortFunc(held.Causes, v1.Key.Compare)
	held.Causes = slices.Compact(held.Causes)
	held.Causes = held.Causes[:min(len(held.Causes), maxCauses)]

	for _, cause := range held.Causes {
		if since, masked := maskedSince[cause]; masked {
			if held.MaskedSince == nil {
				held.MaskedSince = map[string]time.Time{}
			}
			held.MaskedSince[digestOf(cause)] = since
		}
	}
	return held
}

// waived reports whether an admin has overruled every cause, which skips the wait.
func (l latch) waived(view causeView) bool {
	if view.report.WaivesEverything() {
		return true
	}
	return len(l.Causes) > 0 && !slices.ContainsFunc(l.Causes, func(cause v1.Key) bool { return !view.waived(cause) })
}
