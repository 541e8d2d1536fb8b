package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/collectors"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/health"
)

// statusOf derives a check's status from the coverage of the kinds it reads.
func statusOf(c collectors.Collector, input *collectors.Input, policy Policy) v1.CheckStatus {
	status := func(s v1.Status, note string) v1.CheckStatus {
		return v1.CheckStatus{Name: c.Name, Status: s, Note: note}
	}
	coverage := input.Snapshot.Coverage
	if slices.Contains(policy.Disabled, c.Name) {
		return status(v1.Disabled, "")
	}
	if causes := brokenCauses(coverage, c.Subjects); causes != nil {
		return status(v1.Failed, strings.Join(causes, "; "))
	}
	if len(c.Subjects) > 0 && !hasSubject(input, c.Subjects) && !hasSystemToJudge(c, input) {
		return status(v1.Absent, "")
	}
	if causes := brokenCauses(coverage, c.Needs); causes != nil {
		return status(v1.Failed, strings.Join(causes, "; "))
	}
	notes := append(brokenCauses(coverage, c.Wants), notProvided(coverage, slices.Concat(c.Needs, c.Wants))...)
	if notes != nil {
		return status(v1.Partial, strings.Join(notes, "; "))
	}
	return status(v1.OK, "")
}

// hasSubject is also true when only a subject's StatefulSets are there: those
// workloads must be reported as not judged, and not passed over.
func hasSubject(input *collectors.Input, subjects []cluster.Kind) bool {
	return slices.ContainsFunc(subjects, input.Snapshot.Coverage.Has) ||
		slices.ContainsFunc(input.Workloads, func(w *cluster.Workload) bool { return slices.Contains(subjects, w.Kind) })
}

// hasSystemToJudge is true of the checks that also judge whatever a definition's states describe.
func hasSystemToJudge(c collectors.Collector, input *collectors.Input) bool {
	judgesStates := c.Name == finding.CheckRackSkew || c.Name == finding.CheckStuckAction
	return judgesStates && slices.ContainsFunc(input.Health.Systems(), func(s *health.System) bool { return !s.Definition.HasHook() })
}

func brokenCauses(coverage cluster.Coverage, kinds []cluster.Kind) []string {
	var causes []string
	for _, kind := range kinds {
		if c := coverage.Of(kind); c.Availability.Broken() {
			if cause := cmp.Or(c.Cause, plural(kind)+" are "+string(c.Availability)); !slices.Contains(causes, cause) {
				causes = append(causes, cause)
			}
		}
	}
	return causes
}

func notProvided(coverage cluster.Coverage, kinds []cluster.Kind) []string {
	var notes, missing []string
	for _, kind := range kinds {
		switch c := coverage.Of(kind); {
		case c.Availability != cluster.NotProvided || dispensable(kind):
		case c.Cause == "":
			missing = append(missing, plural(kind))
		case !slices.Contains(notes, c.Cause):
			notes = append(notes, c.Cause)
		}
	}
	if missing != nil {
		notes = append(notes, fmt.Sprintf("the input has no %s (kubectl get %s -A -o yaml)", strings.Join(missing, ", "), strings.Join(missing, ",")))
	}
	return notes
}

// dispensable kinds refine an answer, and a complete dump of an ordinary
// cluster need not have them.
func dispensable(kind cluster.Kind) bool {
	return slices.Contains([]cluster.Kind{
		cluster.KindInfrastructure, cluster.KindClusterVersion, cluster.KindReplicaSet, cluster.KindNamespace,
		cluster.KindValidatingWebhooks, cluster.KindMutatingWebhooks, cluster.KindCSINode, cluster.KindAPIService,
		cluster.KindMachineConfigPool, cluster.KindAPIRequestCount,
	}, kind)
}

func plural(kind cluster.Kind) string {
	name := strings.ToLower(kind.Name())
	if strings.HasSuffix(name, "s") {
		return name + "es"
	}
	return name + "s"
}

// withResult adds what the check itself had to say about how it ran.
func withResult(status v1.CheckStatus, result *finding.Result) v1.CheckStatus {
	if len(result.Partial) > 0 {
		status.Status = v1.Partial
	}
	notes := slices.Concat([]string{status.Note}, slices.Sorted(slices.Values(result.Partial)), []string{result.Note})
	status.Note = strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), "; ")
	return status
}
