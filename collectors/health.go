package collectors

import (
	"cmp"
	"fmt"
	"slices"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/health"
	"github.com/holdpoint/holdpoint/internal/systems"
)

func systemHealth() Collector {
	return Collector{
		Name:    finding.CheckHealth,
		Help:    "systems that say they cannot spare a member, and operators that are dead or paused",
		Needs:   []cluster.Kind{cluster.KindPod, cluster.KindStatefulSet},
		Collect: collectHealth,
	}
}

func collectHealth(in *Input) finding.Result {
	result := finding.Result{Partial: slices.Concat(unreadResources(in), unreadOwners(in), unreadLeases(in), unknownFields(in)), Note: describeUnseen(in)}
	for _, s := range in.Health.Systems() {
		if !judgeable(s.Lead(), cluster.PartResource, &result) {
			continue
		}
		judgeReconciliation(s, &result)
		judgeCondition(in, s, &result)
	}
	for _, w := range in.Workloads {
		judgeSparing(in, w, &result)
	}
	judgeQueries(in, &result)
	return result
}

// judgeReconciliation observes a system whose operator is dead or paused.
func judgeReconciliation(s *health.System, result *finding.Result) {
	operator := cmp.Or(s.Definition.Operator, &systems.Operator{})
	neededForDrain := operator.NeededFor == systems.ForDrain
	if s.Operator.Dead {
		o := observe(s.Lead(), finding.NotReconciled)
		o.Structural, o.Advisory, o.Since = true, !neededForDrain, s.Operator.Since
		o.Message = fmt.Sprintf("The operator of this workload, %s, is not running", s.Definition)
		if neededForDrain {
			o.Message += ", and a drain needs it"
		}
		o.Message += "."
		o.Evidence, o.Remedy = s.Operator.Evidence, reviveRemedy(s.Operator)
		o.Nodes = cluster.NodesOf(s.Refused(systems.Refusal{Selector: operator.Refuses}))
		result.Observe(o)
	}
	if s.Paused() {
		o := observeState(s, s.Work, finding.NotReconciled)
		o.Structural = true
		o.Advisory = o.Advisory || (s.Work.Severity == "" && !neededForDrain)
		result.Observe(o)
	}
}

func reviveRemedy(operator health.Liveness) finding.Remedy {
	if operator.Pod == "" {
		return finding.Advise("The operator has no pod. Scale it up again, or install it:",
			finding.Kubectl(operator.Namespace, "get", "deployments,statefulsets"))
	}
	return finding.Advise("Find out why the operator's pod does not work:",
		finding.Kubectl(operator.Namespace, "describe", "pod", operator.Pod),
		finding.Kubectl(operator.Namespace, "logs", operator.Pod, "--all-containers", "--tail=50"))
}

func judgeCondition(in *Input, s *health.System, result *finding.Result) {
	switch condition, match := s.Condition(); condition {
	case health.Well:
	case health.StatusFrozen:
		result.Observe(doubtFrozenStatus(s))
	case health.StatusMissing:
		result.Observe(doubtStatus(s, match))
	case health.StatusUnlisted:
		o := observeState(s, match, finding.NotJudged)
		paceState(in, s, match, &o)
		result.Observe(o)
	case health.Degraded:
		o := observeState(s, match, finding.SystemDegraded)
		// A system is short of copies during every healthy rollout, so progress restarts the clock.
		paceState(in, s, match, &o)
		if match.Is == systems.Lost {
			o.Grace, o.Hold = finding.GracePrompt, v1.NotHeld
		}
		result.Observe(o)
	}
}

func doubtFrozenStatus(s *health.System) finding.Observation {
	remedy := reviveRemedy(s.Operator)
	if !s.Operator.Dead {
		remedy = stateRemedy(s, s.Work)
	}
	o := notJudged(s.Lead(), remedy, append([]string{health.WhyFrozenMatters}, s.Data.Evidence...)...)
	// An operator is away for a moment whenever its own node is drained.
	o.Grace, o.Since, o.Nodes = finding.GraceNormal, s.Operator.Since, cluster.NodesOf(s.Pods())
	return o
}

// doubtStatus says that a resource lacks the fields by which it is judged.
func doubtStatus(s *health.System, match systems.Match) finding.Observation {
	resource := s.Record.Metadata()
	o := notJudged(s.Lead(), finding.Advise("Look at the resource. Either its operator has not run yet, or it is of a version that writes another status:",
		finding.Kubectl(resource.Namespace, "get", resource.Kind.ForKubectl(), resource.Name, "-o", "yaml")), match.Evidence...)
	o.Grace, o.Nodes = finding.GraceNormal, cluster.NodesOf(s.Pods())
	return o
}
