package engine

import (
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/judge/group"
)

// notices lists the troubles of Holdpoint's own setup.
func notices(inputs Inputs, workloads *cluster.Workloads, policy Policy) []string {
	var printable []string
	for _, notice := range slices.Concat(
		inputs.Notices, unreadFileNotices(inputs.Snapshot), unmatchedGlobNotices(inputs.Snapshot, workloads, policy.Gating),
		group.Unmatched(inputs.Snapshot, workloads, policy.Grouping), guessablePathNotices(inputs),
	) {
		printable = append(printable, finding.Printable(notice))
	}
	return printable
}

// guessablePathNotices finds a guard that anybody who reaches its port can call.
// Only the exporter that runs it says so, since other reports may go to anybody.
func guessablePathNotices(inputs Inputs) []string {
	isPlain := func(webhook *cluster.Webhook) bool { return webhook.Path == cluster.DigestOfPath("/evictions") }
	if inputs.Guard == nil || !slices.ContainsFunc(disruption.GuardWebhooks(inputs.Snapshot), isPlain) {
		return nil
	}
	return []string{"the guard is called at the plain path /evictions, so anybody who reaches its port can hold drains; " +
		"run `helm upgrade` again, or give its ValidatingWebhookConfiguration a path such as /evictions/RANDOM-TOKEN"}
}
