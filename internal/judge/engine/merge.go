package engine

import (
	"cmp"
	"fmt"
	"slices"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
)

const (
	maxLine     = 1000
	maxEvidence = 20
)

// observation is all that one check observed of one reason in one workload.
// It becomes one finding, with one clock.
type observation struct {
	// Observation speaks for the instances, once merge has run.
	finding.Observation
	check     string
	instances []finding.Observation
	// described are the instances as a finding gives them, once describe has run.
	described []finding.Instance
	evidence  []string
}

func (o *observation) key() v1.Key {
	return v1.Key{Check: o.check, Reason: o.Reason, Workload: o.Workload}
}

// addInstance files what a check observed among a workload's observations.
// Those of different checks stay apart, since each can be waived by itself.
func addInstance(observed []observation, check string, instance finding.Observation) []observation {
	i := slices.IndexFunc(observed, func(o observation) bool { return o.check == check && o.Reason == instance.Reason })
	if i < 0 {
		return append(observed, observation{Observation: instance, check: check, instances: []finding.Observation{instance}})
	}
	observed[i].instances = append(observed[i].instances, instance)
	return observed
}

// merge puts the gravest instance first, and lets it speak for all. The others
// add their evidence, and those that are as grave also their age and replicas.
func (o *observation) merge(policy Policy) {
	slices.SortStableFunc(o.instances, func(a, b finding.Observation) int { return policy.compareGravity(&a, &b) })
	lead := o.instances[0]
	// Instances may share their lists, so appending must copy.
	lead.Evidence, lead.Milestones, lead.Replicas = slices.Clip(lead.Evidence), slices.Clip(lead.Milestones), slices.Clip(lead.Replicas)
	for _, other := range o.instances[1:] {
		if other.Message != lead.Message || !slices.Equal(other.Evidence, o.instances[0].Evidence) {
			lead.Evidence = append(append(lead.Evidence, other.Message), other.Evidence...)
		}
		lead.Milestones = append(lead.Milestones, other.Milestones...)
		if policy.compareGravity(&lead, &other) == 0 {
			lead.Since = cluster.Earliest(lead.Since, other.Since)
			lead.Replicas = append(lead.Replicas, other.Replicas...)
		}
	}
	o.Observation = lead
}

// compareGravity puts first the observation that weighs more on the verdict.
func (p Policy) compareGravity(a, b *finding.Observation) int {
	return cmp.Or(
		disruption.FirstIf(a.Hold != v1.HeldOnPurpose, b.Hold != v1.HeldOnPurpose),
		disruption.FirstIf(p.severity(a) != v1.Warning, p.severity(b) != v1.Warning),
		disruption.FirstIf(a.Hold != v1.HeldByCordon, b.Hold != v1.HeldByCordon),
		disruption.FirstIf(!a.Advisory, !b.Advisory),
		disruption.FirstIf(a.Grace == finding.GraceNone, b.Grace == finding.GraceNone),
	)
}

// describe bounds the texts of a merged observation, and aims its remedies.
func (o *observation) describe(w *cluster.Workload, policy Policy) {
	o.evidence = boundEvidence(o.Evidence)
	for i := range o.instances {
		o.described = append(o.described, describeInstance(w, &o.instances[i], policy))
	}
}

// asFinding makes a finding of a described observation, but for its age and state.
func (o *observation) asFinding(stopped bool) (v1.Finding, []finding.Instance) {
	instances := slices.Clone(o.described)
	for i := range instances {
		// A stopped workload has nothing for an upgrade to take down.
		if stopped && !o.instances[i].EvenIfStopped && instances[i].Severity == v1.Blocker {
			instances[i].Severity = v1.Warning
		}
	}
	lead := instances[0]
	f := v1.Finding{Key: o.key(), Severity: lead.Severity, Message: lead.Message, Evidence: o.evidence, Remedy: lead.Remedy}
	for _, instance := range instances {
		if instance.Severity == lead.Severity && instance.Deliberate == lead.Deliberate {
			f.Nodes = append(f.Nodes, instance.Nodes...)
		}
	}
	f.Nodes = sortedSet(f.Nodes)
	return f, instances
}

func describeInstance(w *cluster.Workload, o *finding.Observation, policy Policy) finding.Instance {
	instance := finding.Instance{
		Severity: policy.severity(o), Deliberate: o.Hold == v1.HeldOnPurpose, Nodes: sortedSet(o.Nodes), Replicas: o.Replicas,
		FollowsFrom: o.FollowsFrom,
		Message:     printableLine(o.Message), Evidence: boundEvidence(o.Evidence), Remedy: policy.Target.Aim(v1.Remedy(o.Remedy)),
	}
	if o.Nodes == nil {
		instance.Nodes = w.Nodes()
	}
	return instance
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// maxNote has room for a check to name what it cannot see of every system.
const maxNote = 8000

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
