// Command reference writes docs/platforms.md from the table of platforms.
package main

import (
	"cmp"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/holdpoint/holdpoint/internal/systems/platform"
)

//go:generate go run .

const path = "../../../../docs/platforms.md"

const preface = `<!-- Generated from internal/systems/platform/platforms.yaml by make generate. -->

# Platforms

What a drain costs depends on what upgrades the node. Holdpoint recognises each node's platform by the first row
below that fits it, so one cluster can have several. The facts come from the platforms' documentation and source,
for their default settings. The test suite runs only ` + "`kubectl drain`" + `.

` + "`--upgrade.strategy`" + ` overrides the column "An upgrade". "(growing)" marks a pool that adds nodes on demand,
which counts as somewhere for an evicted pod to go. Cluster Autoscaler and OpenShift's MachineAutoscaler leave no label,
so Holdpoint assumes that their pools do not grow.

| Platform | Its nodes are known by | An upgrade | How it drains | When a pod does not leave |
|---|---|---|---|---|
`

func main() {
	if err := os.WriteFile(path, []byte(page()), 0o600); err != nil {
		log.Fatal(err)
	}
}

func page() string {
	var text strings.Builder
	text.WriteString(preface)
	for _, p := range platform.All() {
		upgrade := "keeps the machine"
		if p.Replaces {
			upgrade = "replaces the machine"
		}
		fmt.Fprintf(&text, "| %s | %s | %s | %s | %s |\n", p.Title, describeMarks(p.Nodes), upgrade, describeDrain(p.Drain), cmp.Or(p.DescribeHang(), "Not known"))
	}
	return text.String()
}

func describeMarks(marks []platform.Mark) string {
	descriptions := make([]string, len(marks))
	for i, mark := range marks {
		descriptions[i] = describeMark(mark)
	}
	return cmp.Or(strings.Join(descriptions, "; "), "none of the above")
}

func describeMark(mark platform.Mark) string {
	var text string
	switch {
	case mark.Label != "" && mark.Value != "":
		text = fmt.Sprintf("label `%s=%s`", mark.Label, mark.Value)
	case mark.Label != "":
		text = fmt.Sprintf("label `%s`", mark.Label)
	case mark.Annotation != "":
		text = fmt.Sprintf("annotation `%s`", mark.Annotation)
	default:
		text = fmt.Sprintf("an Infrastructure with `controlPlaneTopology: %s`", mark.ControlPlaneTopology)
	}
	if mark.Infrastructure != "" {
		text += fmt.Sprintf(" and an Infrastructure of type `%s`", mark.Infrastructure)
	}
	if mark.Grows {
		text += " (growing)"
	}
	return text
}

func describeDrain(drain platform.Drain) string {
	var sentences []string
	for _, fact := range []struct {
		holds bool
		text  string
	}{
		{drain.By == platform.ByNone, "It does not drain."},
		{drain.By == platform.ByCordon, "It cordons the node."},
		{drain.By == platform.ByTaint, "It taints the node with " + alternatives(drain.Taints) + "."},
		{drain.AsksFirst, "It does not begin while a PodDisruptionBudget is closed."},
		{len(drain.DoNotDisrupt) > 0, "The annotation " + alternatives(drain.DoNotDisrupt) + " holds it off."},
		{drain.BarePods == platform.BarePodsRefused, "It stops at a pod without a controller."},
		{drain.BarePods == platform.BarePodsDeleted, "It deletes pods without a controller."},
		{drain.EvictsDaemonSets, "It evicts the DaemonSet pods that do not tolerate its taint."},
		{drain.WaitsUntilEmpty, "It also waits for pods that arrive during the drain."},
		{drain.Skips.Label != "", "It leaves pods with `" + drain.Skips.String() + "` alone."},
		{drain.AwaitsEndOf.Label != "", "It waits for pods with `" + drain.AwaitsEndOf.String() + "` to end."},
		{drain.StopsAtErrors, "It gives up when a webhook answers with an error."},
		{drain.SkipsDeadNodes, "It does not wait for the pods of an unreachable node."},
		{drain.SkipsStuckPods, "It does not wait for pods that are stuck Terminating."},
	} {
		if fact.holds {
			sentences = append(sentences, fact.text)
		}
	}
	return strings.Join(sentences, " ")
}

func alternatives(keys []string) string { return "`" + strings.Join(keys, "` or `") + "`" }
