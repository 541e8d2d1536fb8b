package engine

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/version"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/collectors"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/judge/group"
	"github.com/holdpoint/holdpoint/internal/systems"
)

const (
	promptGrace    = 2 * time.Minute
	normalGrace    = 10 * time.Minute
	startingGrace  = 30 * time.Minute
	streamingGrace = 12 * time.Hour
	// cordonHold is how long one node's upgrade may excuse a finding.
	cordonHold = finding.MaxOutage
)

// Policy is what the flags and the configuration ask of an evaluation. The
// zero value is the defaults.
type Policy struct {
	// DropDelay is how long the rebalancer leaves a new pod Pending before it
	// deletes the claims that keep it from a node.
	DropDelay time.Duration
	// Rebalanced lists the namespaces in which the rebalancer moves pods.
	Rebalanced []string
	// OnDeleteBlocks makes a blocker of a change that waits for its pods to be deleted.
	OnDeleteBlocks bool

	Disabled []string
	Grouping group.Rules
	Strategy disruption.Strategy
	// UpgradeTo is nil for the minor release after the present one.
	UpgradeTo *version.Version
	// OwnDrain is nil unless this process drains the nodes.
	OwnDrain *disruption.OwnDrain
	// ImageConfigs are the configured ConfigMaps of the imageconfig check.
	ImageConfigs []cluster.Ref

	// Grace, if set, overrides every other grace.
	Grace          *time.Duration
	StreamingGrace *time.Duration
	Reasons        map[v1.Reason]ReasonPolicy
	Waivers        []v1.Waiver
	Gating         NamespaceFilter

	// OneShot is true when no later evaluation will confirm this one.
	OneShot bool
	// Target is the cluster that remedies name.
	Target finding.Target
	// ExternalURL is where this exporter serves its runbooks from, if known.
	ExternalURL string
}

// ReasonPolicy overrides a reason's defaults with whichever fields are set.
type ReasonPolicy struct {
	Grace    *time.Duration
	Severity v1.Severity
}

// Kinds returns the kinds that the enabled checks read.
func (p Policy) Kinds() []cluster.Kind {
	var kinds []cluster.Kind
	for _, c := range collectors.All() {
		if !slices.Contains(p.Disabled, c.Name) {
			kinds = slices.Concat(kinds, c.Needs, c.Wants, c.Subjects)
		}
	}
	// Every check judges groups, which these resources describe.
	for _, definition := range p.Grouping.Catalog().All {
		for _, resource := range definition.Resources() {
			if resource.Hook == "" {
				kinds = append(kinds, resource.GroupKind())
			}
		}
	}
	kinds = append(kinds, p.Grouping.Catalog().KindsWith(systems.PodSetModel, systems.VirtualMachineModel)...)
	if !slices.Contains(p.Disabled, finding.CheckDrain) {
		kinds = append(kinds, p.Grouping.Catalog().KindsWith(systems.SelectingModel, systems.VolumeCopyModel, systems.LastCopyPolicyModel)...)
	}
	// Both the health check and the excuses for a closed budget ask whether an operator lives.
	kinds = append(kinds, cluster.KindLease)
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

func (p Policy) grace(reason v1.Reason, class finding.Grace) time.Duration {
	configured := p.Reasons[reason].Grace
	if class == finding.GraceStreaming {
		configured = p.StreamingGrace
	}
	if override := cmp.Or(p.Grace, configured); override != nil {
		return *override
	}
	switch class {
	case finding.GraceNone:
		return 0
	case finding.GracePrompt:
		return promptGrace
	case finding.GraceStarting:
		return startingGrace
	case finding.GraceStreaming:
		return streamingGrace
	default:
		return normalGrace
	}
}

// rules leaves out the waivers, which depend on the time and the workloads.
func (p Policy) rules() finding.Rules {
	rules := finding.Rules{Disabled: p.Disabled, Severities: map[v1.Reason]v1.Severity{}}
	for reason, configured := range p.Reasons {
		rules.Severities[reason] = configured.Severity
	}
	return rules
}

func (p Policy) severity(o *finding.Observation) v1.Severity {
	return p.rules().Severity(o.Reason, o.Advisory)
}

func (p Policy) neverBlocks(reason v1.Reason) bool {
	return p.rules().Severity(reason, false) != v1.Blocker
}

// apply sets what can change even while a finding is stale.
func (p Policy) apply(f v1.Finding) v1.Finding {
	f.Gating = f.Check == finding.CheckPlatform || p.Gating.Matches(f.Workload.Namespace)
	f.Runbook = strings.TrimSuffix(p.ExternalURL, "/") + "/runbooks/" + f.Reason.Alert()
	return f
}
