package gate

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
)

// maxWaiverText leaves most of a message to the causes.
const maxWaiverText = 700

// howToWaive gives the commands that open the gate, and waive as little else as
// fits in the message. Each names a reason and is for the gate only, so that no
// node may be drained that could not be before. With no causes to name, only a
// waiver of everything opens the gate.
func (o *Options) howToWaive(causes []v1.Key) string {
	if o.State == nil {
		return "To waive it, add a waiver with its reason to Holdpoint's configuration file."
	}
	for _, scope := range []struct {
		lead   string
		target func(v1.Workload) string
	}{
		{"To waive it", workloadTarget},
		{"To waive these reasons in their whole namespaces", namespaceTarget},
		{"To waive these reasons in every namespace", func(v1.Workload) string { return allTarget }},
	} {
		var commands []string
		for _, cause := range causes {
			command := o.waiveCommand(scope.target(cause.Workload), "--reason", string(cause.Reason))
			if !slices.Contains(commands, command) {
				commands = append(commands, command)
			}
		}
		text := strings.Join(commands, " && ")
		if text != "" && len(text) <= maxWaiverText {
			return scope.lead + ": `" + text + "`"
		}
	}
	return "To waive everything: `" + o.waiveCommand(allTarget) + "`"
}

func (o *Options) waiveCommand(what ...string) string {
	return finding.Command(slices.Concat([]string{"holdpoint", "waive"}, what,
		[]string{"--for", "4h", "--why", "REASON", "--gate-only", "--state.configmap=" + o.State.Store.Location.String()})...)
}

const allTarget = "--all"

// workloadTarget falls back on the namespace for a name that waive would refuse.
func workloadTarget(w v1.Workload) string {
	if namespaceTarget(w) == allTarget || len(validation.IsDNS1123Subdomain(w.Name)) > 0 {
		return namespaceTarget(w)
	}
	return w.String()
}

func namespaceTarget(w v1.Workload) string {
	if len(validation.IsDNS1123Label(w.Namespace)) > 0 {
		return allTarget
	}
	return w.Namespace
}

// toWaive returns the causes, and the findings that they explain. Those come to
// light once their cause is waived, and would close the gate again.
func (l latch) toWaive(view causeView) []v1.Key {
	// A gate that was found closed waits for every check, whatever its causes.
	if l.Unexplained {
		return nil
	}
	keys := slices.Clone(l.Causes)
	for key, f := range view.findings {
		if f.ExplainedBy != nil && view.blocks(key) && slices.Contains(l.Causes, storable(*f.ExplainedBy)) {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, v1.Key.Compare)
	return keys
}
