package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
)

const (
	maxLine     = 1000
	maxEvidence = 20
)

// merge adds an observation to a workload's, keeping one for each check and
// reason, and one NotJudged for each cause.
func merge(observed []observation, o observation) []observation {
	// combine appends, and observations may share their lists.
	o.Evidence, o.Milestones, o.Replicas, o.Nodes = slices.Clip(o.Evidence), slices.Clip(o.Milestones), slices.Clip(o.Replicas), slices.Clip(o.Nodes)
	for i := range observed {
		switch other := &observed[i]; {
		case other.Reason == o.Restates:
			return observed
		case other.Reason != o.Reason:
		case o.Reason == finding.NotJudged && other.Message == o.Message:
			return observed
		case other.check == o.check:
			*other = combine(*other, o)
			return observed
		}
	}
	return append(observed, o)
}

// combine lets the graver of two observations speak for both.
func combine(lead, other observation) observation {
	order, anywhere := cmp.Compare(leniency(&lead), leniency(&other)), lead.Nodes == nil || other.Nodes == nil
	if order > 0 {
		lead, other = other, lead
	}
	lead.Evidence = append(append(lead.Evidence, other.Message), other.Evidence...)
	lead.Milestones = append(lead.Milestones, other.Milestones...)
	if order == 0 {
		lead.Since = cluster.Earliest(lead.Since, other.Since)
		lead.Replicas = append(lead.Replicas, other.Replicas...)
	}
	// The answer for one node takes no excuse from a cordon.
	if order == 0 || !other.Advisory && other.Hold == finding.HeldByCordon {
		if lead.Nodes = append(lead.Nodes, other.Nodes...); anywhere {
			lead.Nodes = nil
		}
	}
	return lead
}

func leniency(o *observation) int {
	rank := slices.Index([]finding.Hold{finding.NotHeld, finding.HeldByCordon, finding.HeldOnPurpose}, o.Hold)
	if o.Advisory {
		rank += 2
	}
	return rank
}

// dropExplained removes ReplicaUnavailable where other findings, at least as
// grave, say why each of its replicas is down. Its clock runs on regardless.
func dropExplained(findings []finding.Finding, observed map[finding.Workload][]observation) []finding.Finding {
	byKey := make(map[finding.Key]finding.Finding, len(findings))
	for _, f := range findings {
		byKey[f.Key] = f
	}
	return slices.DeleteFunc(findings, func(f finding.Finding) bool {
		if f.Reason != finding.ReplicaUnavailable || f.Stale {
			return false
		}
		var down, explained []string
		for _, o := range observed[f.Workload] {
			if cause := byKey[o.key()]; o.key() == f.Key {
				down = o.Replicas
			} else if explains(&cause, &f) {
				explained = append(explained, o.Replicas...)
			}
		}
		return len(down) > 0 && !slices.ContainsFunc(down, func(name string) bool { return !slices.Contains(explained, name) })
	})
}

func explains(cause, effect *finding.Finding) bool {
	if cause.Reason == effect.Reason || cause.Severity != effect.Severity || cause.Hold == finding.HeldOnPurpose {
		return false
	}
	if cause.State == finding.Waived {
		// Waiving a slow rollout, or a whole check, must not waive the replicas that are down.
		return cause.Reason != finding.RolloutStuck && cause.Waiver.Reason != "" || effect.State == finding.Waived
	}
	return cause.State == finding.Firing || effect.State != finding.Firing
}

func printableLine(text string) string { return finding.Truncate(finding.Printable(text), maxLine) }

func boundEvidence(evidence []string) []string {
	lines := make([]string, 0, min(len(evidence), maxEvidence+1))
	for _, line := range evidence[:min(len(evidence), maxEvidence)] {
		lines = append(lines, printableLine(line))
	}
	if more := len(evidence) - maxEvidence; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return lines
}
