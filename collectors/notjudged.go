package collectors

import (
	"cmp"
	"fmt"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
)

// judgeable reports whether the Snapshot has these parts of a workload, and
// observes NotJudged if not. When several checks miss the same thing, each has
// its finding, and one of them is shown.
func judgeable(w *cluster.Workload, parts cluster.Part, result *finding.Result) bool {
	if !w.Lacks(parts) {
		return true
	}
	var evidence []string
	malformed := false
	for _, gap := range w.Gaps {
		evidence = append(evidence, gap.Detail)
		malformed = malformed || gap.Malformed
	}
	kinds := "statefulsets,controllerrevisions,pods,pvc,pdb"
	if w.Definition != "" && w.Kind.IsCustom() {
		kinds = w.Kind.ForKubectl() + "," + kinds
	}
	advice := "Add what is missing to the input:"
	if malformed {
		advice = "Look at the field that the evidence names, and correct it or the file:"
	}
	o := notJudged(w, finding.Advise(advice, finding.Kubectl(w.Namespace, "get", kinds, "-o", "yaml")), evidence...)
	if w.Lacks(cluster.PartPods) {
		// A pod that could not be read may be on any node, so none is named.
		o.Nodes = []string{}
	}
	result.Observe(o)
	return false
}

// notJudged says that a check could not tell whether a workload is safe. The
// first line of evidence is the cause.
func notJudged(w *cluster.Workload, remedy finding.Remedy, evidence ...string) finding.Observation {
	o := observe(w, finding.NotJudged)
	o.Message = "This workload cannot be judged: " + evidence[0] + "."
	o.Evidence, o.Remedy = evidence, remedy
	o.Grace, o.Structural = finding.GracePrompt, true
	return o
}

// unreadResources names the kinds that could not be read, though their pods are
// there. Those pods are still judged, by their labels and owners.
func unreadResources(in *Input) []string {
	var notes []string
	seen := map[string]bool{"": true}
	for _, w := range in.Workloads {
		if seen[w.Definition] {
			continue
		}
		seen[w.Definition] = true
		definition := in.Systems.Named(w.Definition)
		// The checks that use a hook report its kind themselves.
		if definition.Resource == nil || definition.HasHook() {
			continue
		}
		coverage := in.Snapshot.Coverage.Of(definition.Resource.GroupKind())
		if coverage.Availability != cluster.Synced && coverage.Availability != cluster.NotInstalled {
			cause := cmp.Or(coverage.Cause, "the input has no "+definition.Resource.GroupVersionResource().GroupResource().String())
			notes = append(notes, fmt.Sprintf("%s is judged by its pods alone: %s", definition, cause))
		}
	}
	return notes
}
