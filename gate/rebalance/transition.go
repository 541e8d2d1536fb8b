package rebalance

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/holdpoint/holdpoint/internal/finding"
)

// longestFailure keeps a scheduler's or a webhook's words from filling the journal.
const longestFailure = 600

func (t *turn) enter(next step) decision {
	m, j := t.move, t.journal
	m.Step, m.StepStarted = next, t.now.UTC().Truncate(time.Second)
	j.Current = &m
	return decision{next: &j}
}

// giveUp skips to cleaning up.
func (t *turn) giveUp(why string) decision {
	t.move.Failure, t.move.FailedAt = finding.Truncate(finding.Printable(why), longestFailure), t.move.Step
	if stepUnfence.before(t.move.Step) {
		return t.enter(stepFinish)
	}
	return t.enter(stepUnfence)
}

// end files the move, and remembers the claims that it has left in doubt.
func (t *turn) end() decision {
	m, j := t.move, t.journal
	dropped := slices.DeleteFunc(slices.Clone(m.Drop), func(c claimID) bool { return !m.Dropping || t.intact(c) })
	j.Emptied = slices.DeleteFunc(slices.Clone(j.Emptied), func(c claimID) bool { return slices.ContainsFunc(dropped, c.sameName) })
	if m.Failure != "" {
		for _, claim := range dropped {
			j.Emptied = append(j.Emptied, t.successor(claim))
		}
	}
	m.Outcome, m.Result = t.result(dropped)
	m.Ended, m.Keep = t.now.UTC().Truncate(time.Second), nil
	j.Current, j.Ended = nil, append([]move{m}, j.Ended[:min(len(j.Ended), endedKept-1)]...)
	return decision{next: &j}
}

// successor identifies the claim that takes a deleted one's place.
func (t *turn) successor(old claimID) claimID {
	if claim := t.claim(old); claim != nil && claim.UID != old.UID {
		return idOf(claim)
	}
	return claimID{Namespace: old.Namespace, Name: old.Name}
}

func (t *turn) result(dropped []claimID) (outcome, string) {
	m, cost := &t.move, "No claim was deleted."
	if len(dropped) > 0 {
		cost = "Deleted: " + finding.List(names(dropped)) + "."
	}
	if m.Failure == "" {
		return succeeded, fmt.Sprintf("Moved pod %s to node %s. %s", m.Pod, cmp.Or(t.replica.Node(), "(unknown)"), cost)
	}
	if t.replica.Node() != "" && slices.ContainsFunc(dropped, t.terminating) {
		cost += " The pod still runs on the old data, which goes when the pod does."
	}
	text := fmt.Sprintf("Gave up moving pod %s: %s. %s Another attempt needs fresh consent.", m.Pod, m.Failure, cost)
	if len(dropped) == 0 && m.FailedAt.before(stepUnfence) {
		return backedOut, text
	}
	return failed, text
}
