package engine

import (
	"fmt"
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

// unreadFileNotices names the files of a dump that were passed over.
func unreadFileNotices(snapshot *cluster.Snapshot) []string {
	const most = 20
	var notices []string
	for i, name := range snapshot.UnreadFiles {
		if i == most {
			return append(notices, fmt.Sprintf("%d more files were passed over", len(snapshot.UnreadFiles)-most))
		}
		notices = append(notices, fmt.Sprintf("file %s was passed over, since it is empty, damaged or only an error message", name))
	}
	return notices
}

// unmatchedGlobNotices names each glob of the gate that has no effect.
func unmatchedGlobNotices(snapshot *cluster.Snapshot, workloads *cluster.Workloads, gating NamespaceFilter) []string {
	// Without pods no glob can match, and the verdict says why there are none.
	if snapshot.CountPods() == 0 || gating.globs() == nil {
		return nil
	}
	var notices []string
	namespaces := append(snapshot.MissingNamespaces(), workloads.Namespaces()...)
	for _, glob := range gating.globs() {
		if !slices.ContainsFunc(namespaces, glob.Allows) {
			notices = append(notices, fmt.Sprintf("%q in --gate.namespaces matches no namespace that has a workload; correct or remove it", glob))
		}
	}
	return notices
}
