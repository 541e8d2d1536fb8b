// Package cassandra is what the hooks of Cassandra's operators have in common.
package cassandra

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/systems/racks"
)

// Container is the name that both operators give the server's container.
const Container = "cassandra"

// RestartAnnotation marks a template for a restart, and differs between racks for good.
const RestartAnnotation = "control.k8ssandra.io/restartedAt"

// PodNames keeps the names that a pod could have. A resource can list anything
// as a pod, and in a suggested command that could be a flag.
func PodNames(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return len(validation.IsDNS1123Subdomain(name)) > 0 })
}

// SlowWorkRemedy is for streaming and rewriting under any operator. Only
// Cassandra can tell whether those are advancing.
func SlowWorkRemedy(c *racks.Cluster, action racks.Action) finding.Remedy {
	pod, report := "POD", "netstats"
	if pods := PodNames(action.Pods); len(pods) > 0 {
		pod = pods[0]
	}
	if action.Work == racks.Rewriting && action.Name != "rebuild" && action.Name != "remove" {
		report = "compactionstats"
	}
	return finding.Advise("Run this twice, some minutes apart, and see whether the counts rise:",
		finding.Kubectl(c.Namespace, "exec", pod, "-c", Container, "--", "nodetool", report)).
		Then("If they do, wait or waive the finding: restarting the pod would start the work again. If not, read the operator's log.")
}
