package cassandra

import "github.com/holdpoint/holdpoint/internal/finding"

// SlowWorkRemedy is for streaming and rewriting under any operator. Only
// Cassandra can tell whether those are advancing.
func SlowWorkRemedy(c *Cluster, action Action) finding.Remedy {
	pod, report := "POD", "netstats"
	if len(action.Pods) > 0 {
		pod = action.Pods[0]
	}
	if action.Work == Rewriting && action.Name != "rebuild" && action.Name != "remove" {
		report = "compactionstats"
	}
	return finding.Advise("Run this twice, some minutes apart, and see whether the counts rise:",
		finding.Kubectl(c.Namespace, "exec", pod, "-c", Container, "--", "nodetool", report)).
		Then("If they do, wait or waive the finding: restarting the pod would start the work again. If not, read the operator's log.")
}
